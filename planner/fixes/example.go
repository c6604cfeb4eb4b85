package fixes

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A check says by a pattern which lines it accepts. The functions here make the plainest such line.

const (
	// anything stands in an example where the pattern takes any text, but needs some.
	anything = "\x01"
	// captured stands for the first group, whose text a test compares with its states.
	captured = "\x02"
)

// lookAround matches one with at most one level of groups inside it.
var lookAround = regexp.MustCompile(`\(\?<?[=!](?:\\.|[^()\\]|\((?:\\.|[^()\\])*\))*\)`)

// forGo drops from a PCRE pattern what Go's package lacks. The result may match more.
func forGo(pattern string) string {
	return strings.NewReplacer(`\\`, `\\`, `\h`, `[ \t]`, `\N`, `.`).Replace(lookAround.ReplaceAllString(pattern, ""))
}

// example returns text that the pattern matches, or "" if it cannot be read. With markGroup, captured stands for
// the first group.
func example(pattern string, markGroup bool) string {
	// Where case is ignored, the parser forgets how the pattern spelt a word.
	parsed, err := syntax.Parse(strings.NewReplacer("(?i)", "", "(?-i)", "").Replace(forGo(pattern)), syntax.Perl)
	if err != nil {
		return ""
	}
	var text strings.Builder
	writeExample(&text, parsed, markGroup)
	return text.String()
}

func writeExample(text *strings.Builder, node *syntax.Regexp, markGroup bool) {
	switch node.Op {
	case syntax.OpLiteral:
		text.WriteString(string(node.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteString(".") // one that stands alone is a dot that nobody escaped
	case syntax.OpCharClass:
		text.WriteString(oneOf(node))
	case syntax.OpStar:
		if oneOf(node.Sub[0]) == " " {
			text.WriteString(" ")
		}
	case syntax.OpCapture:
		if markGroup && node.Cap == 1 {
			text.WriteString(captured)
		} else {
			writeExample(text, node.Sub[0], markGroup)
		}
	case syntax.OpPlus, syntax.OpRepeat:
		if node.Sub[0].Op == syntax.OpAnyCharNotNL || node.Op == syntax.OpRepeat {
			text.WriteString(anything)
		} else {
			writeExample(text, node.Sub[0], markGroup)
		}
	case syntax.OpAlternate:
		writeExample(text, node.Sub[0], markGroup)
	case syntax.OpConcat:
		for _, part := range node.Sub {
			writeExample(text, part, markGroup)
		}
	default:
	}
}

// oneOf picks a character that a node matches: a space if it can, or the only one. Otherwise it is anything.
func oneOf(node *syntax.Regexp) string {
	switch {
	case node.Op == syntax.OpAnyCharNotNL:
		return " "
	case node.Op == syntax.OpLiteral && len(node.Rune) == 1:
		return string(node.Rune)
	case node.Op != syntax.OpCharClass:
		return anything
	}
	for bounds := range slices.Chunk(node.Rune, 2) {
		if bounds[0] <= ' ' && ' ' <= bounds[1] {
			return " "
		}
	}
	return anything
}

// squeeze leaves single spaces between words.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
