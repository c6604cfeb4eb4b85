// Package eval evaluates OVAL definitions on a host, with OpenSCAP 1.4.2's results, and explains them.
//
// Start with New. An Evaluator lasts for one scan, in which it collects each object once.
package eval

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
)

// Bindings gives external variables their values.
type Bindings map[oval.ID][]string

// Evaluator evaluates the definitions of one document on one host. It is safe for concurrent use.
type Evaluator struct {
	ctx      context.Context // of the one scan that the evaluator serves
	doc      *oval.Document
	bindings Bindings
	host     *probe.Host
	compiler *compare.Compiler
	now      time.Time

	definitions memo[oval.ID, compare.Outcome]
	tests       memo[oval.ID, compare.Outcome]
	collections memo[source, collection]
	states      memo[stateUse, *matcher]
	variables   memo[oval.ID, values]
	// planned maps each source in the shared walk to a function that waits for its collection.
	planned sync.Map
}

// New makes an evaluator for a document that oval.Parse accepted. With a nil host it can only Explain.
func New(ctx context.Context, doc *oval.Document, bindings Bindings, host *probe.Host, compiler *compare.Compiler) *Evaluator {
	return &Evaluator{ctx: ctx, doc: doc, bindings: bindings, host: host, compiler: compiler, now: time.Now()}
}

// memo computes the value for each key once. References have no cycles, so it cannot wait on itself.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	slots map[K]*slot[V]
}

type slot[V any] struct {
	once  sync.Once
	value V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	s := m.slots[key]
	if s == nil {
		if m.slots == nil {
			m.slots = map[K]*slot[V]{}
		}
		s = &slot[V]{}
		m.slots[key] = s
	}
	m.mu.Unlock()
	s.once.Do(func() { s.value = compute() })
	return s.value
}

// blindError is the cause of a result that remedy could not reach, because it may not read something
// or lacks a feature. OVAL turns some errors into true or false; this one it must not.
type blindError struct{ error }

func (b blindError) Unwrap() error { return b.error }

// Blind reports whether a cause is a limit of the scanner or its privileges, and no fact about the host.
func Blind(cause error) bool {
	if cause == nil {
		return false
	}
	_, blind := errors.AsType[blindError](cause)
	return blind
}

// worse picks the cause to report: a blind one, or else the first.
func worse(first, second error) error {
	if first == nil || Blind(second) && !Blind(first) {
		return second
	}
	return first
}

// Definition evaluates a definition.
func (e *Evaluator) Definition(id oval.ID) compare.Outcome {
	return e.definitions.get(id, func() compare.Outcome {
		definition := e.doc.Definitions[id]
		if definition == nil || definition.Criteria == nil {
			return compare.Outcome{Result: compare.NotEvaluated, Cause: fmt.Errorf("the content has no criteria for %s", id)}
		}
		return e.criteria(definition.Criteria)
	})
}

func (e *Evaluator) criteria(node *oval.Criteria) (outcome compare.Outcome) {
	switch {
	case node.Test != "":
		outcome = e.test(node.Test)
	case node.Extends != "":
		outcome = e.Definition(node.Extends)
	default:
		var tally compare.Tally
		var cause error
		for _, child := range node.Children {
			result := e.criteria(child)
			cause = worse(cause, result.Cause)
			tally.Add(result)
			if tally.Settled(node.Operator) {
				break
			}
		}
		outcome = tally.Operator(node.Operator)
		if outcome.Result == compare.Error {
			outcome.Cause = worse(outcome.Cause, cause)
		}
	}
	if node.Negate {
		return outcome.Not()
	}
	return outcome
}
