package effect

import (
	"os"
	"strings"
)

// linesOf returns a file's lines, trimmed. A file that is missing, or is no regular one, has none.
func linesOf(path string) (lines []string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := os.ReadFile(path) // root can read it
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// variable returns the last value that a file of NAME=value lines gives the name.
func variable(path, name string) (value string) {
	for _, line := range linesOf(path) {
		if text, ok := strings.CutPrefix(line, name+"="); ok {
			value = text
		}
	}
	if len(value) >= 2 && strings.ContainsRune(`"'`, rune(value[0])) && value[len(value)-1] == value[0] {
		return value[1 : len(value)-1]
	}
	return value
}
