package editor

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/planner/edit"
)

// applySetting corrects every line that gives the key another value, and adds one where the check looks for it.
func applySetting(s edit.Setting) error {
	c, err := readConfiguration(s)
	if err != nil {
		return err
	}
	checked, value := false, s.Want.Value
	if o, ok := c.effective(s.Syntax); ok && s.Want.Allows(o.value) {
		value = o.value // it may be stricter
	}
	for _, o := range c.occurrences {
		if !editable(o.path) {
			continue
		}
		isChecked := o.path == s.Path && !s.OnlyDropIn || s.DropIn != "" && filepath.Dir(o.path) == filepath.Dir(s.DropIn)
		checked = checked || isChecked && o.match == ""
		if isChecked || !s.Want.Allows(o.value) {
			if err := correct(s, o); err != nil {
				return err
			}
		}
	}
	if !checked {
		home := s.Path
		if s.DropIn != "" && c.reads(s.Syntax, s.DropIn) {
			home = s.DropIn
		}
		if err := addSetting(s, home, value); err != nil {
			return err
		}
	}
	return outrank(s)
}

// editable leaves out what a package or a tool would write again: sshd includes the output of update-crypto-policies.
func editable(path string) bool {
	return !packaged(path) && !subtree.Within(path, "/run") && !subtree.Within(path, "/etc/crypto-policies")
}

// correct gives a line an allowed value, and the spelling that checks expect.
func correct(s edit.Setting, o occurrence) error {
	if !s.Want.Allows(o.value) {
		o.value = s.Want.Value
	}
	usual, _ := parseAssignment(s.Syntax, s.Syntax.Line(s.Key, o.value))
	if blank := usual.separator == " " && o.separator != "" && strings.TrimSpace(o.separator) == ""; !blank {
		o.separator = usual.separator
	}
	return rewrite(o.path, 0, func(lines []string) []string {
		if o.line < len(lines) {
			lines[o.line] = o.String()
		}
		return lines
	})
}

// outrank deals with a value that wins from a file that may not be edited.
func outrank(s edit.Setting) error {
	c, err := readConfiguration(s)
	if err != nil {
		return err
	}
	if o, ok := c.effective(s.Syntax); ok && s.Want.Allows(o.value) {
		return nil
	}
	if s.Syntax == edit.Systemd {
		return addSetting(s, s.Path+".d/zz-remedy.conf", s.Want.Value)
	}
	return addSetting(s, s.Path, s.Want.Value)
}

func addSetting(s edit.Setting, path, value string) error {
	line, mode := s.Syntax.Line(s.Key, value), fs.FileMode(0o644)
	if s.Syntax == edit.SSHD {
		mode = 0o600
	}
	return rewrite(path, mode, func(lines []string) []string {
		if s.Syntax == edit.SSHD {
			// The first value counts, and a Match block runs to the end of its file.
			first := slices.IndexFunc(lines, func(line string) bool { return len(words(line)) > 0 })
			return slices.Insert(lines, max(first, 0), line)
		}
		if at, ok := placeFor(s, lines); ok {
			return slices.Insert(lines, at, line)
		}
		return append(lines, "["+s.Section+"]", line)
	})
}

// placeFor is below the comment that shows the setting's default or, failing that, the end of its section.
// It fails if the file lacks the section.
func placeFor(s edit.Setting, lines []string) (at int, ok bool) {
	section, example := "", 0
	ok = s.Section == ""
	for i, line := range lines {
		if m := sectionLine.FindStringSubmatch(line); m != nil {
			section = m[1]
		}
		if section != s.Section {
			continue
		}
		at, ok = i+1, true
		uncommented, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		a, assigns := parseAssignment(s.Syntax, uncommented)
		if isComment && assigns && sameKey(s.Syntax, a.key, s.Key) && !strings.Contains(a.value, " ") {
			example = i + 1
		}
	}
	if example > 0 {
		return example, true
	}
	return at, ok
}
