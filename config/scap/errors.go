package scap

import (
	"fmt"
	"strings"
)

// Field names the part of a Selection that an error is about.
type Field string

// The fields of a Selection that hold names.
const (
	FieldBenchmark Field = "benchmark"
	FieldTailoring Field = "tailoring"
	FieldOnly      Field = "only"
	FieldProfile   Field = "profile"
	FieldValues    Field = "values"
	FieldInclude   Field = "include"
	FieldExclude   Field = "exclude"
)

// UnknownError is a name in a Selection that matches nothing.
type UnknownError struct {
	Field      Field
	Name       string
	Datastream string
	Candidates []string // the names that would have matched
}

func (e *UnknownError) Error() string {
	kind := "rule"
	switch e.Field {
	case FieldBenchmark, FieldTailoring, FieldProfile:
		kind = string(e.Field)
	case FieldValues:
		kind = "value"
	case FieldOnly, FieldInclude, FieldExclude:
	}
	return fmt.Sprintf("%s has no %s %q", e.Datastream, kind, e.Name)
}

// ValueError is an entry of Selection.Values that cannot be used. It never quotes the text, which may be secret.
type ValueError struct {
	Name   string // the key in Selection.Values, or the short id of a value that a tailoring file sets
	Reason string
}

func (e *ValueError) Error() string { return fmt.Sprintf("value %q %s", e.Name, e.Reason) }

// StaleError lists all the rules and values that a tailoring switches on or sets, and that the datastream lacks.
type StaleError struct {
	Tailoring, Datastream string
	IDs                   []string // short
}

func (e *StaleError) Error() string {
	return fmt.Sprintf("%s names what %s does not have: %s", e.Tailoring, e.Datastream, strings.Join(e.IDs, ", "))
}
