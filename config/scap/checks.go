package scap

import (
	"time"

	"remedy/config/scap/oval"
)

// Checks is all that a scanner needs to judge a host, and no more. It is plain data, which the agent is sent.
type Checks struct {
	// OVAL holds, for each document that a check names, only the definitions in use.
	OVAL map[Href]*oval.Document
	// Benchmark lists the platforms that the content is for. If it is not empty and none of them
	// holds, the content is for another system and all its rules are not applicable.
	Benchmark []PlatformID
	// Platforms defines every PlatformID in Benchmark and Rules.
	Platforms map[PlatformID]Platform
	Rules     []RuleCheck
}

// Href is the name by which a benchmark refers to a document of checks.
type Href string

// PlatformID is a CPE name, or "#" and the id of a platform that the benchmark defines.
type PlatformID string

// Operator joins the children of a Platform or a ComplexCheck.
type Operator string

// The operators of XCCDF and of the CPE language.
const (
	And Operator = "AND"
	Or  Operator = "OR"
)

// Platform is a condition on the host. A leaf has OVAL set, and holds only if that definition is true:
// error and unknown become false before any Negate. Otherwise Operator joins the children, so that
// And over none holds and Or over none does not.
type Platform struct {
	Negate   bool
	OVAL     *OVALCheck
	Operator Operator
	Children []Platform
}

// Role says how a rule counts.
type Role string

// The roles of XCCDF 1.2.
const (
	RoleFull      Role = "full"
	RoleUnscored  Role = "unscored"  // checked, and reported as informational
	RoleUnchecked Role = "unchecked" // reported as notchecked, whatever its platforms
)

// RuleCheck says how to judge one rule.
type RuleCheck struct {
	ID   RuleID
	Role Role
	// Pinned says that the rule is about updates. It has no Check, and is judged by the versions that a plan has pinned.
	Pinned bool `json:",omitempty"`
	// Platforms has a list for the rule and for each group around it that names any.
	// The rule applies if, in every list, at least one platform holds.
	Platforms [][]PlatformID
	Check     Check
}

// Check has exactly one of its pointers set.
type Check struct {
	Negate bool // swaps pass and fail, and nothing else

	OVAL    *OVALCheck
	Complex *ComplexCheck
	Script  *ScriptCheck
	Shell   *ShellCheck
	None    *NoCheck
}

// OVALCheck names a definition that Checks.OVAL holds.
type OVALCheck struct {
	Href Href
	// Definition is empty where the check means all definitions of the document together.
	Definition oval.ID
	Exports    []Export
}

// Definitions lists what the check evaluates in its document.
func (c *OVALCheck) Definitions(doc *oval.Document) []oval.ID {
	if c.Definition == "" {
		return doc.Order
	}
	return []oval.ID{c.Definition}
}

// Export binds an XCCDF value to an external OVAL variable, or to a script's XCCDF_VALUE_<Name>.
type Export struct {
	Name     string
	Value    string
	Type     ValueType
	Operator string // as XCCDF spells it, such as "less than or equal"
}

// ValueType is the type of an XCCDF value.
type ValueType string

// The value types of XCCDF 1.2.
const (
	TypeString  ValueType = "string"
	TypeNumber  ValueType = "number"
	TypeBoolean ValueType = "boolean"
)

// ComplexCheck joins the results of several checks, from left to right.
type ComplexCheck struct {
	Operator Operator
	Children []Check
}

// ScriptCheck is a Script Check Engine (SCE) script, which names its own interpreter.
type ScriptCheck struct {
	Href    Href
	Source  string
	Exports []Export
}

// ShellCheck is a site's own check: exit 0 passes, 1 fails, and anything else is an error.
type ShellCheck struct {
	Command string
	Timeout time.Duration
}

// NoCheck stands where there is nothing to run. The rule's platforms are still judged first.
type NoCheck struct {
	Verdict Verdict // NotChecked, or Unknown where the content is at fault
	Reason  string
}
