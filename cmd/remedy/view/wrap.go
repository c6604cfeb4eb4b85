package view

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// pageWidth is what a paragraph is wrapped to, before it is indented.
const pageWidth = 124

// wrap fills lines with the parts, and indents all lines but the first. A part stays whole if it fits on a line.
// The parts must be safe to print, and have no colour.
func wrap(separator string, parts ...string) (lines []string) {
	const hanging = "    "
	line := ""
	add := func(text, glue string) {
		switch {
		case line == "":
			line = text
		case width(line+glue+text) <= pageWidth:
			line += glue + text
		default:
			lines, line = append(lines, line+strings.TrimRight(glue, " ")), hanging+text
		}
	}
	for _, part := range parts {
		if width(hanging+part) <= pageWidth {
			add(part, separator)
			continue
		}
		glue := separator
		for word := range strings.SplitSeq(part, " ") {
			add(word, glue)
			glue = " "
		}
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}

// captioned wraps a list that follows a caption. It is empty if the list is.
func captioned(caption, separator string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return wrap(separator, append([]string{caption + " " + items[0]}, items[1:]...)...)
}

func width(text string) int { return utf8.RuneCountInString(text) }

// titled puts a heading over lines, if there are any.
func titled(heading string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{heading}, indent(2, lines)...)
}

// grouping collects values under keys, and keeps both in the order in which they first came.
type grouping[K comparable] struct {
	keys   []K
	values map[K][]string
}

func (g *grouping[K]) add(key K, value string) {
	if g.values == nil {
		g.values = map[K][]string{}
	}
	if _, known := g.values[key]; !known {
		g.keys = append(g.keys, key)
	}
	g.values[key] = appendNew(g.values[key], value)
}

func appendNew(list []string, value string) []string {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
