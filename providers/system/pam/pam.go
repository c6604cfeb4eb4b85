// Package pam reads a service's stack as pam.conf(5) describes it. Start at Read.
package pam

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
)

// Line is a module in a stack or, if Module is empty, a substack.
type Line struct {
	// Place is the file and the line's number, as in /etc/pam.d/su:12.
	Place string
	// Module is the file's name without its directory, such as pam_unix.so.
	Module    string
	Arguments []string
	// OnSuccess and OnFailure are actions: ok, done, bad, die, ignore, reset, or how many lines to skip.
	OnSuccess, OnFailure string
	Substack             []Line
}

// Read returns a service's lines of one type, such as auth, with what they include. What cannot be read has none.
func Read(service, lineType string) []Line { return read(service, lineType, 0) }

var entry = regexp.MustCompile(`^\s*-?(\w+)\s+(\[[^\]]*\]|\w+)\s+(\S+)(.*)$`)

func read(service, lineType string, depth int) (stack []Line) {
	const deepest = 16
	if depth > deepest {
		return nil
	}
	file, content := find(service)
	begun := ""
	for i, text := range strings.Split(content, "\n") {
		text, _, _ = strings.Cut(begun+strings.TrimSpace(text), "#")
		if start, goesOn := strings.CutSuffix(text, `\`); goesOn {
			begun = start + " "
			continue
		}
		begun = ""
		if included, ok := strings.CutPrefix(text, "@include"); ok {
			text = lineType + " include " + included
		}
		m := entry.FindStringSubmatch(text)
		if m == nil || !strings.EqualFold(m[1], lineType) {
			continue
		}
		switch control := strings.ToLower(m[2]); control {
		case "include":
			stack = append(stack, read(m[3], lineType, depth+1)...)
		case "substack":
			stack = append(stack, Line{Substack: read(m[3], lineType, depth+1)})
		default:
			line := Line{Place: fmt.Sprintf("%s:%d", file, i+1), Module: path.Base(m[3]), Arguments: strings.Fields(m[4])}
			line.OnSuccess, line.OnFailure = actionsOf(control)
			stack = append(stack, line)
		}
	}
	return stack
}

// find prefers the site's file to a package's.
func find(service string) (file, content string) {
	files := []string{"/etc/pam.d/" + service, "/usr/lib/pam.d/" + service}
	if path.IsAbs(service) {
		files = []string{service}
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			text, _ := os.ReadFile(file)
			return file, string(text)
		}
	}
	return "", ""
}

func actionsOf(control string) (onSuccess, onFailure string) {
	switch control {
	case "required":
		return "ok", "bad"
	case "requisite":
		return "ok", "die"
	case "sufficient":
		return "done", "ignore"
	case "optional":
		return "ok", "ignore"
	}
	actions := map[string]string{}
	for pair := range strings.FieldsSeq(strings.Trim(control, "[]")) {
		result, action, _ := strings.Cut(pair, "=")
		actions[result] = action
	}
	return cmp.Or(actions["success"], actions["default"], "bad"), cmp.Or(actions["auth_err"], actions["default"], "bad")
}

// Flatten lists every line of a stack, those of its substacks included.
func Flatten(stack []Line) (lines []Line) {
	for _, line := range stack {
		lines = append(append(lines, line), Flatten(line.Substack)...)
	}
	return lines
}
