package merge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type example struct {
	before, after, now, want string
	conflict                 bool
}

// check writes lines with | for their ends.
func (e example) check(t *testing.T, undo func(Change, string) Result) {
	t.Helper()
	text := strings.NewReplacer("|", "\n").Replace
	if got := undo(Change{text(e.before), text(e.after)}, text(e.now)); got.Text != text(e.want) || got.Conflict != e.conflict {
		t.Errorf("got %q, conflict %t; want %q, conflict %t", got.Text, got.Conflict, text(e.want), e.conflict)
	}
}

func TestLines(t *testing.T) {
	for name, e := range map[string]example{
		"both append":        {"a 1|", "a 1|b 2|", "a 1|b 2|c 3|", "a 1|c 3|", false},
		"neighbours":         {"a 1|b 1|", "a 2|b 1|", "a 2|b 2|", "a 1|b 2|", false},
		"same setting":       {"a 1|b 1|", "a 2|b 2|", "a 3|b 2|", "a 3|b 1|", true},
		"back already":       {"a 1|", "a 2|b 2|", "a 1|c 3|", "a 1|c 3|", false},
		"deleted by them":    {"a 1|b 1|", "a 2|b 1|", "b 1|", "b 1|", true},
		"overwritten":        {"a|b|", "x|", "y|", "y|", true},
		"uncommented":        {"#a yes|", "a yes|", "a no|", "a no|", true},
		"moved by them":      {"a 1|", "a 1|b 2|c 3|", "a 1|c 3|d 4|b 2|", "a 1|d 4|", false},
		"moved, then edited": {"a 1|b 1|", "b 1|a 2|", "b 1|a 3|", "b 1|a 3|", true},
		"we moved, deleted":  {"a 1|b 1|c 1|", "b 1|c 1|a 1|", "b 1|c 1|", "b 1|c 1|", false},
		"we moved, edited":   {"a 1|b 1|c 1|", "b 1|c 1|a 1|", "b 1|c 1|a 2|", "a 2|b 1|c 1|", false},
		"deleted by us":      {"a|b|c|", "a|c|", "z|a|c|", "z|a|b|c|", false},
		"put back by them":   {"a|b|c|", "a|c|", "a|c|b|", "a|c|b|", false},
		"no final newline":   {"a 1", "a 1|b 2|", "a 1|b 2|c 3", "a 1|c 3", false},
		"CRLF":               {"a 1\r|b 1\r|", "a 2\r|b 1\r|", "a 2\r|b 2\r|", "a 1\r|b 2\r|", false},
		"kernel arguments":   {`A=""|`, `A="audit=1"|`, `A="audit=1 quiet"|`, `A="quiet"|`, false},
		"later argument":     {`A="ro"|`, `A="ro audit=1"|`, `A="ro audit=1 quiet"|`, `A="ro quiet"|`, false},
		"same argument":      {`A="ro"|`, `A="ro audit=1"|`, `A="ro audit=0"|`, `A="ro audit=0"|`, true},
		"mount options":      {"t /t tmpfs rw 0 0|", "t /t tmpfs rw,nodev 0 0|", "t /t tmpfs rw,nodev,nosuid 0 0|", "t /t tmpfs rw,nosuid 0 0|", false},
		"our line, extended": {"", "AllowGroups a|", "AllowGroups a b|", "AllowGroups a b|", true},
		"lists":              {"-w /a|-w /b|", "-w /b|-w /c|", "-w /b|-w /c|-w /d|", "-w /a|-w /b|-w /d|", false},
		"their section":      {"", "[S]|a=1|", "[S]|a=1|b=2|", "[S]|b=2|", false},
		"their Match block":  {"a 1|", "a 1|Match User x|b 2|", "a 1|Match User x|b 2|c 3|", "a 1|Match User x|c 3|", false},
		"within our braces":  {"", "s {|a;|}|", "s {|a;|b;|}|", "s {|a;|b;|}|", true},
		"beside our braces":  {"", "s {|a;|}|", "s {|a;|}|b;|", "b;|", false},
		"another PAM module": {"auth required x.so|auth required y.so|", "auth required y.so|", "auth required y.so|auth required z.so|", "auth required x.so|auth required y.so|auth required z.so|", false},
	} {
		t.Run(name, func(t *testing.T) { e.check(t, Lines) })
	}
}

func TestAccounts(t *testing.T) {
	for name, e := range map[string]example{
		"other field":       {"a:old:99|", "a:old:365|", "a:new:365|b:x:99|", "a:new:99|b:x:99|", false},
		"same field":        {"a:old:99|", "a:!old:365|", "a:new:365|", "a:new:99|", true},
		"members":           {"g:x:1:a,b|", "g:x:1:b,c|", "g:x:1:b,c,d|", "g:x:1:b,d,a|", false},
		"added and removed": {"a:1|b:2|c:3|", "a:1|c:3|d:4|", "z:0|a:1|c:3|d:4|", "z:0|a:1|b:2|c:3|", false},
		"added, then used":  {"a:1|", "a:1|b:!|", "a:1|b:hash|", "a:1|b:hash|", true},
		"deleted by them":   {"a:1|b:1|", "a:1|b:2|", "a:1|", "a:1|", false},
		"kept":              {"a:1|", "a:2|kept:1|", "a:2|kept:1|", "a:1|kept:1|", false},
		"duplicate names":   {"a:1|a:2|", "a:1|", "a:1|b:1|", "a:1|a:2|b:1|", false},
	} {
		t.Run(name, func(t *testing.T) {
			e.check(t, func(c Change, now string) Result { return Colons(3).Undo(c, now, map[string]bool{"kept": true}) })
		})
	}
}

// Two parties each set, add and delete settings of their own. Without ours, the file has all of theirs and none of ours.
func TestIndependentChangesNeverConflict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edit := func(lines []string, owner string) []string {
			lines = slices.Clone(lines)
			for range rapid.IntRange(1, 150).Draw(t, "edits") {
				name := fmt.Sprint(owner, rapid.IntRange(0, 99).Draw(t, "key"), " ")
				at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, name) })
				switch value := rapid.IntRange(0, 3).Draw(t, "value"); {
				case at < 0:
					lines = slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "at"), fmt.Sprint(name, value, "\n"))
				case value == 0:
					lines = slices.Delete(lines, at, at+1)
				default:
					lines[at] = fmt.Sprint(name, value, "\n")
				}
			}
			return lines
		}
		before := edit(edit(nil, "ours"), "theirs")
		after := edit(before, "ours")
		now := edit(after, "theirs")
		got := Lines(Change{strings.Join(before, ""), strings.Join(after, "")}, strings.Join(now, ""))
		of := func(lines []string, owner string) []string {
			return slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return !strings.HasPrefix(l, owner) })))
		}
		lines := slices.Collect(strings.Lines(got.Text))
		if got.Conflict || !slices.Equal(of(lines, "ours"), of(before, "ours")) || !slices.Equal(of(lines, "theirs"), of(now, "theirs")) {
			t.Fatalf("before %q\nafter %q\nnow %q\ngot %+v", before, after, now, got)
		}
	})
}
