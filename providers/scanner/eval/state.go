package eval

import (
	"fmt"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
)

// stateUse is a state in a test or in a filter. OpenSCAP has separate code for the two, which differs
// over missing fields and datatypes.
type stateUse struct {
	id     oval.ID
	filter bool
	// alternative is set for one of several states, any of which will do.
	alternative bool
}

// matcher is a state with its variables resolved.
type matcher struct {
	operator    oval.Operator
	filter      bool
	alternative bool
	entities    []entityMatcher
	blind       error
}

type entityMatcher struct {
	*oval.Entity
	compare compare.Comparison
}

func (e *Evaluator) matcher(use stateUse) *matcher {
	return e.states.get(use, func() *matcher {
		state := e.doc.States[use.id]
		m := &matcher{operator: state.Operator, filter: use.filter, alternative: use.alternative}
		for i := range state.Entities {
			m.entities = append(m.entities, entityMatcher{&state.Entities[i], e.comparison(m, &state.Entities[i])})
		}
		return m
	})
}

func (e *Evaluator) comparison(m *matcher, entity *oval.Entity) compare.Comparison {
	statement := compare.Statement{
		Datatype: entity.Datatype, Operation: entity.Operation, Values: []string{entity.Value}, Check: oval.All, Lenient: m.filter,
	}
	if entity.Variable == "" {
		return e.compiler.Compile(statement)
	}
	variable, resolved := e.doc.Variables[entity.Variable], e.variable(entity.Variable)
	if Blind(resolved.cause) {
		m.blind = resolved.cause
	}
	// "Owned by root or by syslog" has an answer on a host with no user syslog: nothing equals what is not there.
	if m.alternative && resolved.flag == absent && entity.Operation == oval.Equals {
		return func(string) compare.Outcome { return compare.Bool(false) }
	}
	if len(resolved.texts) == 0 {
		cause := fmt.Errorf("there is no value for %s to be compared with", entity.Name)
		if resolved.cause != nil {
			cause = fmt.Errorf("%w: %w", cause, resolved.cause)
		}
		return func(string) compare.Outcome { return compare.Failure(cause) }
	}
	statement.Values, statement.Check = resolved.texts, entity.VarCheck
	if !m.filter {
		statement.Datatype = variable.Datatype
	}
	return e.compiler.Compile(statement)
}

func (m *matcher) match(item *probe.Item) compare.Outcome {
	var tally compare.Tally
	var buffer [4]probe.Field
	for i := range m.entities {
		entity := &m.entities[i]
		tally.Add(m.matchFields(entity, item.AppendNamed(buffer[:0], entity.Name)))
		if tally.Settled(m.operator) {
			break
		}
	}
	return tally.Operator(m.operator)
}

func (m *matcher) matchFields(entity *entityMatcher, fields []probe.Field) compare.Outcome {
	if entity.Existence != oval.AtLeastOneExists && !m.filter {
		var count statusCount
		for _, field := range fields {
			count[field.Status]++
		}
		if exists := count.satisfies(entity.Existence); exists.Result != compare.True || count[probe.Exists] == 0 {
			return exists
		}
	}
	switch {
	case len(fields) == 0 && m.filter:
		return compare.Bool(false)
	case len(fields) == 0:
		return compare.Outcome{Result: compare.Unknown, Cause: fmt.Errorf("what was found has no %s", entity.Name)}
	}
	var tally compare.Tally
	for _, field := range fields {
		switch {
		case field.Status == probe.DoesNotExist:
			tally.Add(compare.Bool(false))
		case field.Status != probe.Exists:
			tally.Add(compare.Failure(fmt.Errorf("%s could not be collected", entity.Name)))
		case m.filter && numeric(field.Datatype) != numeric(entity.Datatype):
			tally.Add(compare.Outcome{Result: compare.Error})
		default:
			tally.Add(entity.compare(field.Value))
		}
	}
	return tally.Check(entity.EntityCheck)
}

func numeric(datatype oval.Datatype) bool {
	return datatype == oval.Int || datatype == oval.Float || datatype == oval.Boolean
}

// filters prepares filters. An item for which a state is neither true nor false is kept.
func (e *Evaluator) filters(filters []oval.Filter) (prepared []probe.Filter, blind error) {
	for _, filter := range filters {
		m := e.matcher(stateUse{id: filter.State, filter: true})
		if m.blind != nil {
			return nil, m.blind
		}
		drop := compare.True
		if filter.Include {
			drop = compare.False
		}
		next := probe.Filter{Keep: func(item *probe.Item) bool { return m.match(item).Result != drop }}
		for _, entity := range m.entities {
			next.Reads = append(next.Reads, entity.Name)
		}
		prepared = append(prepared, next)
	}
	return prepared, nil
}
