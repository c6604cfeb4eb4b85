package eval

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
)

// maxValues and maxValueBytes bound what one function may give, since concat multiplies and escape_regex doubles.
const (
	maxValues     = probe.MaxItems
	maxValueBytes = 32 << 20
)

var errTooMany = fmt.Errorf("more than %d values or %d MiB: %w", maxValues, maxValueBytes>>20, errors.ErrUnsupported)

func tooMany(texts []string) bool {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	return len(texts) > maxValues || size > maxValueBytes
}

// apply computes a function of the operands' values.
func (e *Evaluator) apply(c *oval.Component, operands []values) (texts []string, datatype oval.Datatype, err error) {
	switch c.Function {
	case oval.FuncConcat:
		texts, err = product(operands, func(a, b string) (string, error) { return a + b, nil })
	case oval.FuncArithmetic:
		return arithmetic(c.Attributes["arithmetic_operation"], operands)
	case oval.FuncTimeDifference:
		texts, err = e.timeDifference(c.Attributes, operands)
		return texts, oval.Int, err
	case oval.FuncCount:
		n := 0
		for _, operand := range operands {
			n += len(operand.texts)
		}
		return []string{strconv.Itoa(n)}, oval.Int, nil
	case oval.FuncUnique:
		texts = unique(operands)
	case oval.FuncSplit:
		for _, text := range operands[0].texts {
			if len(texts) <= maxValues {
				texts = append(texts, strings.SplitN(text, c.Attributes["delimiter"], maxValues+1)...)
			}
		}
	default:
		texts, err = e.mapEach(c, operands[0].texts)
	}
	return texts, oval.String, err
}

// product folds join over every way of taking one value from each operand.
func product(operands []values, join func(a, b string) (string, error)) ([]string, error) {
	texts := operands[0].texts
	for _, operand := range operands[1:] {
		var next []string
		size := 0
		for _, a := range texts {
			for _, b := range operand.texts {
				joined, err := join(a, b)
				if err != nil {
					return nil, err
				}
				size += len(joined)
				if len(next) == maxValues || size > maxValueBytes {
					return nil, errTooMany
				}
				next = append(next, joined)
			}
		}
		texts = next
	}
	return texts, nil
}

func unique(operands []values) (texts []string) {
	seen := map[string]bool{}
	for _, operand := range operands {
		for _, text := range operand.texts {
			if !seen[text] {
				seen[text] = true
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// arithmetic works in floating point, as OpenSCAP does. Like it, it gives an empty value where the
// first operand is text, and takes later text that is no number as 0.
func arithmetic(operation string, operands []values) ([]string, oval.Datatype, error) {
	if operation != "add" && operation != "multiply" {
		return nil, "", fmt.Errorf("operation %q: %w", operation, errors.ErrUnsupported)
	}
	datatype := operands[0].datatype
	for _, operand := range operands {
		if operand.datatype == oval.Float {
			datatype = oval.Float
		}
	}
	number := func(text string) float64 {
		if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
			return n
		}
		return float64(compare.LeadingInt(text))
	}
	sums, err := product(operands, func(a, b string) (string, error) {
		if operation == "add" {
			return fmt.Sprint(number(a) + number(b)), nil
		}
		return fmt.Sprint(number(a) * number(b)), nil
	})
	texts := make([]string, len(sums))
	for i, sum := range sums {
		switch datatype {
		case oval.Int:
			texts[i] = strconv.FormatInt(int64(number(sum)), 10)
		case oval.Float:
			texts[i] = strconv.FormatFloat(number(sum), 'f', 6, 64)
		default:
		}
	}
	return texts, datatype, err
}

// mapEach computes the functions that turn each value into one other.
func (e *Evaluator) mapEach(c *oval.Component, texts []string) ([]string, error) {
	mapped := make([]string, len(texts))
	for i, text := range texts {
		var err error
		mapped[i], err = e.mapOne(c, text)
		if err != nil {
			return nil, err
		}
	}
	return mapped, nil
}

func (e *Evaluator) mapOne(c *oval.Component, text string) (string, error) {
	switch c.Function {
	case oval.FuncBegin:
		return c.Attributes["character"] + strings.TrimPrefix(text, c.Attributes["character"]), nil
	case oval.FuncEnd:
		return strings.TrimSuffix(text, c.Attributes["character"]) + c.Attributes["character"], nil
	case oval.FuncEscapeRegex:
		return regexp.QuoteMeta(text), nil
	case oval.FuncGlobToRegex:
		noEscape := cmp.Or(c.Attributes["glob_noescape"], "false")
		return globToRegex(text, noEscape == "true" || noEscape == "1")
	case oval.FuncSubstring:
		return substring(text, compare.LeadingInt(c.Attributes["substring_start"]), compare.LeadingInt(c.Attributes["substring_length"]))
	case oval.FuncRegexCapture:
		re, err := e.compiler.Pattern(c.Attributes["pattern"], 0)
		if err != nil {
			return "", err
		}
		return re.FirstGroup(text)
	default:
		return "", errors.ErrUnsupported
	}
}

// substring counts bytes from 1. A negative length means the rest.
func substring(text string, start, length int64) (string, error) {
	start = max(start, 1)
	if start > int64(len(text)) {
		return "", errors.New("the start is past the end of the text")
	}
	text = text[start-1:]
	if length >= 0 && length < int64(len(text)) {
		text = text[:length]
	}
	return text, nil
}
