// Package fstab reads the table of file systems as fstab(5) describes it. Start at Read.
package fstab

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path is where a host keeps its table.
const Path = "/etc/fstab"

// Entry is one line of the table, with escapes such as \040 decoded.
type Entry struct {
	Line    int // from 1
	Source  string
	Dir     string // cleaned; "none" or "swap" for swap space
	Type    string
	Options []string // "defaults" where the line has none
	// Malformed says that mount would skip the line. The other fields hold as much as it has.
	Malformed bool
}

// Has reports whether the entry has any of the options.
func (e Entry) Has(options ...string) bool {
	return slices.ContainsFunc(e.Options, func(option string) bool { return slices.Contains(options, option) })
}

// Table is the entries in the order of the file.
type Table []Entry

// Read returns the table of the system at root. One without the file has no entries.
func Read(root string) (Table, error) {
	text, err := os.ReadFile(path.Join(root, Path))
	if os.IsNotExist(err) {
		return nil, nil
	}
	return Parse(string(text)), err
}

// Parse reads the text of a table.
func Parse(text string) Table {
	var table Table
	for i, line := range strings.Split(text, "\n") {
		fields := strings.FieldsFunc(strings.TrimSuffix(line, "\r"), func(r rune) bool { return r == ' ' || r == '\t' })
		if len(fields) > 0 && !strings.HasPrefix(fields[0], "#") {
			table = append(table, parseEntry(i+1, fields))
		}
	}
	return table
}

func parseEntry(line int, fields []string) Entry {
	entry := Entry{Line: line, Source: unescape(fields[0]), Options: []string{"defaults"}, Malformed: len(fields) < 3}
	for i, field := range fields {
		switch i {
		case 1:
			entry.Dir = path.Clean(unescape(field))
		case 2:
			entry.Type = unescape(field)
		case 3:
			entry.Options = splitOptions(unescape(field))
		case 4, 5:
			entry.Malformed = entry.Malformed || strings.Trim(field, "0123456789") != ""
		}
	}
	return entry
}

// splitOptions leaves alone the commas within quotes, which an SELinux context may have.
func splitOptions(text string) []string {
	quoted := false
	return strings.FieldsFunc(text, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ',' && !quoted
	})
}

var escaped = regexp.MustCompile(`\\[0-3][0-7][0-7]`)

func unescape(field string) string {
	return escaped.ReplaceAllStringFunc(field, func(escape string) string {
		value, _ := strconv.ParseUint(escape[1:], 8, 8) // the pattern allows nothing else
		return string([]byte{byte(value)})
	})
}

// Escape writes text as one field of fstab or of the kernel's mount tables.
func Escape(text string) string {
	return strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(text)
}

// Find returns the first valid entry for a directory, which is the one that mount uses.
func (t Table) Find(dir string) (Entry, bool) {
	i := slices.IndexFunc(t, func(e Entry) bool { return !e.Malformed && e.Dir == dir })
	if i < 0 {
		return Entry{}, false
	}
	return t[i], true
}
