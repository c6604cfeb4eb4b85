package pcre

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type dialect uint8

const (
	standardDialect dialect = iota + 1
	backtrackingDialect
	// partialDialect is standard syntax for a looser pattern, which also matches if the text runs out.
	partialDialect
)

type emitter struct {
	strings.Builder
	dialect dialect
}

// emit writes a tree in an engine's syntax, with every class spelt out and no flag left to the engine.
func emit(tree *node, d dialect) string {
	e := emitter{dialect: d}
	e.group("(?:", tree)
	return e.String()
}

func (e *emitter) group(open string, n *node) {
	e.WriteString(open)
	e.node(n)
	e.WriteByte(')')
}

func (e *emitter) node(n *node) {
	switch n.op {
	case opLiteral:
		for _, c := range n.text {
			if n.fold {
				e.set(runeRange{c, c}.folded())
			} else {
				e.set(runeSet{{c, c}})
			}
		}
	case opSet:
		e.set(n.set)
	case opConcat:
		for _, sub := range n.subs {
			e.node(sub)
		}
	case opAlternate:
		separator := "(?:"
		for _, sub := range n.subs {
			e.WriteString(separator)
			e.node(sub)
			separator = "|"
		}
		e.WriteByte(')')
	case opRepeat:
		e.repeat(n)
	case opCapture:
		e.group("(", n.subs[0])
	default:
		switch e.dialect {
		case standardDialect:
			e.standardAssertion(n)
		case backtrackingDialect:
			e.backtrackingAssertion(n)
		case partialDialect:
			e.loosened(n)
		}
	}
}

func (e *emitter) repeat(n *node) {
	e.group("(?:", n.subs[0])
	e.WriteString("{" + strconv.Itoa(n.min) + ",")
	if n.max != unbounded {
		e.WriteString(strconv.Itoa(n.max))
	}
	e.WriteByte('}')
	if n.lazy {
		e.WriteByte('?')
	}
}

func (e *emitter) standardAssertion(n *node) {
	switch {
	case n.op == opTextStart:
		e.WriteString(`\A`)
	case n.op == opTextEnd, n.op == opLastLineEnd:
		e.WriteString(`\z`)
	case n.op == opLineStart:
		e.WriteString(`(?m:^)`)
	case n.op == opLineEnd:
		e.WriteString(`(?m:$)`)
	case n.negated:
		e.WriteString(`\B`)
	default:
		e.WriteString(`\b`)
	}
}

func (e *emitter) backtrackingAssertion(n *node) {
	const word = `[0-9A-Z_a-z]`
	switch {
	case n.op == opAtomic:
		// regexp2 wrongly skips starting points if a lazy loop in an atomic group leads the pattern.
		// An assertion that always holds keeps it from leading.
		e.group(`(?<!.\A)(?>`, n.subs[0])
	case n.op == opLook:
		e.group(lookOpener(n), n.subs[0])
	case n.op == opBackref && n.fold:
		e.WriteString(`(?i:\k<` + strconv.Itoa(n.group) + `>)`)
	case n.op == opBackref:
		e.WriteString(`\k<` + strconv.Itoa(n.group) + `>`)
	case n.op == opLastLineEnd:
		e.WriteString(`\Z`)
	case n.op == opLineStart:
		e.WriteString(`(?m:^)(?!(?<=\n)\z)`)
	case n.op == opWordBoundary && n.negated:
		e.WriteString(`(?:(?<=` + word + `)(?=` + word + `)|(?<!` + word + `)(?!` + word + `))`)
	case n.op == opWordBoundary:
		e.WriteString(`(?:(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `))`)
	default:
		e.standardAssertion(n)
	}
}

func lookOpener(n *node) string {
	open := "(?"
	if n.behind {
		open += "<"
	}
	if n.negated {
		return open + "!"
	}
	return open + "="
}

// loosened writes something that matches wherever n could.
func (e *emitter) loosened(n *node) {
	switch n.op {
	case opAtomic:
		e.node(n.subs[0])
	case opBackref:
		e.WriteString(`(?s:.*)`)
	case opTextEnd, opLastLineEnd, opLineEnd:
		e.WriteString(`(?m:$)`)
	default:
	}
}

func (e *emitter) set(s runeSet) {
	if e.dialect == partialDialect {
		e.WriteString(`(?:\z|`)
		defer e.WriteByte(')')
	}
	if len(s) == 1 && s[0].lo == s[0].hi {
		e.char(s[0].lo)
		return
	}
	e.WriteByte('[')
	if len(s) == 0 {
		e.WriteByte('^')
		s = s.negated()
	}
	for _, r := range s {
		e.char(r.lo)
		if r.hi > r.lo {
			e.WriteByte('-')
			e.char(r.hi)
		}
	}
	e.WriteByte(']')
}

func (e *emitter) char(c rune) {
	if c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
		e.WriteRune(c)
		return
	}
	e.WriteString(`\x{` + strconv.FormatInt(int64(c), 16) + `}`)
}
