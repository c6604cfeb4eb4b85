package pcre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// PCRE2's own limits, and one of the order of its limit on a compiled pattern.
const (
	maxDepth   = 250
	maxRepeat  = 65535
	maxPattern = 64 << 10
)

// parser reads a pattern. After the first error it has no input left, so that every loop ends.
type parser struct {
	rest     string
	size     int
	flags    Flags
	quoting  bool // inside \Q...\E
	depth    int
	groups   int
	names    map[string]int
	backrefs []*node
	err      error
}

func parse(pattern string, flags Flags) (*node, error) {
	switch {
	case len(pattern) > maxPattern:
		return nil, fmt.Errorf("longer than %d bytes", maxPattern)
	case !utf8.ValidString(pattern):
		return nil, errors.New("not valid UTF-8")
	}
	p := parser{rest: pattern, size: len(pattern), flags: flags}
	tree := p.alternation()
	if p.rest != "" {
		p.fail("unmatched )")
	}
	p.resolveBackrefs()
	return tree, p.err
}

// fail records an error, and returns a harmless node for the caller to go on with.
func (p *parser) fail(problem string) *node {
	if p.err == nil {
		p.err = fmt.Errorf("%s at offset %d", problem, p.size-len(p.rest))
	}
	p.rest = ""
	return &node{op: opConcat}
}

func (p *parser) eat(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() rune {
	c, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return c
}

// until consumes the text up to and including end, and returns it without end.
func (p *parser) until(end string) string {
	text, rest, found := strings.Cut(p.rest, end)
	p.rest = rest
	if !found {
		p.fail("missing " + end)
	}
	return text
}

// span consumes up to limit characters that are among chars.
func (p *parser) span(chars string, limit int) string {
	n := min(limit, len(p.rest)-len(strings.TrimLeft(p.rest, chars)))
	text := p.rest[:n]
	p.rest = p.rest[n:]
	return text
}

func (p *parser) has(flag Flags) bool { return p.flags&flag != 0 }

func (p *parser) alternation() *node {
	branches := []*node{p.sequence()}
	for p.eat("|") {
		branches = append(branches, p.sequence())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return &node{op: opAlternate, subs: branches}
}

func (p *parser) sequence() *node {
	var items []*node
	for p.skipBlanks(); p.rest != "" && (p.quoting || p.rest[0] != '|' && p.rest[0] != ')'); p.skipBlanks() {
		item := p.item()
		if item == nil {
			continue
		}
		if last := len(items) - 1; last >= 0 && item.op == opLiteral && items[last].op == opLiteral && item.fold == items[last].fold {
			items[last].text += item.text
		} else {
			items = append(items, item)
		}
	}
	return &node{op: opConcat, subs: items}
}

// skipQuotes consumes \Q and \E, and reports whether there was one.
func (p *parser) skipQuotes() bool {
	switch {
	case p.eat(`\E`):
		p.quoting = false
	case !p.quoting && p.eat(`\Q`):
		p.quoting = true
	default:
		return false
	}
	return true
}

// skipBlanks consumes what stands for nothing: quote marks, comments and, with (?x), white space.
func (p *parser) skipBlanks() {
	for {
		switch {
		case p.skipQuotes():
		case p.quoting:
			return
		case p.eat("(?#"):
			p.until(")")
		case p.has(extended) && p.eat("#"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case p.has(extended) && p.span(" \t\n\v\f\r\u0085\u200e\u200f\u2028\u2029", len(p.rest)) != "":
		default:
			return
		}
	}
}

// item reads an atom and its quantifier. It returns nil for a change of flags.
func (p *parser) item() *node {
	atom := p.atom()
	if atom == nil {
		return nil
	}
	p.skipBlanks()
	if p.quoting {
		return atom
	}
	least, most, ok := p.quantifier()
	if !ok {
		return atom
	}
	if atom.op >= opTextStart {
		return p.fail("nothing to repeat")
	}
	repeat := &node{op: opRepeat, min: least, max: most, subs: []*node{atom}}
	p.skipBlanks()
	if !p.quoting && p.eat("+") {
		return &node{op: opAtomic, subs: []*node{repeat}}
	}
	repeat.lazy = (!p.quoting && p.eat("?")) != p.has(ungreedy)
	return repeat
}

func (p *parser) quantifier() (least, most int, ok bool) {
	switch {
	case p.eat("*"):
		return 0, unbounded, true
	case p.eat("+"):
		return 1, unbounded, true
	case p.eat("?"):
		return 0, 1, true
	case strings.HasPrefix(p.rest, "{"):
		return p.bounds()
	}
	return 0, 0, false
}

// bounds reads {n}, {n,}, {n,m} or {,m}, as PCRE2 does since 10.43. Any other brace is a literal.
func (p *parser) bounds() (least, most int, ok bool) {
	inner, rest, closed := strings.Cut(p.rest[1:], "}")
	lo, hi, isRange := strings.Cut(inner, ",")
	if !isRange {
		hi = lo
	}
	lo, hi = strings.Trim(lo, " \t"), strings.Trim(hi, " \t")
	if !closed || lo+hi == "" || strings.Trim(lo+hi, digits) != "" {
		return 0, 0, false
	}
	p.rest = rest
	// Atoi gives 0 for a missing number, and the largest int for one that is too long.
	least, _ = strconv.Atoi(lo)
	most, _ = strconv.Atoi(hi)
	switch {
	case max(least, most) > maxRepeat:
		p.fail("repeat count too large")
	case hi == "":
		most = unbounded
	case most < least:
		p.fail("repeat counts out of order")
	}
	return least, most, true
}

func (p *parser) atom() *node {
	if p.quoting {
		return p.literal(p.next())
	}
	if _, _, ok := p.quantifier(); ok {
		return p.fail("nothing to repeat")
	}
	switch c := p.next(); {
	case c == '(':
		return p.group()
	case c == '[':
		return p.class()
	case c == '\\':
		return p.escape()
	case c == '.' && p.has(DotAll):
		return &node{op: opSet, set: runeSet{}.negated()}
	case c == '.':
		return notNewline()
	case c == '^' && p.has(Multiline):
		return &node{op: opLineStart}
	case c == '^':
		return &node{op: opTextStart}
	case c == '$' && p.has(Multiline):
		return &node{op: opLineEnd}
	case c == '$':
		return &node{op: opLastLineEnd}
	default:
		return p.literal(c)
	}
}

func (p *parser) literal(c rune) *node {
	return &node{op: opLiteral, text: string(c), fold: p.has(IgnoreCase)}
}

func notNewline() *node {
	return &node{op: opSet, set: runeSet{{0, '\n' - 1}, {'\n' + 1, unicode.MaxRune}}}
}
