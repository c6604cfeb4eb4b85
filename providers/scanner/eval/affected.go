package eval

import (
	"slices"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
)

// Affected lists the installed packages that make an advisory true. outdated says that it is true of a version
// below some other, so that the vendor has a fix.
func (e *Evaluator) Affected(id oval.ID) (packages []string, outdated bool) {
	for queue := []*oval.Criteria{e.doc.Definitions[id].Criteria}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if node == nil || node.Negate || e.criteria(node).Result != compare.True {
			continue
		}
		queue = append(queue, node.Children...)
		test := e.doc.Tests[node.Test]
		if test == nil {
			continue
		}
		for _, state := range test.States {
			outdated = outdated || slices.ContainsFunc(e.doc.States[state].Entities, func(entity oval.Entity) bool { return entity.Operation == oval.LessThan })
		}
		if oval.IsPackage(test.Kind) {
			found := e.collect(e.tested(test))
			for i := range found.items {
				packages = append(packages, found.items[i].Value("name"))
			}
		}
	}
	slices.Sort(packages)
	return slices.Compact(packages), outdated
}
