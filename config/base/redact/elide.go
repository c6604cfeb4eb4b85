package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Elided stands in the place of text that is not known to be harmless.
const Elided = "[…]"

// credentialName is a setting whose value stays hidden even if it is an ordinary word, as a weak password is.
var (
	credentialName = regexp.MustCompile(`(?i)(pass(wd|word|phrase)?|pwd?|secret|token|[_.-]key|apikey|psk|community|(^|[_.-])pin|credentials?)$`)
	noCredential   = regexp.MustCompile(`(?i)(_first_pass|nopasswd|bypass)$|^/`)
)

// Setting returns text from a file on the host, with all but its harmless words elided.
func (r *Redactor) Setting(text string) string { return r.elideLines(text, settings) }

// Output returns what a program on the host printed, with all but its harmless words elided. Programs quote the
// files that they read.
func (r *Redactor) Output(text string) string { return r.elideLines(text, messages) }

func (r *Redactor) elideLines(text string, level trust) string {
	if text == "" {
		return ""
	}
	lines := strings.Split(r.String(strings.ToValidUTF8(text, "\uFFFD")), "\n")
	defer r.lock()()
	for i, text := range lines {
		if !r.known.lines[strings.TrimSpace(text)] {
			l := split(text)
			r.known.judge(l, level)
			lines[i] = r.known.render(l, level)
		}
	}
	return strings.Join(lines, "\n")
}

// line is a line of text as words. Its last word is empty, and holds the separators at the end.
type line []word

type word struct {
	// before is the separators that lead up to the word.
	before, text string
	shown        bool
	// changed says that a diff's other side of the line lacks the word.
	changed bool
}

func split(text string) line {
	var l line
	for {
		start := strings.IndexFunc(text, func(r rune) bool { return !isSeparator(r) })
		if start < 0 {
			return append(l, word{before: text, shown: true})
		}
		length := strings.IndexFunc(text[start:], isSeparator)
		if length < 0 {
			length = len(text) - start
		}
		l, text = append(l, word{before: text[:start], text: text[start : start+length]}), text[start+length:]
	}
}

func (l line) words() []word { return l[:len(l)-1] }

// judge decides which words of the line are shown.
func (v *vocabulary) judge(l line, level trust) {
	const fragment = 3
	words, afterUnknown := l.words(), false
	for i := range words {
		w := &words[i]
		wordLevel := level
		if w.changed {
			wordLevel = max(level, settings)
		}
		harmless := v.harmless(w.text, wordLevel)
		// What an unknown name is set to may be a weak password, and a short word may be the end of a secret with commas in it.
		isValue := afterUnknown && (strings.Contains(w.before, "=") || i == 1 && len(words) == 2) && !isSwitch(strings.ToLower(w.text))
		isFragment := afterUnknown && len(w.text) <= fragment && !strings.ContainsFunc(w.before, unicode.IsSpace)
		w.shown = harmless && (w.changed || !isValue && !isFragment)
		afterUnknown = !harmless || isFragment
	}
	for i := range words {
		for j := range credentialAfter(words, i, level) {
			w := &words[i+1+j]
			w.shown = w.shown && (w.text == "sensitive" || w.changed && v.words[strings.ToLower(w.text)] || v.exists(w.text))
		}
	}
}

// credentialAfter counts the words after the one at i that are its value, if that one names a credential.
func credentialAfter(words []word, i int, level trust) int {
	rest := words[i+1:]
	if len(rest) == 0 || !credentialName.MatchString(words[i].text) || noCredential.MatchString(words[i].text) {
		return 0
	}
	separator := rest[0].before
	switch assigned := strings.Contains(separator, "="); {
	case isSwitch(strings.ToLower(rest[0].text)):
		return 0
	case assigned && !strings.ContainsAny(separator, `"' `):
		return 1
	case level == messages && !assigned && len(rest) > 1:
		return 0 // a sentence about a password
	}
	return len(rest)
}

// render writes one mark for each run of hidden words, so that the punctuation of a secret goes with it.
func (v *vocabulary) render(l line, level trust) string {
	var out strings.Builder
	for i, w := range l {
		switch {
		case w.shown:
			out.WriteString(w.before + w.text)
		case i == 0 || l[i-1].shown:
			out.WriteString(w.before + v.elision(w.text, level))
		}
	}
	return out.String()
}

func (l line) allShown() bool { return !slices.ContainsFunc(l, func(w word) bool { return !w.shown }) }
