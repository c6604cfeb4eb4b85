package eval

import (
	"errors"
	"path"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
)

// Offenders lists the files that make a definition false: those that should not exist, or are not in the state that
// their test wants. Unlike an explanation, the list is whole.
func (e *Evaluator) Offenders(id oval.ID) (paths []string, err error) {
	for queue := []*oval.Criteria{{Extends: id}}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		switch {
		case node.Negate || e.criteria(node).Result != compare.False:
		case node.Extends != "":
			queue = append(queue, e.doc.Definitions[node.Extends].Criteria)
		case node.Test == "":
			queue = append(queue, node.Children...)
		case e.doc.Tests[node.Test].Kind == "file":
			found, failure := e.offendersOf(e.doc.Tests[node.Test])
			paths, err = append(paths, found...), errors.Join(err, failure)
		}
	}
	return paths, err
}

func (e *Evaluator) offendersOf(test *oval.Test) (paths []string, err error) {
	found := e.collect(source{object: test.Object})
	matchers := e.matchers(test)
	for i := range found.items {
		item := &found.items[i]
		if item.Status != probe.Exists {
			continue
		}
		if test.Existence == oval.NoneExist || len(matchers) > 0 && matchAll(matchers, test.StateOperator, item).Result == compare.False {
			paths = append(paths, path.Join(item.Value("path"), item.Value("filename")))
		}
	}
	return paths, found.cause
}
