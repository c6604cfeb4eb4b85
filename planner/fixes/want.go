package fixes

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"remedy/config/scap/oval"
	"remedy/planner/edit"
)

// listPattern is how a check writes "any of these, with commas between".
var listPattern = regexp.MustCompile(`^\^\(\((.*)\),\?\)\+\$$`)

// want reads the allowed values from a test's states. It fails for a comparison that it does not know.
func (c *Check) want(test *oval.Test) (w edit.Want, ok bool) {
	entities := c.expected(test, "subexpression", "value")
	if len(entities) > 1 && test.StateOperator == oval.Or {
		return c.anyOf(entities)
	}
	for _, entity := range entities {
		text, known := c.text(entity)
		if variable := c.Variables[entity.Variable]; !known && variable.Component != nil && variable.Component.Function == oval.FuncSplit {
			list, known := c.evaluate(variable.Component.Operands[0])
			return edit.Want{Value: list, Members: strings.Split(list, ",")}, known
		}
		value, ok := narrow(&w, entity.Operation, text)
		if !known || !ok {
			return w, false
		}
		// Of two bounds, the profile's is the one that is meant.
		if w.Value == "" || entity.Variable != "" {
			w.Value = value
		}
	}
	// Where the profile's value is the least of all, as for a lock that never ends, it is meant as it is.
	if w.Value == "0" && w.Max == nil {
		w.Min = nil
	}
	return w, w.Value != "" && !strings.Contains(w.Value, anything)
}

// narrow adds one comparison to w, and returns a value that meets it.
func narrow(w *edit.Want, operation oval.Operation, text string) (value string, ok bool) {
	number, err := strconv.ParseInt(text, 10, 64)
	switch operation {
	case oval.Equals:
		return text, true
	case oval.EqualsFold:
		w.Pattern = "(?i)^" + regexp.QuoteMeta(text) + "$"
		return text, true
	case oval.PatternMatch:
		if m := listPattern.FindStringSubmatch(text); m != nil {
			w.Members = strings.Split(strings.ReplaceAll(m[1], `\`, ""), "|")
			return strings.Join(w.Members, ","), true
		}
		w.Pattern = forGo(text)
		return squeeze(example(text, false)), true
	case oval.LessThan:
		number--
		fallthrough
	case oval.LessThanOrEqual:
		w.Max = &number
	case oval.GreaterThan:
		number++
		fallthrough
	case oval.GreaterThanOrEqual:
		w.Min = &number
	default:
		return "", false
	}
	return strconv.FormatInt(number, 10), err == nil
}

// anyOf is for states of which one must hold. It knows only equality.
func (c *Check) anyOf(entities []oval.Entity) (w edit.Want, ok bool) {
	var choices []string
	for _, entity := range entities {
		text, known := c.text(entity)
		if !known || entity.Operation != oval.Equals {
			return w, false
		}
		w.Value, choices = cmp.Or(w.Value, text), append(choices, regexp.QuoteMeta(text))
	}
	w.Pattern = "^(" + strings.Join(choices, "|") + ")$"
	if chosen := c.chosen(); chosen != "" && w.Allows(chosen) {
		w.Value = chosen
	}
	return w, true
}

// justChosen wants the profile's value, for a check whose own comparisons are too involved to follow.
func (c *Check) justChosen() (w edit.Want, ok bool) {
	return edit.Want{Value: c.chosen(), Incomplete: true}, c.chosen() != ""
}
