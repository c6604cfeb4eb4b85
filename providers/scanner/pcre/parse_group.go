package pcre

import (
	"slices"
	"strconv"
	"strings"
)

// group reads what follows an opening parenthesis. It returns nil for a change of flags.
func (p *parser) group() *node {
	switch {
	case !p.eat("?"):
		if strings.HasPrefix(p.rest, "*") {
			return p.fail("unsupported verb")
		}
		if p.has(noAutoCapture) {
			return p.enclosed(&node{op: opConcat}, p.flags)
		}
		p.groups++
		return p.enclosed(&node{op: opCapture}, p.flags)
	case p.eat(">"):
		return p.enclosed(&node{op: opAtomic}, p.flags)
	case p.eat("="):
		return p.enclosed(&node{op: opLook}, p.flags)
	case p.eat("!"):
		return p.enclosed(&node{op: opLook, negated: true}, p.flags)
	case p.eat("<="):
		return p.lookbehind(false)
	case p.eat("<!"):
		return p.lookbehind(true)
	case p.eat("<"), p.eat("P<"):
		return p.namedGroup(p.until(">"))
	case p.eat("'"):
		return p.namedGroup(p.until("'"))
	case p.eat("P="):
		return p.backref(p.until(")"))
	default:
		return p.flagGroup()
	}
}

// enclosed reads the body of group n, under flags that last until its closing parenthesis.
func (p *parser) enclosed(n *node, flags Flags) *node {
	p.depth++
	if p.depth > maxDepth {
		return p.fail("groups nested too deeply")
	}
	outer := p.flags
	p.flags = flags
	n.subs = []*node{p.alternation()}
	p.flags = outer
	p.depth--
	if !p.eat(")") {
		return p.fail("missing )")
	}
	return n
}

func (p *parser) lookbehind(negated bool) *node {
	n := p.enclosed(&node{op: opLook, behind: true, negated: negated}, p.flags)
	if slices.ContainsFunc(n.subs, (*node).hasUnboundedRepeat) {
		return p.fail("lookbehind of unlimited length")
	}
	return n
}

func (p *parser) namedGroup(name string) *node {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	if name == "" || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+digits) != "" || p.names[name] != 0 {
		return p.fail("invalid or repeated group name")
	}
	if p.names == nil {
		p.names = map[string]int{}
	}
	p.groups++
	p.names[name] = p.groups
	return p.enclosed(&node{op: opCapture}, p.flags)
}

// flagGroup reads (?flags) or (?flags:...).
func (p *parser) flagGroup() *node {
	const letters = "msixUn" // in the order of the Flags bits
	flags, clearing := p.flags, false
	if p.eat("^") {
		flags &= ungreedy
	}
	for !strings.HasPrefix(p.rest, "xx") {
		c := p.next()
		switch bit := strings.IndexRune(letters, c); {
		case c == ':':
			return p.enclosed(&node{op: opConcat}, flags)
		case c == ')':
			p.flags = flags
			return nil
		case c == '-' && !clearing:
			clearing = true
		case bit < 0:
			return p.fail("unsupported kind of group")
		case clearing:
			flags &^= 1 << bit
		default:
			flags |= 1 << bit
		}
	}
	return p.fail("unsupported flag xx")
}

// backref refers to a group by name, by number, or by a negative number that counts back from here.
func (p *parser) backref(name string) *node {
	n := &node{op: opBackref, text: name, fold: p.has(IgnoreCase)}
	if number, err := strconv.Atoi(name); err == nil && name[0] != '+' {
		n.group = number
		if number < 0 {
			n.group += p.groups + 1
		}
	}
	p.backrefs = append(p.backrefs, n)
	return n
}

// resolveBackrefs runs last, because a reference may come before its group.
func (p *parser) resolveBackrefs() {
	for _, n := range p.backrefs {
		if n.group == 0 {
			n.group = p.names[n.text]
		}
		if n.group < 1 || n.group > p.groups {
			p.fail("reference to missing group " + strconv.Quote(n.text))
		}
	}
}
