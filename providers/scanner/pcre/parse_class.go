package pcre

import "strings"

// class reads what follows an opening bracket.
func (p *parser) class() *node {
	if _, ok := posixName(p.rest); ok {
		return p.fail("POSIX class outside brackets")
	}
	negate := p.eat("^")
	var set runeSet
	for first := true; ; first = false {
		for p.skipQuotes() {
		}
		if p.rest == "" {
			return p.fail("missing ]")
		}
		if !first && !p.quoting && p.eat("]") {
			break
		}
		set = append(set, p.classItem()...)
	}
	set = set.merged()
	if negate {
		set = set.negated()
	}
	if len(set) == 1 && set[0].lo == set[0].hi {
		return &node{op: opLiteral, text: string(set[0].lo)}
	}
	return &node{op: opSet, set: set}
}

// classItem reads a character, a range or a named set.
func (p *parser) classItem() runeSet {
	lo, set, isSet := p.classAtom()
	hi := lo
	for p.skipQuotes() {
	}
	if !p.quoting && !strings.HasPrefix(p.rest, "-]") && p.eat("-") {
		var endsInSet bool
		for p.skipQuotes() {
		}
		hi, _, endsInSet = p.classAtom()
		if isSet || endsInSet || hi < lo {
			p.fail("invalid range in class")
		}
	}
	switch {
	case isSet:
		return set
	case p.has(IgnoreCase):
		return runeRange{lo, hi}.folded()
	default:
		return runeSet{{lo, hi}}
	}
}

func (p *parser) classAtom() (c rune, set runeSet, isSet bool) {
	switch c = p.next(); {
	case p.quoting:
	case c == '\\':
		set, isSet = p.escapedSet()
		if !isSet {
			c = p.escapedChar()
		}
	case c == '[':
		if name, ok := posixName(p.rest); ok {
			return 0, p.posixSet(name), true
		}
	}
	return c, set, isSet
}

func (p *parser) posixSet(name string) runeSet {
	isClass := p.rest[0] == ':'
	p.rest = p.rest[len(name)+len("::]"):]
	name, negate := strings.CutPrefix(name, "^")
	if p.has(IgnoreCase) && (name == "upper" || name == "lower") {
		name = "alpha"
	}
	set, ok := posixClass(name)
	if !ok || !isClass {
		p.fail("unknown POSIX class")
	}
	if negate {
		return set.negated()
	}
	return set
}

// posixName returns the name if text, which follows a bracket, has the form ":name:]", ".name.]" or "=name=]".
func posixName(text string) (string, bool) {
	if text == "" || !strings.Contains(":.=", text[:1]) {
		return "", false
	}
	mark := text[:1]
	for i := 1; i < len(text); i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, `\]`), strings.HasPrefix(rest, `\\`):
			i++
		case strings.HasPrefix(rest, "["+mark), rest[0] == ']':
			return "", false
		case strings.HasPrefix(rest, mark+"]"):
			return text[1:i], true
		}
	}
	return "", false
}
