package state

import "remedy/config/scap/oval"

// Operator says how a Criterion combines its children.
type Operator string

// The operators of OVAL criteria. A leaf has none.
const (
	AllOf Operator = "all"
	AnyOf Operator = "any"
	OneOf Operator = "one"
	OddOf Operator = "xor"
)

// Truth is an OVAL result. It is empty where no host was asked.
type Truth string

// The results of OVAL.
const (
	True         Truth = "true"
	False        Truth = "false"
	TruthError   Truth = "error"
	TruthUnknown Truth = "unknown"
	NotEvaluated Truth = "not evaluated"
	Inapplicable Truth = "not applicable"
)

// Criterion is a node in the tree of what a check wants, with what was found.
type Criterion struct {
	Operator Operator `json:"operator,omitempty"`
	Negate   bool     `json:"negate,omitempty"`
	// Truth is the node's result after Negate.
	Truth Truth `json:"result,omitempty"`
	// Test is the id of the OVAL test of a leaf. Its own result is Truth before Negate.
	Test     oval.ID     `json:"test,omitempty"`
	Comment  string      `json:"comment,omitempty"`
	Wants    []string    `json:"wants,omitempty"`
	Found    []string    `json:"found,omitempty"`
	Children []Criterion `json:"children,omitempty"`
}

// Failing returns the tree with only the branches that explain why it is not true.
func (c Criterion) Failing() Criterion { return c.against(True) }

// against keeps the branches that keep c from having the wanted truth.
func (c Criterion) against(wanted Truth) Criterion {
	// Where exactly one or an odd number must hold, no child is to blame alone.
	if c.Operator != AllOf && c.Operator != AnyOf {
		return c
	}
	if c.Negate && wanted == True {
		wanted = False
	} else if c.Negate {
		wanted = True
	}
	var blamed []Criterion
	for _, child := range c.Children {
		if child.Truth != wanted && child.Truth != Inapplicable {
			blamed = append(blamed, child.against(wanted))
		}
	}
	if len(blamed) == 1 && !c.Negate {
		return blamed[0]
	}
	c.Children = blamed
	return c
}
