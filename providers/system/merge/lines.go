// Package merge takes one change out of a text that has been changed again since, and keeps all else. It is a
// three-way merge with the change reversed. Start at Lines, or at Records for files such as /etc/passwd.
package merge

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Change is a text before and after the change that is to be taken out.
type Change struct{ Before, After string }

// Result is the text without the change.
type Result struct {
	Text string
	// Conflict says that someone has changed the same thing again. There, Text has their version.
	Conflict bool
	// Needed has the lines that the change added and that stay for the sake of later ones, such as a section's header.
	Needed []string
}

// Lines takes a change out of a text, line by line. Unlike in diff3, changes that only touch do not conflict, since
// nearly every tool appends to the end of a file. Where both changed one line, it goes on word by word.
func Lines(c Change, now string) Result {
	if now == c.After {
		return Result{Text: c.Before}
	}
	m := lineMerge{before: split(c.Before), after: split(c.After), now: split(now)}
	m.align()
	for _, hunk := range lcs.DiffLines(m.after, m.before) {
		m.revert(hunk)
	}
	m.keepHeaders()
	m.conflict = m.conflict || m.breaksBlock()
	result := Result{Text: strings.Join(m.result(), "\n"), Conflict: m.conflict, Needed: m.needed}
	if result.Text != "" && (endsLine(now) || !endsLine(c.After) && endsLine(c.Before)) {
		result.Text += "\n"
	}
	return result
}

func endsLine(text string) bool { return text == "" || strings.HasSuffix(text, "\n") }

