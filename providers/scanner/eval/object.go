package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/pcre"
	"remedy/providers/scanner/probe"
)

// flag says how the collection of an object or variable went. The greater is the worse.
type flag uint8

const (
	complete flag = iota + 1
	incomplete
	absent
	notCollected
	notApplicable
	failed
)

func (f flag) hasValues() bool { return f == complete || f == incomplete }

// collection is what was found for an object.
type collection struct {
	flag  flag
	items []probe.Item
	cause error
	// unsampled counts the further files that the items stand for.
	unsampled int
	// secret says that the items were made from, or chosen by, text that must stay on the host.
	secret bool
}

// source is an object, together with the set whose filters are applied while it is collected, if any.
type source struct {
	object oval.ID
	within *oval.Set
	// sample is set where a sample of the files is enough: see probe.Query.
	sample bool
}

var errNoHost = errors.New("no host was asked")

func (e *Evaluator) object(id oval.ID) collection { return e.collect(source{object: id}) }

func (e *Evaluator) collect(from source) collection {
	return e.collections.get(from, func() collection {
		if e.host == nil {
			return collection{flag: notCollected, cause: errNoHost}
		}
		if wait, ok := e.planned.Load(from); ok {
			return wait.(func() collection)()
		}
		object := e.doc.Objects[from.object]
		if object.Set != nil {
			return e.set(object.Set)
		}
		if object.Kind == oval.KindVariable {
			return e.variableObject(object)
		}
		query, result := e.query(from)
		if query == nil {
			return result
		}
		return e.finish(result, query, probe.Collect(e.ctx, e.host, query))
	})
}

// query resolves an object's variables. If that settles the collection, the query is nil.
func (e *Evaluator) query(from source) (*probe.Query, collection) {
	object := e.doc.Objects[from.object]
	query := &probe.Query{Kind: object.Kind, Schema: e.doc.Schema, Behaviors: object.Behaviors, Sample: from.sample, Compiler: e.compiler}
	var result collection
	for _, entity := range object.Entities {
		texts := []string{entity.Value}
		if entity.Variable != "" {
			resolved := e.variable(entity.Variable)
			if Blind(resolved.cause) {
				return nil, collection{flag: failed, cause: resolved.cause}
			}
			if len(resolved.texts) == 0 {
				return nil, collection{flag: absent}
			}
			texts, result.secret = resolved.texts, result.secret || resolved.secret
		}
		query.Entities = append(query.Entities, probe.NewEntity(entity, texts, e.compiler))
	}
	filters := object.Filters
	if from.within != nil {
		filters = slices.Concat(filters, from.within.Filters)
	}
	var blind error
	query.Filters, blind = e.filters(filters)
	if blind != nil {
		return nil, collection{flag: failed, cause: blind}
	}
	return query, result
}

// finish completes a collection with what its probe did.
func (e *Evaluator) finish(result collection, query *probe.Query, err error) collection {
	result.cause = err
	switch {
	case err == nil:
	case e.blinds(err):
		result.flag, result.cause = failed, blindError{err}
		return result
	case errors.Is(err, probe.ErrNotApplicable):
		return collection{flag: notApplicable}
	case errors.Is(err, probe.ErrNotCollected):
		result.flag = notCollected
		return result
	default:
		result.flag = failed
		return result
	}
	items, truncated := query.Items()
	result.items, result.unsampled = items, query.Unsampled()
	switch count := countStatus(items); {
	case count[probe.Failed] > 0:
		result.flag, result.cause = failed, errUnreadItem
	case truncated:
		result.flag, result.cause = incomplete, e.host.BlameCrowd(items, fmt.Errorf("too many %s items match to keep them all", query.Kind))
	case count[probe.NotCollected] > 0:
		result.flag, result.cause = incomplete, errUnreadItem
	case count[probe.Exists] > 0:
		result.flag = complete
	default:
		result.flag = absent
	}
	return result
}

// blinds reports whether a probe's error is one that OpenSCAP, run as root, would not have met.
func (e *Evaluator) blinds(err error) bool {
	return errors.Is(err, fs.ErrPermission) && !e.host.Privileged() || errors.Is(err, errors.ErrUnsupported) ||
		errors.Is(err, pcre.ErrTooCostly) || errors.Is(err, syscall.EFBIG) || errors.Is(err, syscall.EMFILE) ||
		errors.Is(err, probe.ErrUsersFile) || errors.Is(err, probe.ErrCommand)
}

func (e *Evaluator) variableObject(object *oval.Object) collection {
	if len(object.Entities) == 0 || object.Entities[0].Variable == "" {
		return collection{flag: failed, cause: fmt.Errorf("%s names no variable", object.ID)}
	}
	id := object.Entities[0].Variable
	resolved := e.variable(id)
	switch {
	case Blind(resolved.cause):
		return collection{flag: failed, cause: resolved.cause}
	case resolved.flag == absent:
		return collection{flag: absent}
	}
	fields := []probe.Field{probe.String("var_ref", string(id))}
	for _, text := range resolved.texts {
		fields = append(fields, probe.String("value", text))
	}
	found := collection{flag: complete, items: []probe.Item{probe.NewItem(fields...)}, secret: resolved.secret}
	if resolved.flag == incomplete {
		found.flag, found.cause = incomplete, resolved.cause
	}
	return e.filtered(found, object.Filters)
}

func (e *Evaluator) filtered(found collection, filters []oval.Filter) collection {
	if len(filters) == 0 || !found.flag.hasValues() {
		return found
	}
	prepared, blind := e.filters(filters)
	if blind != nil {
		return collection{flag: failed, cause: blind}
	}
	var kept []probe.Item
	for i := range found.items {
		if probe.Keeps(prepared, &found.items[i]) {
			kept = append(kept, found.items[i])
		}
	}
	return found.with(kept)
}

// with replaces the items. A complete collection of none does not exist.
func (c collection) with(items []probe.Item) collection {
	c.items = items
	if c.flag == complete && len(items) == 0 {
		c.flag = absent
	}
	return c
}
