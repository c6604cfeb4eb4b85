package editor

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
)

// assignment is a line that gives a key a value, in parts that join to the line.
type assignment struct{ indent, key, separator, value, rest string }

func (a assignment) String() string { return a.indent + a.key + a.separator + a.value + a.rest }

var (
	// systemd has no comments at the end of a line.
	systemdLine = regexp.MustCompile(`^(\s*)(\w+)(\s*=\s*)(.*?)(\s*)$`)
	limitsLine  = regexp.MustCompile(`^(\s*)([^#\s]+\s+\S+\s+\S+)(\s+)([^#\s]+)(.*)$`)
	plainLine   = regexp.MustCompile(`^(\s*)(\w+)([ \t]*=[ \t]*|[ \t]+|)([^#\s].*?|)(\s+#.*|\s*)$`)
	sectionLine = regexp.MustCompile(`^\s*\[(.*)\]\s*$`)
)

func parseAssignment(syntax edit.Syntax, line string) (assignment, bool) {
	pattern := plainLine
	switch syntax {
	case edit.Systemd:
		pattern = systemdLine
	case edit.Limits:
		pattern = limitsLine
	default:
	}
	m := pattern.FindStringSubmatch(line)
	if m == nil || m[3] == "" && m[4] != "" {
		return assignment{}, false
	}
	return assignment{m[1], m[2], m[3], m[4], m[5]}, true
}

func sameKey(syntax edit.Syntax, found, wanted string) bool {
	switch syntax {
	case edit.SSHD, edit.Spaced:
		return strings.EqualFold(found, wanted)
	case edit.Limits:
		// The type "-" is both limits at once.
		return strings.Replace(strings.Join(strings.Fields(found), " "), " - ", " hard ", 1) == wanted
	default:
		return found == wanted
	}
}

// occurrence is one line that sets a key.
type occurrence struct {
	assignment
	path string
	line int
	// match has the criteria of the Match block of sshd that the line is in.
	match string
}

// configuration is what a program reads about one setting.
type configuration struct {
	// occurrences are in the order of reading.
	occurrences []occurrence
	// includes has the patterns of sshd's Include lines that are in no Match block.
	includes []string
}

// maxIncludeDepth is sshd's own limit.
const maxIncludeDepth = 16

func readConfiguration(s edit.Setting) (*configuration, error) {
	files := []string{s.Path}
	switch s.Syntax {
	case edit.Systemd:
		files = append(files, DropIns(strings.TrimPrefix(s.Path, "/etc/")+".d")...)
	case edit.Limits:
		files = append(files, fsys.Glob(strings.TrimSuffix(s.Path, ".conf")+".d/*.conf")...)
	case edit.Spaced:
		files = append(fsys.Glob(s.Path+".d/*.conf"), s.Path) // as pwquality reads them
	default:
	}
	c := &configuration{}
	for _, path := range files {
		if err := c.read(s, path, "", 0); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *configuration) read(s edit.Setting, path string, match string, depth int) error {
	lines, err := readLines(path)
	section := ""
	for i, line := range lines {
		if m := sectionLine.FindStringSubmatch(line); m != nil {
			section = m[1]
		}
		a, ok := parseAssignment(s.Syntax, line)
		switch {
		case !ok:
		case section == s.Section && sameKey(s.Syntax, a.key, s.Key):
			c.occurrences = append(c.occurrences, occurrence{a, path, i, match})
		case s.Syntax == edit.SSHD && strings.EqualFold(a.key, "Match"):
			match = a.value
		case s.Syntax == edit.SSHD && strings.EqualFold(a.key, "Include") && depth < maxIncludeDepth:
			if err := c.include(s, a.value, match, depth+1); err != nil {
				return err
			}
		}
	}
	return err
}

var includedName = regexp.MustCompile(`"[^"]*"|\S+`)

func (c *configuration) include(s edit.Setting, names string, match string, depth int) error {
	for _, pattern := range includedName.FindAllString(names, -1) {
		pattern = strings.Trim(pattern, `"`)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(filepath.Dir(s.Path), pattern)
		}
		if match == "" {
			c.includes = append(c.includes, pattern)
		}
		for _, path := range fsys.Glob(pattern) {
			if err := c.read(s, path, match, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// effective returns the occurrence that counts where no Match block applies.
func (c *configuration) effective(syntax edit.Syntax) (occurrence, bool) {
	plain := slices.DeleteFunc(slices.Clone(c.occurrences), func(o occurrence) bool { return o.match != "" })
	switch {
	case len(plain) == 0:
		return occurrence{}, false
	case syntax == edit.SSHD:
		return plain[0], true
	default:
		return plain[len(plain)-1], true
	}
}

// reads reports whether the program would read a drop-in that is not there yet.
func (c *configuration) reads(syntax edit.Syntax, dropIn string) bool {
	return syntax != edit.SSHD || slices.ContainsFunc(c.includes, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, dropIn)
		return matches
	})
}
