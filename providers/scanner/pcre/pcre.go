// Package pcre matches the Perl-compatible patterns of OVAL content without cgo. Start at Compile.
//
// No Go engine reads PCRE as PCRE2 does, so a pattern is parsed here and written out again using only
// constructs whose meaning is beyond doubt: for the standard regexp package where that gives the same
// matches, else for the backtracking regexp2. What cannot be translated is an error, never a guess.
package pcre

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dlclark/regexp2/v2"
)

// Flags are the options that a pattern starts with. UTF-8 mode is always on, and a byte of
// the text that is not UTF-8 matches as U+FFFD does. Any user can put such a byte in a file name or in /etc/passwd.
type Flags uint8

// The flags, named for what PCRE's m, s and i do.
const (
	Multiline Flags = 1 << iota
	DotAll
	IgnoreCase
	extended
	ungreedy
	noAutoCapture
)

// maxGroups is how many capture groups OpenSCAP reports.
const maxGroups = 19

// ErrTooCostly means that a match was given up for the time or memory that it took.
var ErrTooCostly = errors.New("pattern backtracks too much")

// Regexp is a compiled pattern, safe for concurrent use.
type Regexp struct {
	pattern  string
	tree     *node
	traits   traits
	required []literal

	// Most patterns never meet a text that has their required literals, so engines are built on demand.
	// The standard ones are nil where the pattern is beyond that package's limits.
	standard     func() *regexp.Regexp
	partial      func() *regexp.Regexp
	backtracking func() (*regexp2.Regexp, error)
}

// Match is one match of a pattern.
type Match struct {
	Start, End int // byte offsets
	Text       string
	Groups     []string // those of the first 19 groups that took part in the match
}

// Compile parses a PCRE2 pattern.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	tree, err := parse(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("pattern %q: %w", pattern, err)
	}
	return &Regexp{
		pattern:      pattern,
		tree:         tree,
		traits:       traitsOf(tree),
		required:     requiredLiterals(tree),
		standard:     sync.OnceValue(func() *regexp.Regexp { return compileStandard(emit(tree, standardDialect)) }),
		partial:      sync.OnceValue(func() *regexp.Regexp { return compileStandard(`\A` + emit(tree, partialDialect)) }),
		backtracking: sync.OnceValues(func() (*regexp2.Regexp, error) { return compileBacktracking(tree) }),
	}, nil
}

func compileStandard(expr string) *regexp.Regexp {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil
	}
	return re
}

// String returns the pattern as it was given.
func (re *Regexp) String() string { return re.pattern }

// MatchString reports whether the pattern matches anywhere in s.
func (re *Regexp) MatchString(s string) (bool, error) {
	if !re.mayMatch(s) {
		return false, nil
	}
	if std := re.standardFor(s); std != nil {
		return std.MatchString(s), nil
	}
	matches, err := re.backtrack(s, 1)
	return len(matches) > 0, err
}

// FindAll returns the matches in text as OpenSCAP iterates them: each search starts where the last match
// ended, or one character later if that match ended where its search began. Empty matches count.
func (re *Regexp) FindAll(text string) ([]Match, error) {
	if !re.mayMatch(text) {
		return nil, nil
	}
	// The standard package steps differently over empty matches, and leaves empty loops differently.
	if re.traits.matchesEmpty || re.traits.loopsOnEmpty {
		return re.backtrack(text, -1)
	}
	std := re.standardFor(text)
	if std == nil {
		return re.backtrack(text, -1)
	}
	var matches []Match
	for _, span := range std.FindAllStringSubmatchIndex(text, -1) {
		m := Match{Start: span[0], End: span[1], Text: text[span[0]:span[1]]}
		for i := 2; i < len(span) && i/2 <= maxGroups; i += 2 {
			if span[i] >= 0 {
				m.Groups = append(m.Groups, text[span[i]:span[i+1]])
			}
		}
		matches = append(matches, m)
	}
	return matches, nil
}

// mayMatch reports whether text is worth handing to an engine.
func (re *Regexp) mayMatch(text string) bool {
	return !slices.ContainsFunc(re.required, func(l literal) bool { return !l.mayOccurIn(text) })
}

// standardFor returns the standard engine if it agrees with PCRE2 on this text.
func (re *Regexp) standardFor(text string) *regexp.Regexp {
	if re.traits.backtracks || re.traits.seesFinalNewline && strings.HasSuffix(text, "\n") {
		return nil
	}
	return re.standard()
}

// LiteralPrefix returns the text that every match begins with.
func (re *Regexp) LiteralPrefix() string {
	prefix, _ := literalPrefix(re.tree)
	return prefix
}

// CanMatchPrefix reports whether the pattern, anchored at the start, could match in some string that
// begins with prefix. It errs towards true, so that a walk may skip a directory for which it is false.
func (re *Regexp) CanMatchPrefix(prefix string) bool {
	partial := re.partial()
	return partial == nil || partial.MatchString(prefix)
}

// FirstGroup returns what group 1 holds in the first match: "" without a match, or if it took no part.
func (re *Regexp) FirstGroup(s string) (string, error) {
	if !re.mayMatch(s) {
		return "", nil
	}
	found, err := re.search([]rune(s), 0)
	if found == nil || found.GroupCount() < 2 {
		return "", err
	}
	return found.GroupByNumber(1).String(), nil
}
