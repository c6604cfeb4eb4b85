package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"remedy/config/base/subtree"
)

const (
	maxDiffLines  = 400
	maxLineLength = 4000
)

// settingName is the shape of a name that may be shown though no fix or check has it. Tokens mix digits in.
var settingName = regexp.MustCompile(`^[$A-Za-z][A-Za-z_.-]{0,47}[0-9]?$`)

// Change is a text file before and after a fix.
type Change struct {
	Path          string
	Before, After string
	// Private says that the file is Withheld. Only the words of fixes and checks, and what changes, are then shown.
	Private bool
}

// diffLine is a line of a hunk. The text ends in a line break, unless the file does not.
type diffLine struct {
	kind udiff.OpKind
	text string
	// hidden marks a line of context that is not shown.
	hidden bool
}

// Diff returns unified hunks with a line for each line that changes, and how many more lines there are past the limit.
//
// A line is shown whole if a package shipped it or a fix holds it. Of other changed lines it shows the harmless words,
// and the name of a setting whose value changes. It leaves out other lines of context.
func (r *Redactor) Diff(c Change) (hunks string, more int, err error) {
	unified, err := udiff.ToUnifiedDiff("", "", c.Before, udiff.Lines(c.Before, c.After), udiff.DefaultContextLines)
	if err != nil {
		return "", 0, err
	}
	defer r.lock()()
	var out strings.Builder
	room, grown := maxDiffLines, 0
	for _, hunk := range unified.Hunks {
		shown := min(room, len(hunk.Lines))
		room, more = room-shown, more+len(hunk.Lines)-shown
		lines := make([]diffLine, shown)
		for i, l := range hunk.Lines[:shown] {
			lines[i] = diffLine{kind: l.Kind, text: l.Content}
		}
		r.elideHunk(c, lines)
		grown += writeHunk(&out, lines, hunk.FromLine, hunk.FromLine+grown)
	}
	return out.String(), more, nil
}

func (r *Redactor) elideHunk(c Change, lines []diffLine) {
	level := settings
	if c.Private {
		level = learnedOnly
	}
	for len(lines) > 0 {
		changed := slices.IndexFunc(lines, func(l diffLine) bool { return l.kind == udiff.Equal })
		if changed < 0 {
			changed = len(lines)
		}
		if changed > 0 {
			r.elideChanged(lines[:changed], level)
			lines = lines[changed:]
			continue
		}
		context := &lines[0]
		text := r.prepare(context.text)
		// What a PAM module does depends on the lines around it.
		if r.known.lines[strings.TrimSpace(text)] {
			context.setText(text)
		} else if subtree.Within(c.Path, "/etc/pam.d", "/etc/authselect") && !isComment(text) {
			l := split(text)
			r.known.judge(l, level)
			context.setText(r.known.render(l, level))
		} else {
			context.hidden = true
			context.setText(Elided)
		}
		lines = lines[1:]
	}
}

func (r *Redactor) prepare(text string) string {
	return r.String(strings.ToValidUTF8(strings.TrimSuffix(text, "\n"), "\uFFFD"))
}

func (d *diffLine) setText(text string) {
	if len(text) > maxLineLength {
		text = strings.ToValidUTF8(text[:maxLineLength], "") + Elided
	}
	if strings.HasSuffix(d.text, "\n") {
		text += "\n"
	}
	d.text = text
}

// elideChanged takes a run of removed and added lines.
func (r *Redactor) elideChanged(block []diffLine, level trust) {
	v := &r.known
	texts, lines, whole := make([]string, len(block)), make([]line, len(block)), make([]bool, len(block))
	for i, d := range block {
		texts[i] = r.prepare(d.text)
		lines[i], whole[i] = split(texts[i]), v.lines[strings.TrimSpace(texts[i])]
	}
	partners := pair(block, lines)
	for i, l := range lines {
		j, paired := partners[i]
		if paired {
			l.markChanged(lines[j])
		}
		v.judge(l, level)
		switch {
		case whole[i]:
			l.show(func(word) bool { return true })
		case paired && whole[j]:
			l.show(func(w word) bool { return !w.changed })
		case paired && !isComment(texts[i]):
			v.showName(l, lines[j])
		case !paired && isComment(texts[i]) && !l.allShown() && block[i].kind == udiff.Delete:
			l.hideComment()
		}
		block[i].setText(v.render(l, level))
		if l.allShown() && block[i].kind == udiff.Insert {
			v.lines[strings.TrimSpace(texts[i])] = true // for the fixes that follow
		}
	}
}

