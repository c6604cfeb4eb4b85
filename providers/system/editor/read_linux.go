package editor

import (
	"fmt"
	"strings"

	"remedy/planner/edit"
)

// Assignment is a line of a file that gives a key a value. Package effect judges by the same reading that edits go by.
type Assignment struct {
	Key, Value string
	// Place is the file and the line's number, as in /etc/login.defs:12.
	Place string
	// Match has the criteria of the block of sshd's in which the line stands, if it is in one.
	Match string
}

func placeOf(path string, index int) string { return fmt.Sprintf("%s:%d", path, index+1) }

// Assignments lists the lines that set the setting's key, in the order in which its program reads them.
func Assignments(s edit.Setting) (all []Assignment, err error) {
	c, err := readConfiguration(s)
	if err != nil {
		return nil, err
	}
	for _, o := range c.occurrences {
		all = append(all, Assignment{Key: o.key, Value: o.value, Place: placeOf(o.path, o.line), Match: o.match})
	}
	return all, nil
}

// SysctlsIn lists the lines of a file of kernel parameters. Keys have dots, and may have wildcards.
func SysctlsIn(path string) (all []Assignment) {
	lines, _ := readLines(path) // what cannot be read sets nothing
	for i, line := range lines {
		if m := sysctlLine.FindStringSubmatch(line); m != nil {
			all = append(all, Assignment{Key: strings.ReplaceAll(m[1], "/", "."), Value: m[2], Place: placeOf(path, i)})
		}
	}
	return all
}
