package pcre

import (
	"fmt"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	// matchTimeout bounds one search. It is generous because it is wall time, on hosts that may be busy.
	matchTimeout = 10 * time.Second
	// maxStack bounds the backtracking stack, in words. regexp2's default fails on a file of 50,000 lines.
	maxStack = 4 << 20
)

func compileBacktracking(tree *node) (*regexp2.Regexp, error) {
	engine, err := regexp2.Compile(emit(tree, backtrackingDialect), regexp2.OptionMaxBacktrackingStackSize(maxStack))
	if err != nil {
		return nil, err
	}
	engine.MatchTimeout = matchTimeout
	return engine, nil
}

// search returns regexp2's first match at or after from, or nil.
func (re *Regexp) search(runes []rune, from int) (*regexp2.Match, error) {
	engine, err := re.backtracking()
	if err != nil {
		return nil, fmt.Errorf("pattern %q: %w", re.pattern, err)
	}
	found, err := engine.FindRunesMatchStartingAt(runes, from)
	if err != nil {
		// regexp2's own message quotes the whole text, which may be a secret.
		return nil, fmt.Errorf("%w: %q", ErrTooCostly, re.pattern)
	}
	return found, nil
}

// backtrack finds up to limit matches with regexp2, or all of them if limit is negative.
func (re *Regexp) backtrack(text string, limit int) ([]Match, error) {
	subject := newSubject(text)
	var matches []Match
	for from := 0; from <= len(subject.runes) && len(matches) != limit; {
		found, err := re.search(subject.runes, from)
		if err != nil {
			return nil, err
		}
		if found == nil {
			break
		}
		matches = append(matches, subject.match(found))
		from = max(found.RuneIndex+found.RuneLength, from+1)
	}
	return matches, nil
}

// subject relates regexp2's positions, which count runes, to the bytes of a text.
type subject struct {
	text    string
	runes   []rune
	offsets []int // nil where each rune is one byte
}

func newSubject(text string) subject {
	s := subject{text: text, runes: []rune(text)}
	if len(s.runes) != len(text) {
		s.offsets = make([]int, 0, len(s.runes)+1)
		for offset := range text {
			s.offsets = append(s.offsets, offset)
		}
		s.offsets = append(s.offsets, len(text))
	}
	return s
}

func (s subject) span(c regexp2.Capture) (start, end int) {
	start, end = c.RuneIndex, c.RuneIndex+c.RuneLength
	if s.offsets == nil {
		return start, end
	}
	return s.offsets[start], s.offsets[end]
}

func (s subject) match(found *regexp2.Match) Match {
	start, end := s.span(found.Capture)
	m := Match{Start: start, End: end, Text: s.text[start:end]}
	groups := found.Groups()
	for _, g := range groups[1:min(len(groups), maxGroups+1)] {
		if len(g.Captures) > 0 {
			start, end := s.span(g.Capture)
			m.Groups = append(m.Groups, s.text[start:end])
		}
	}
	return m
}