// pair matches each added line with the removed one that it most resembles, if any. The map goes both ways.
func pair(block []diffLine, lines []line) map[int]int {
	partners := map[int]int{}
	words := make([]set, len(lines))
	for i, l := range lines {
		words[i] = l.set()
	}
	for added := range block {
		best, most := 0, 0
		for removed := range block {
			if _, taken := partners[removed]; taken || block[added].kind != udiff.Insert || block[removed].kind != udiff.Delete {
				continue
			}
			common := 0
			for text := range words[added] {
				if words[removed][text] {
					common++
				}
			}
			sameStart := lines[added][0].text == lines[removed][0].text
			if common > most && (sameStart || 2*common >= len(words[removed])) {
				best, most = removed, common
			}
		}
		if most > 0 {
			partners[added], partners[best] = best, added
		}
	}
	return partners
}

func (l line) set() set {
	words := set{}
	for _, w := range l.words() {
		words[w.text] = true
	}
	return words
}

func (l line) markChanged(other line) {
	theirs := other.set()
	for i, w := range l.words() {
		l[i].changed = !theirs[w.text]
	}
}

func (l line) show(which func(word) bool) {
	for i, w := range l {
		l[i].shown = w.shown || which(w)
	}
}

// showName shows the word before a value that is replaced. It must be first on its line or, as in
// define('APP_DEBUG', true), have a part that a fix or check names.
func (v *vocabulary) showName(l, other line) {
	for i := range min(len(l.words()), len(other.words())) - 1 {
		name := l[i].text
		if name != other[i].text {
			return
		}
		parts := strings.FieldsFunc(strings.ToLower(name), isPunctuation)
		named := slices.ContainsFunc(parts, func(part string) bool { return len(part) > 3 && v.words[part] })
		if l[i+1].text != other[i+1].text && settingName.MatchString(name) && (i == 0 || named && len(l) == len(other)) {
			l[i].shown = true
		}
	}
}

// hideComment keeps only the sign of a comment. People note passwords there, in ordinary words.
func (l line) hideComment() {
	for i, w := range l.words() {
		l[i].shown = i == 0 && w.text == "#"
	}
}

// writeHunk leaves out hidden context at both ends. It returns by how many lines the file grows.
func writeHunk(out *strings.Builder, lines []diffLine, from, to int) (grown int) {
	isChange := func(l diffLine) bool { return l.kind != udiff.Equal }
	first := slices.IndexFunc(lines, isChange)
	if first < 0 {
		return 0
	}
	last := len(lines) - 1
	for !isChange(lines[last]) {
		last--
	}
	for first > 0 && !lines[first-1].hidden {
		first--
	}
	for last < len(lines)-1 && !lines[last+1].hidden {
		last++
	}
	var body strings.Builder
	count := map[udiff.OpKind]int{}
	for _, l := range lines[first : last+1] {
		count[l.kind]++
		body.WriteString(cmp.Or(map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+"}[l.kind], " ") + l.text)
		if !strings.HasSuffix(l.text, "\n") {
			body.WriteString("\n\\ No newline at end of file\n")
		}
	}
	fmt.Fprintf(out, "@@ -%s +%s @@\n%s", span(from+first, count[udiff.Equal]+count[udiff.Delete]),
		span(to+first, count[udiff.Equal]+count[udiff.Insert]), &body)
	return count[udiff.Insert] - count[udiff.Delete]
}

// span is one side of a hunk's header. A side without lines gives the line before.
func span(start, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", start-1)
	case 1:
		return fmt.Sprint(start)
	}
	return fmt.Sprintf("%d,%d", start, count)
}
