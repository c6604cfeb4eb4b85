package eval

import (
	"errors"
	"fmt"
	"slices"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/pcre"
	"remedy/providers/scanner/probe"
)

func (e *Evaluator) test(id oval.ID) compare.Outcome {
	return e.tests.get(id, func() compare.Outcome {
		test := e.doc.Tests[id]
		if test.Object == "" {
			return compare.Outcome{Result: compare.Unknown, Cause: errors.New("the content gives no way to test this")}
		}
		return e.judge(test, e.collect(e.tested(test)))
	})
}

// tested is the source of a test's items. A home directory may hold a million files, but if the test
// asks only about modes and owners, they need not all be kept.
func (e *Evaluator) tested(test *oval.Test) source {
	object := e.doc.Objects[test.Object]
	sample := object != nil && probe.Walks(object)
	for _, id := range test.States {
		sample = sample && !slices.ContainsFunc(e.doc.States[id].Entities, func(entity oval.Entity) bool { return !probe.IsAccessField(entity.Name) })
	}
	return source{object: test.Object, sample: sample}
}

func (e *Evaluator) judge(test *oval.Test, found collection) compare.Outcome {
	if Blind(found.cause) {
		return compare.Failure(found.cause)
	}
	switch found.flag {
	case complete:
		exists := existence(test.Existence, found.items)
		if exists.Result != compare.True || len(test.States) == 0 {
			return exists
		}
		return e.checkItems(test, found.items)
	case incomplete:
		return e.judgeIncomplete(test, found)
	case absent:
		return compare.Bool(test.Existence == oval.NoneExist || test.Existence == oval.AnyExist)
	default:
	}
	switch {
	case test.Existence == oval.AnyExist && len(test.States) == 0:
		return compare.Bool(true)
	case found.flag == notCollected:
		return compare.Outcome{Result: compare.Unknown, Cause: found.cause}
	case found.flag == notApplicable:
		return compare.Outcome{Result: compare.NotApplicable}
	default:
		return compare.Failure(found.cause)
	}
}

// judgeIncomplete decides only what the items left out could not change.
func (e *Evaluator) judgeIncomplete(test *oval.Test, found collection) compare.Outcome {
	n := countStatus(found.items)[probe.Exists]
	unknown := compare.Outcome{Result: compare.Unknown, Cause: found.cause}
	switch {
	case test.Existence == oval.NoneExist && n > 0, test.Existence == oval.OnlyOneExists && n > 1:
		return compare.Bool(false)
	case test.Existence != oval.AnyExist && (test.Existence != oval.AtLeastOneExists || n == 0):
		return unknown
	case len(test.States) == 0:
		return compare.Bool(true)
	}
	outcome := e.checkItems(test, found.items)
	if outcome.Result == compare.False || outcome.Result == compare.True && test.Check == oval.AtLeastOne || Blind(outcome.Cause) {
		return outcome
	}
	return unknown
}

type statusCount [probe.NotCollected + 1]int

func countStatus(items []probe.Item) (count statusCount) {
	for i := range items {
		count[items[i].Status]++
	}
	return count
}

var errUnreadItem = errors.New("an item could not be collected")

func existence(check oval.Existence, items []probe.Item) compare.Outcome {
	return countStatus(items).satisfies(check)
}

func (count statusCount) satisfies(check oval.Existence) compare.Outcome {
	n := count[probe.Exists]
	switch {
	case n > 0 && (check == oval.AnyExist || check == oval.AtLeastOneExists):
		return compare.Bool(true)
	case n > 0 && check == oval.NoneExist, n > 1 && check == oval.OnlyOneExists:
		return compare.Bool(false)
	case count[probe.Failed] > 0:
		return compare.Failure(errUnreadItem)
	case check == oval.AnyExist:
		return compare.Bool(true)
	case count[probe.NotCollected] > 0:
		return compare.Outcome{Result: compare.Unknown, Cause: errUnreadItem}
	default:
		return compare.Bool(n > 0 || check == oval.NoneExist)
	}
}

func (e *Evaluator) checkItems(test *oval.Test, items []probe.Item) compare.Outcome {
	matchers := e.matchers(test)
	for _, m := range matchers {
		if m.blind != nil {
			return compare.Failure(m.blind)
		}
	}
	var tally compare.Tally
	for i := range items {
		outcome := matchAll(matchers, test.StateOperator, &items[i])
		if errors.Is(outcome.Cause, pcre.ErrTooCostly) {
			outcome.Cause = e.host.Blame(items[i].Value("filepath"), outcome.Cause)
		}
		tally.Add(outcome)
	}
	outcome := tally.Check(test.Check)
	if outcome.Cause != nil && test.Comment != "" {
		outcome.Cause = fmt.Errorf("%s: %w", oneLine(test.Comment), outcome.Cause)
	}
	return outcome
}

func (e *Evaluator) matchers(test *oval.Test) []*matcher {
	matchers := make([]*matcher, len(test.States))
	for i, id := range test.States {
		matchers[i] = e.matcher(stateUse{id: id, alternative: len(test.States) > 1 && test.StateOperator == oval.Or})
	}
	return matchers
}

func matchAll(matchers []*matcher, operator oval.Operator, item *probe.Item) compare.Outcome {
	switch item.Status {
	case probe.Exists:
	case probe.DoesNotExist:
		return compare.Bool(false)
	default:
		return compare.Failure(errUnreadItem)
	}
	var tally compare.Tally
	for _, m := range matchers {
		tally.Add(m.match(item))
	}
	return tally.Operator(operator)
}
