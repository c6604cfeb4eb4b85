package merge

import "strings"

// IsGRUBEnvironment reports whether a text is a grubenv: lines of variables, padded with # to a fixed size.
func IsGRUBEnvironment(text string) bool {
	return strings.HasPrefix(text, "# GRUB Environment Block\n")
}

// GRUBEnvironment is Lines for such a text, whose padding every change alters.
func GRUBEnvironment(c Change, now string) Result {
	const padding = "#"
	bare := func(text string) string { return strings.TrimRight(text, padding) }
	result := Lines(Change{Before: bare(c.Before), After: bare(c.After)}, bare(now))
	room := len(now) - len(result.Text)
	if room < 0 {
		return Result{Text: now, Conflict: true}
	}
	result.Text += strings.Repeat(padding, room)
	return result
}
