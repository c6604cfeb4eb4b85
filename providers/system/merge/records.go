package merge

import (
	"fmt"
	"slices"
	"strings"
)

// Records is a format of records that each have a key, and whose order means little.
type Records struct {
	// Split cuts a text into records, each with its line ends.
	Split func(text string) []string
	Key   func(record string) string
	// Fields, if set, takes a change out of a record that has been changed again. ok is false on a conflict.
	Fields func(before, after, now string) (record string, ok bool)
}

// table has the records by key. Where several share one, the later keys get a number.
type table struct {
	keys    []string
	records map[string]string
}

func (r Records) parse(text string) table {
	t, seen := table{records: map[string]string{}}, map[string]int{}
	for _, record := range r.Split(text) {
		key := r.Key(record)
		seen[key]++
		if seen[key] > 1 {
			key = fmt.Sprint(key, "\x00", seen[key])
		}
		t.keys, t.records[key] = append(t.keys, key), record
	}
	return t
}

// Undo takes a change out of now. The records whose keys are in keep stay as they are now.
func (r Records) Undo(c Change, now string, keep map[string]bool) (result Result) {
	if now == c.After && len(keep) == 0 {
		return Result{Text: c.Before}
	}
	before, after, current := r.parse(c.Before), r.parse(c.After), r.parse(now)
	// A record that comes back goes after the one that it followed.
	position := 0
	for _, key := range before.keys {
		if at := slices.Index(current.keys, key); at >= 0 {
			position = at + 1
		} else {
			current.keys, position = slices.Insert(current.keys, position, key), position+1
		}
	}
	var text strings.Builder
	for _, key := range current.keys {
		record, ok := current.records[key], true
		if !keep[key] {
			record, ok = r.undoOne(before.records[key], after.records[key], record)
		}
		text.WriteString(record)
		result.Conflict = result.Conflict || !ok
	}
	result.Text = text.String()
	return result
}

func (r Records) undoOne(before, after, now string) (record string, ok bool) {
	switch {
	case now == after:
		return before, true
	case before == after || now == before || now == "":
		return now, true
	case before == "" || after == "" || r.Fields == nil:
		return now, false
	default:
		return r.Fields(before, after, now)
	}
}

// Paragraphs is the format of records that blank lines keep apart.
func Paragraphs(key func(paragraph string) string) Records {
	return Records{Key: key, Split: func(text string) (all []string) {
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			paragraph = strings.Trim(paragraph, "\n")
			if paragraph != "" {
				all = append(all, paragraph+"\n\n")
			}
		}
		return all
	}}
}

// Groups is the format of records of n lines each, the first of which is the key.
func Groups(n int) Records {
	return Records{
		Key: func(record string) string { return split(record)[0] },
		Split: func(text string) (all []string) {
			for lines := range slices.Chunk(split(text), n) {
				all = append(all, strings.Join(lines, "\n")+"\n")
			}
			return all
		},
	}
}

// Colons is the format of the account files: a line of fields, of which the first is the key. The fields with
// the given indexes are lists of names, in which each name is added or removed by itself.
func Colons(lists ...int) Records {
	records := Groups(1)
	records.Key = func(record string) string { return Fields(record)[0] }
	records.Fields = func(before, after, now string) (string, bool) {
		was, then, is := Fields(before), Fields(after), Fields(now)
		if len(was) != len(is) || len(then) != len(is) {
			return now, false
		}
		ok := true
		for i := range is {
			switch {
			case was[i] == then[i] || is[i] == was[i]:
			case is[i] == then[i]:
				is[i] = was[i]
			case slices.Contains(lists, i):
				is[i] = undoMembers(was[i], then[i], is[i])
			default:
				ok = false
			}
		}
		return strings.Join(is, ":") + "\n", ok
	}
	return records
}

// Fields splits a line of an account file.
func Fields(record string) []string { return strings.Split(strings.TrimSuffix(record, "\n"), ":") }

// Members splits a list of names.
func Members(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func undoMembers(before, after, now string) string {
	was, then := Members(before), Members(after)
	names := slices.DeleteFunc(Members(now), func(name string) bool { return slices.Contains(then, name) && !slices.Contains(was, name) })
	for _, name := range was {
		if !slices.Contains(then, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}
