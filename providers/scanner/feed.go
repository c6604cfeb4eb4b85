package scanner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/state"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/eval"
	"remedy/providers/scanner/probe"
)

// Match is a definition that is not false on a host.
type Match struct {
	ID oval.ID
	// Sure is false if it could not be judged. The rest is as eval.Evaluator.Affected has it.
	Sure     bool
	Packages []string
	Outdated bool
}

// Matches evaluates all definitions of a document on the system at root, which is empty for the running one.
func Matches(ctx context.Context, root string, doc *oval.Document) ([]Match, error) {
	host, err := probe.NewHost(root)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	(&probe.System{}).Attach(host)
	evaluator, matches := eval.New(ctx, doc, nil, host, &compare.Compiler{}), make([]Match, len(doc.Order))
	forEach(ctx, len(doc.Order), func(i int) {
		if result := evaluator.Definition(doc.Order[i]).Result; result != compare.False && result != compare.NotApplicable {
			matches[i] = Match{ID: doc.Order[i], Sure: result == compare.True}
			matches[i].Packages, matches[i].Outdated = evaluator.Affected(doc.Order[i])
		}
	})
	return slices.DeleteFunc(matches, func(m Match) bool { return m.ID == "" }), ctx.Err()
}

// Advisories finds those of a feed that apply to a host. evaluate is Matches on that host, and is sent only the parts
// of the feed that could apply.
func Advisories(feed *oval.Feed, evaluate func(*oval.Document) ([]Match, error)) (advisories []state.Advisory, err error) {
	// atOnce keeps a message far below the limit of the agent's connection.
	const atOnce = 2000
	holding, err := evaluate(feed.Conditions)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(holding, func(m Match) bool { return m.Sure && oval.ListsPackages(m.ID) }) {
		return nil, errors.New("the feed cannot be judged, since the host's packages cannot be listed")
	}
	var conditions []string
	for _, m := range holding {
		conditions = append(append(conditions, string(m.ID)), m.Packages...)
	}
	for ids := range slices.Chunk(feed.For(conditions), atOnce) {
		matches, err := evaluate(feed.Subset(ids))
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			if _, asked := slices.BinarySearch(ids, m.ID); asked {
				advisories = append(advisories, advisoryOf(feed, m))
			}
		}
	}
	return advisories, nil
}

func advisoryOf(feed *oval.Feed, m Match) state.Advisory {
	def := feed.Definitions[m.ID]
	a := state.Advisory{
		ID: cmp.Or(scap.AdvisoryIn(def.Title), scap.AdvisoryIn(strings.Join(def.References, " ")), string(m.ID)), Title: def.Title,
		CVEs: scap.CVEsIn(def.References...), Fix: state.FixNone,
		Packages: slices.DeleteFunc(m.Packages, func(name string) bool { return !feed.About(m.ID, name) }),
	}
	if def.Severity != "" {
		a.Severity = scap.AdvisorySeverity(def.Severity)
	}
	switch {
	case !m.Sure:
		a.Fix = state.FixUnknown
	case m.Outdated:
		a.Fix = state.FixReleased
	}
	return a
}