func split(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

const nowhere = -1

type lineMerge struct {
	before, after, now []string
	// place has, for each line of after, its index in now. That is an edited version of it if the two differ.
	place []int
	// theirs marks the lines of now that are not in after.
	theirs []bool

	removed  map[int]bool
	replaced map[int]string
	inserted map[int][]string // ahead of that line of now
	conflict bool
	needed   []string
}

// align finds each line of after in now: in its place, else moved, else edited.
func (m *lineMerge) align() {
	m.place, m.theirs = make([]int, len(m.after)), make([]bool, len(m.now))
	m.removed, m.replaced, m.inserted = map[int]bool{}, map[int]string{}, map[int][]string{}
	hunks := lcs.DiffLines(m.after, m.now)
	next, shift := 0, 0
	for _, hunk := range append(hunks, lcs.Diff{Start: len(m.after), End: len(m.after)}) {
		for ; next < hunk.Start; next++ {
			m.place[next] = next + shift
		}
		for ; next < hunk.End; next++ {
			m.place[next] = nowhere
		}
		for j := hunk.ReplStart; j < hunk.ReplEnd; j++ {
			m.theirs[j] = true
		}
		shift = hunk.ReplEnd - hunk.End
	}
	taken := make([]bool, len(m.now))
	pair := func(from, to, first, last int, alike func(a, b string) bool) {
		for i := from; i < to; i++ {
			for j := first; j < last && m.place[i] == nowhere; j++ {
				if m.theirs[j] && !taken[j] && alike(m.after[i], m.now[j]) {
					m.place[i], taken[j], m.theirs[j] = j, true, m.after[i] != m.now[j]
				}
			}
		}
	}
	pair(0, len(m.after), 0, len(m.now), func(a, b string) bool { return a == b && strings.TrimSpace(a) != "" })
	for _, alike := range []func(a, b string) bool{extends, sameKey} {
		for _, hunk := range hunks {
			pair(hunk.Start, hunk.End, hunk.ReplStart, hunk.ReplEnd, alike)
		}
	}
	pair(0, len(m.after), 0, len(m.now), sameKey)
}

// revert puts a hunk's lines of before in the place of its lines of after.
func (m *lineMerge) revert(hunk lcs.Diff) {
	old := m.before[hunk.ReplStart:hunk.ReplEnd]
	// An old line is the earlier version of the first new line with its key, or of the only new line.
	earlier := map[int]int{}
	for k, i := 0, hunk.Start; k < len(old); k++ {
		if at := slices.IndexFunc(m.after[i:hunk.End], func(line string) bool { return sameKey(line, old[k]) }); at >= 0 {
			earlier[i+at], i = k, i+at+1
		}
	}
	if len(old) == 1 && hunk.End-hunk.Start == 1 {
		earlier[hunk.Start] = 0
	}
	position, next := m.positionAfter(hunk.Start-1), 0
	if m.overwritten(hunk, position) {
		m.conflict = true
		return
	}
	for i := hunk.Start; i < hunk.End; i++ {
		k, paired := earlier[i]
		if !paired {
			m.remove(i)
			continue
		}
		if m.place[i] != nowhere {
			position = m.place[i]
		}
		m.insert(position, old[next:k])
		m.replace(i, old[k])
		position, next = max(position, m.place[i]+1), k+1
	}
	m.insert(position, old[next:])
}

// overwritten reports whether someone has put lines of their own in the place of all that a hunk wrote over old ones.
func (m *lineMerge) overwritten(hunk lcs.Diff, position int) bool {
	old := m.before[hunk.ReplStart:hunk.ReplEnd]
	gone := hunk.Start < hunk.End && !slices.ContainsFunc(m.place[hunk.Start:hunk.End], func(j int) bool { return j != nowhere })
	return gone && len(old) > 0 && position < len(m.now) && m.theirs[position] && !slices.Contains(old, m.now[position])
}

// positionAfter is the index in now that follows line i of after, or the nearest line above it that is left.
func (m *lineMerge) positionAfter(i int) int {
	for ; i >= 0; i-- {
		if m.place[i] != nowhere {
			return m.place[i] + 1
		}
	}
	return 0
}

func (m *lineMerge) remove(i int) {
	switch j := m.place[i]; {
	case j == nowhere:
	case m.theirs[j]:
		m.conflict = true
	default:
		m.removed[j] = true
	}
}

func (m *lineMerge) replace(i int, old string) {
	switch j := m.place[i]; {
	case j == nowhere:
		// Someone has deleted the setting. A comment in its place changes nothing, so that may come back.
		m.conflict = m.conflict || !isComment(old) && !m.theyAdded(func(line string) bool { return line == old })
	case !m.theirs[j]:
		m.replaced[j] = old
	case m.now[j] != old:
		line, ok := words(old, m.after[i], m.now[j])
		m.replaced[j], m.conflict = line, m.conflict || !ok
	}
}

// insert brings back lines that the change deleted, unless someone has written the same setting since:
// many programs obey the first of two.
func (m *lineMerge) insert(position int, lines []string) {
	for _, old := range lines {
		switch {
		case strings.TrimSpace(old) != "" && m.theyAdded(func(line string) bool { return line == old }):
		case !isComment(old) && m.theyAdded(func(line string) bool { return !isComment(line) && sameKey(line, old) }):
			m.conflict = true
		default:
			m.inserted[position] = append(m.inserted[position], old)
		}
	}
}

func (m *lineMerge) theyAdded(match func(line string) bool) bool {
	for j, line := range m.now {
		if m.theirs[j] && match(line) {
			return true
		}
	}
	return false
}

// keepHeaders leaves a section's header where others' lines follow it, which would otherwise join the section above.
func (m *lineMerge) keepHeaders() {
	header := nowhere
	for j, line := range m.now {
		switch {
		case isHeader(line):
			header = j
		case m.theirs[j] && !isComment(line) && m.removed[header]:
			m.removed[header], m.needed = false, append(m.needed, m.now[header])
		}
	}
}

// breaksBlock reports whether others have written within braces that are to go, and if so leaves all that was to go.
func (m *lineMerge) breaksBlock() bool {
	depth := 0
	for j, line := range m.now {
		if m.removed[j] && !isComment(line) {
			depth = max(0, depth+strings.Count(line, "{")-strings.Count(line, "}"))
		} else if depth > 0 && m.theirs[j] && !isComment(line) {
			clear(m.removed)
			return true
		}
	}
	return false
}

func (m *lineMerge) result() (lines []string) {
	for j, line := range m.now {
		lines = append(lines, m.inserted[j]...)
		if replacement, ok := m.replaced[j]; ok {
			line = replacement
		}
		if !m.removed[j] {
			lines = append(lines, line)
		}
	}
	return append(lines, m.inserted[len(m.now)]...)
}
