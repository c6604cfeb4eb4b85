package pcre

import (
	"slices"
	"strings"
	"unicode/utf8"
)

type op uint8

const (
	opLiteral op = iota + 1
	opSet
	opConcat
	opAlternate
	opRepeat
	opCapture
	opAtomic
	opLook
	opBackref
	opTextStart    // \A
	opTextEnd      // \z
	opLastLineEnd  // \Z: at the end, or before a newline that ends the text
	opLineStart    // multiline ^
	opLineEnd      // multiline $
	opWordBoundary // \b
)

const unbounded = -1

// node is a parsed pattern. Flags are already applied, so it means the same wherever it stands.
type node struct {
	op       op
	fold     bool   // opLiteral, opBackref: letter case is ignored
	lazy     bool   // opRepeat
	negated  bool   // opLook, opWordBoundary
	behind   bool   // opLook
	text     string // opLiteral; the name or number of an opBackref
	set      runeSet
	min, max int // opRepeat
	group    int // opBackref
	subs     []*node
}

// matchesEmpty reports whether n might match without consuming anything.
func (n *node) matchesEmpty() bool {
	switch n.op {
	case opLiteral, opSet:
		return false
	case opAlternate:
		return slices.ContainsFunc(n.subs, (*node).matchesEmpty)
	case opRepeat:
		return n.min == 0 || n.subs[0].matchesEmpty()
	case opConcat, opCapture, opAtomic:
		return allMatchEmpty(n.subs)
	default:
		return true
	}
}

func allMatchEmpty(nodes []*node) bool {
	return !slices.ContainsFunc(nodes, func(n *node) bool { return !n.matchesEmpty() })
}

func (n *node) hasUnboundedRepeat() bool {
	return n.op == opRepeat && n.max == unbounded ||
		n.op != opLook && slices.ContainsFunc(n.subs, (*node).hasUnboundedRepeat)
}

// traits are the ways in which a pattern is beyond the standard regexp package.
type traits struct {
	backtracks       bool // has a construct that the package lacks
	matchesEmpty     bool
	loopsOnEmpty     bool // repeats something that can match nothing
	seesFinalNewline bool // differs on a text that ends in a newline
}

func traitsOf(tree *node) traits {
	t := traits{matchesEmpty: tree.matchesEmpty()}
	t.visit(tree, true)
	return t
}

// visit notes the traits of n. mayEnd says whether the match can end right after n.
func (t *traits) visit(n *node, mayEnd bool) {
	switch n.op {
	case opAtomic, opLook, opBackref:
		t.backtracks = true
	case opLastLineEnd:
		t.seesFinalNewline = true
	case opLineStart:
		// To PCRE no line starts after the final newline, which matters only if nothing more must match.
		t.seesFinalNewline = t.seesFinalNewline || mayEnd
	case opRepeat:
		t.loopsOnEmpty = t.loopsOnEmpty || n.max != 1 && n.subs[0].matchesEmpty()
	default:
	}
	for _, sub := range slices.Backward(n.subs) {
		t.visit(sub, mayEnd)
		if n.op == opConcat {
			mayEnd = mayEnd && sub.matchesEmpty()
		}
	}
}

// literal is a text that every match contains.
type literal struct {
	text string
	fold bool
}

// requiredLiterals returns the longest few, which rule out most texts at the speed of strings.Contains.
func requiredLiterals(tree *node) []literal {
	found := appendLiterals(nil, tree)
	slices.SortStableFunc(found, func(a, b literal) int { return len(b.text) - len(a.text) })
	return slices.Clone(found[:min(len(found), 4)])
}

func appendLiterals(found []literal, n *node) []literal {
	switch {
	case n.op == opLiteral && (!n.fold || utf8.RuneCountInString(n.text) == len(n.text)):
		return append(found, literal{n.text, n.fold})
	case n.op == opConcat, n.op == opCapture, n.op == opAtomic, n.op == opRepeat && n.min > 0:
		for _, sub := range n.subs {
			found = appendLiterals(found, sub)
		}
	}
	return found
}

func (l literal) mayOccurIn(text string) bool {
	if !l.fold {
		return strings.Contains(text, l.text)
	}
	const caseBit = 0x20
	for i, first := 0, l.text[0]|caseBit; i+len(l.text) <= len(text); i++ {
		if text[i]|caseBit == first && strings.EqualFold(text[i:i+len(l.text)], l.text) {
			return true
		}
	}
	// The Kelvin sign and the long s fold to ASCII letters, but are longer.
	return strings.ContainsRune(text, '\u212a') || strings.ContainsRune(text, '\u017f')
}

// literalPrefix returns the text that every match of n begins with, and whether that is all of the match.
func literalPrefix(n *node) (prefix string, whole bool) {
	switch n.op {
	case opLiteral:
		if n.fold {
			return "", false
		}
		return n.text, true
	case opTextStart, opLineStart, opLook:
		return "", true
	case opConcat, opCapture, opAtomic:
		for _, sub := range n.subs {
			more, whole := literalPrefix(sub)
			prefix += more
			if !whole {
				return prefix, false
			}
		}
		return prefix, true
	case opRepeat:
		if n.min > 0 {
			prefix, _ = literalPrefix(n.subs[0])
		}
		return prefix, false
	default:
		return "", false
	}
}
