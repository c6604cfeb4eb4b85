package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
)

// values is what a variable or component evaluates to.
type values struct {
	flag     flag
	texts    []string
	datatype oval.Datatype
	cause    error
	// secret says that the values come from text that must stay on the host.
	secret bool
	// fromHost says that they come from free text on the host, of which only the harmless words may be shown.
	fromHost bool
}

func (v values) fail(cause error) values {
	return values{flag: failed, cause: worse(cause, v.cause), secret: v.secret}
}

// variable has no values unless its flag says so. A component may: in OpenSCAP the count of nothing
// does not exist, and yet is 0 in a sum.
func (e *Evaluator) variable(id oval.ID) values {
	return e.variables.get(id, func() values {
		variable := e.doc.Variables[id]
		result := values{flag: complete, texts: variable.Values}
		switch {
		case variable.External:
			result = e.external(variable)
		case variable.Component != nil:
			result = e.component(variable.Component)
		}
		if result.flag == complete && len(result.texts) == 0 {
			return result.fail(fmt.Errorf("variable %s has no value", id))
		}
		if !result.flag.hasValues() {
			result.texts = nil
		}
		result.datatype = variable.Datatype
		return result
	})
}

// external takes a value that the content rules out for a fault that no test may turn into a verdict.
func (e *Evaluator) external(variable *oval.Variable) values {
	texts := e.bindings[variable.ID]
	for _, text := range texts {
		allows := func(possible oval.Possibility) bool { return e.allows(possible, text) }
		if len(variable.Possible) > 0 && !slices.ContainsFunc(variable.Possible, allows) {
			return values{}.fail(blindError{fmt.Errorf("the profile's value is not among those that the content allows for %s", variable.ID)})
		}
	}
	return values{flag: complete, texts: texts}
}

func (e *Evaluator) allows(possible oval.Possibility, text string) bool {
	var tally compare.Tally
	for _, r := range possible.Restrictions {
		statement := compare.Statement{Datatype: possible.Datatype, Operation: r.Operation, Values: []string{r.Value}, Check: oval.All}
		tally.Add(e.compiler.Compile(statement)(text))
	}
	return tally.Operator(possible.Operator).Result == compare.True
}

func (e *Evaluator) component(c *oval.Component) values {
	switch c.Function {
	case oval.FuncLiteral:
		return values{flag: complete, texts: []string{c.Literal}, datatype: c.Datatype}
	case oval.FuncVariable:
		return e.variable(c.Variable)
	case oval.FuncObject:
		return e.objectComponent(c)
	default:
		return e.function(c)
	}
}

func (e *Evaluator) function(c *oval.Component) values {
	var result values
	operands := make([]values, len(c.Operands))
	for i, operand := range c.Operands {
		operands[i] = e.component(operand)
		result.cause = worse(result.cause, operands[i].cause)
		result.secret = result.secret || operands[i].secret && c.Function != oval.FuncCount
		result.fromHost = result.fromHost || operands[i].fromHost && c.Function != oval.FuncCount
	}
	if len(operands) == 0 || Blind(result.cause) {
		return result.fail(cmp.Or(result.cause, fmt.Errorf("%s has no operand", c.Function)))
	}
	result.flag = functionFlag(c.Function, operands)
	if !result.flag.hasValues() && (c.Function == oval.FuncConcat || c.Function == oval.FuncUnique || c.Function == oval.FuncCount) {
		operands = []values{{}}
	}
	var err error
	result.texts, result.datatype, err = e.apply(c, operands)
	if err == nil && tooMany(result.texts) {
		err = errTooMany
	}
	if err != nil {
		if errors.Is(err, errors.ErrUnsupported) {
			err = blindError{err}
		}
		return result.fail(fmt.Errorf("%s: %w", c.Function, err))
	}
	return result
}

// functionFlag follows OpenSCAP, in which some functions heed only their last operand's flag.
func functionFlag(function oval.Function, operands []values) (worst flag) {
	last := operands[len(operands)-1]
	switch {
	case (function == oval.FuncArithmetic || function == oval.FuncRegexCapture) && len(last.texts) > 0:
		return complete
	case function == oval.FuncArithmetic || function == oval.FuncTimeDifference:
		return last.flag
	}
	for _, operand := range operands {
		worst = max(worst, operand.flag)
	}
	return worst
}

func (e *Evaluator) objectComponent(c *oval.Component) values {
	found := e.object(c.Object)
	result := values{flag: found.flag, datatype: oval.String, cause: found.cause, secret: found.secret}
	if !found.flag.hasValues() {
		return result
	}
	if found.flag == incomplete && len(found.items) >= probe.MaxItems {
		// OVAL would use the values that there are as if they were all.
		return result.fail(blindError{found.cause})
	}
	if c.RecordField != "" {
		// Only the items of SQL and LDAP queries hold records, and no probe here makes those.
		return result.fail(fmt.Errorf("%s is no record, and so has no field %s", c.Field, c.RecordField))
	}
	object := e.doc.Objects[c.Object]
	result.secret = result.secret || slices.ContainsFunc(object.Entities, func(entity oval.Entity) bool { return entity.Mask && entity.Name == c.Field })
	var fields []probe.Field
	for i := range found.items {
		item := &found.items[i]
		fields = item.AppendNamed(fields[:0], c.Field)
		if len(fields) == 0 {
			return result.fail(fmt.Errorf("what was found has no %s", c.Field))
		}
		for _, field := range fields {
			result.texts, result.datatype = append(result.texts, field.Value), field.Datatype
			result.secret = result.secret || e.withheld(object.Kind, item, field)
			result.fromHost = result.fromHost || isFreeText(object.Kind, field)
		}
	}
	return result
}
