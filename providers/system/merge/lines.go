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
	hunks := lcs.DiffLines(m.after, m.before)
	m.findMoves(hunks)
	for _, hunk := range hunks {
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
	// movedTo has, for each line of before that the change only moved, its index in after. moved marks that index.
	movedTo map[int]int
	moved   map[int]bool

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

// findMoves finds the lines that one hunk deletes and another adds. The change did not write those, so
// they go back to their old place as they are now: edited, or not at all if someone has deleted them.
func (m *lineMerge) findMoves(hunks []lcs.Diff) {
	m.movedTo, m.moved = map[int]int{}, map[int]bool{}
	added := map[string][]int{}
	for _, hunk := range hunks {
		for i := hunk.Start; i < hunk.End; i++ {
			added[m.after[i]] = append(added[m.after[i]], i)
		}
	}
	for _, hunk := range hunks {
		for k := hunk.ReplStart; k < hunk.ReplEnd; k++ {
			if at := added[m.before[k]]; len(at) > 0 && strings.TrimSpace(m.before[k]) != "" {
				m.movedTo[k], m.moved[at[0]], added[m.before[k]] = at[0], true, at[1:]
			}
		}
	}
}

// earlierVersions pairs a hunk's lines of after with its lines of before. An old line is the earlier
// version of the first new line with its key, or of the only new line.
func (m *lineMerge) earlierVersions(hunk lcs.Diff) map[int]int {
	earlier, next := map[int]int{}, hunk.Start
	single := hunk.End-hunk.Start == 1 && hunk.ReplEnd-hunk.ReplStart == 1
	for k := hunk.ReplStart; k < hunk.ReplEnd; k++ {
		if _, moved := m.movedTo[k]; moved {
			continue
		}
		for i := next; i < hunk.End; i++ {
			if !m.moved[i] && (single || sameKey(m.after[i], m.before[k])) {
				earlier[i], next = k, i+1
				break
			}
		}
	}
	return earlier
}

// revert puts a hunk's lines of before in the place of its lines of after.
func (m *lineMerge) revert(hunk lcs.Diff) {
	earlier := m.earlierVersions(hunk)
	position, next := m.positionAfter(hunk.Start-1), hunk.ReplStart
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
		m.insert(position, next, k)
		m.replace(i, m.before[k])
		position, next = max(position, m.place[i]+1), k+1
	}
	m.insert(position, next, hunk.ReplEnd)
}

// overwritten reports whether someone has put lines of their own in the place of all that a hunk wrote over old ones.
func (m *lineMerge) overwritten(hunk lcs.Diff, position int) bool {
	wrote := false
	for i := hunk.Start; i < hunk.End; i++ {
		if m.place[i] != nowhere {
			return false
		}
		wrote = wrote || !m.moved[i]
	}
	old := m.before[hunk.ReplStart:hunk.ReplEnd]
	return wrote && len(old) > 0 && position < len(m.now) && m.theirs[position] && !slices.Contains(old, m.now[position])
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
	case m.theirs[j] && !m.moved[i]:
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

// insert brings back the lines of before from first up to end, unless someone has written the same setting since:
// many programs obey the first of two.
func (m *lineMerge) insert(position, first, end int) {
	for k := first; k < end; k++ {
		old := m.before[k]
		i, moved := m.movedTo[k]
		switch {
		case moved && m.place[i] == nowhere:
		case moved:
			m.inserted[position] = append(m.inserted[position], m.now[m.place[i]])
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
