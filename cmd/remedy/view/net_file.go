package view

import (
	"fmt"
	"slices"
	"strings"

	"remedy/config/base/redact"
	"remedy/planner/state"
)

// netFile is what all fixes together do to a file.
type netFile struct {
	state.FileChange
	// changes word the diff in short: "+line", "-line", "Key old → new".
	changes []string
	// temporary says that one fix creates the file and another deletes it.
	temporary bool
}

func netOf(edits []fileEdit) netFile {
	file := netFile{FileChange: state.FileChange{Path: edits[0].Path, Action: edits[0].Action}}
	var lines []string
	for _, e := range edits {
		lines = afterEdit(lines, e.Diff)
		for _, note := range e.Notes {
			file.Notes = appendNew(file.Notes, note)
		}
		if e.Action == state.Deleted || file.Action == state.Deleted {
			file.Action = e.Action
		}
	}
	file.temporary = edits[0].Action == state.Created && file.Action == state.Deleted
	file.Diff, file.changes = strings.Join(lines, "\n"), shortChanges(lines)
	return file
}

// shortChanges leaves out blank lines and comments, and joins the two sides of a line that changes.
func shortChanges(diff []string) (changes []string) {
	var removed, added [][]string
	for _, line := range diff {
		// In sudoers, #include and #1000 are no comments.
		if words := strings.Fields(line[1:]); len(words) == 0 || words[0] == "#" {
			continue
		} else if line[0] == '-' {
			removed = append(removed, words)
		} else {
			added = append(added, words)
		}
	}
	for _, now := range added {
		best, most := -1, 0
		for i, was := range removed {
			if common := commonStart(was, now); common > most && 2*common >= min(len(was), len(now)) {
				best, most = i, common
			}
		}
		if best < 0 {
			changes = append(changes, "+"+strings.Join(now, " "))
			continue
		}
		changes = append(changes, lineChange(removed[best], now, most))
		removed = slices.Delete(removed, best, best+1)
	}
	for _, was := range removed {
		changes = append(changes, "-"+strings.Join(was, " "))
	}
	return changes
}

func commonStart(a, b []string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func lineChange(was, now []string, common int) string {
	start, from, to := strings.Join(now[:common], " "), strings.Join(was[common:], " "), strings.Join(now[common:], " ")
	switch {
	case from == to && strings.Contains(start, redact.Elided):
		return start + " (changed)"
	case from == to:
		return start + " (moved or respaced)"
	case from == "":
		return start + " (adds " + to + ")"
	case to == "":
		return start + " (drops " + from + ")"
	}
	return start + " " + from + " → " + to
}

// access returns the notes about the mode and the owner.
func (f netFile) access() []string {
	return slices.DeleteFunc(slices.Clone(f.Notes), func(note string) bool {
		return !strings.HasPrefix(note, "mode ") && !strings.HasPrefix(note, "owner ")
	})
}

func (f netFile) isAccountTable() bool {
	return slices.Contains([]string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"}, f.Path)
}

// lines shows all changes in a vital area, and elsewhere as many as fit on a line or two.
func (f netFile) lines(home area) []string {
	heading := map[bool]string{true: "+ ", false: "~ "}[f.Action == state.Created] + Line(f.Path)
	if len(f.Notes) > 0 {
		heading += " (" + Line(strings.Join(f.Notes, "; ")) + ")"
	}
	changes := splitSafe(strings.Join(f.changes, "\n"))
	if len(changes) == 0 {
		return wrap("", heading)
	}
	if home.vital {
		return captioned(heading+":", ";  ", changes)
	}
	const counterRoom = 20
	room := pageWidth - width(heading) - counterRoom
	if home.title != otherTitle {
		room += pageWidth
	}
	for i, change := range changes {
		room -= width(change) + 3
		if room < 0 && (i < len(changes)-1 || room < -counterRoom) {
			rest := map[bool]string{true: Plural(len(changes), "line"), false: fmt.Sprintf("and %d more", len(changes)-i)}[i == 0]
			changes = append(changes[:i], rest)
			break
		}
	}
	return captioned(heading+":", ";  ", changes)
}
