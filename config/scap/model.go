// Package scap reads SCAP content and works out what a profile asks of a host.
//
// Load or Parse gives a Datastream. Datastream.Resolve applies a Selection to it and gives a Policy:
// the selected rules, with values filled in. Policy.Checks is the part that a scanner needs.
package scap

import (
	"remedy/config/scap/oval"
)

// Datastream is one XCCDF benchmark with the checks that it refers to. It is never changed once loaded,
// and is safe for concurrent use.
type Datastream struct {
	Name   string // the file's name, for messages
	SHA256 Digest // of the file as stored and then of those beside it that it uses, which is what a pin names

	Benchmarks  []string // the full ids of all that the file has; see WithBenchmark
	BenchmarkID string
	Title       string
	Version     string
	Release     string       // DISA's release line, such as "Release: 9 Benchmark Date: 01 Jul 2026"
	Platforms   []PlatformID // the systems that the content is for

	Profiles []*Profile
	Rules    []*Rule // in document order
	Values   []*Value

	// Feed is set by LoadFeed alone.
	Feed *oval.Feed

	collection, component, benchmark *span // each inside the one before

	items         []*item // groups and rules, in document order
	itemsByID     map[string]*item
	clusters      map[string][]*item
	ruleNames     map[string][]*Rule // in lower case
	values        map[string]*Value  // by short and full id
	valueClusters map[string][]*Value
	plainText     map[string]string
	platforms     map[PlatformID]Platform
	documents     map[Href]*oval.Document
	ovalSources   map[Href]*span // the components that the documents were read from
	scripts       map[Href]*span
	tailorings    []*Tailoring         // those that the datastream holds
	frameworks    map[string]Framework // by the address that references to each give
	undefined     []PlatformID         // used, and defined nowhere
	remote        map[Href]string      // the addresses of checks that the datastream does not hold
}

// Rule is a rule as the benchmark states it, before any profile.
type Rule struct {
	ID       RuleID
	FullID   string
	Title    string
	Severity Severity
	Weight   float64
	STIGIDs  []string // such as RHEL-09-412035
	VulnIDs  []string // such as V-258068
	CCEs     []string
	Idents   []Ident

	GroupID    string // the short id of the enclosing group, if any
	GroupTitle string

	item    *item
	role    Role
	checks  []checkSource
	complex *complexSource
	source  *span // its prose and fixes are parsed only when they are asked for
	numbers func() map[Framework][]string
}

// Ident is a long-term identifier of a rule, such as a CCE or CCI.
type Ident struct {
	System string
	Text   string
}

// Reference points to the part of a standard that asks for a rule.
type Reference struct {
	Href string
	Text string
}

// ValueID is a value's short id, such as "var_accounts_tmout".
type ValueID string

// Value is a setting that a profile or a site may choose.
type Value struct {
	ID       ValueID
	FullID   string
	Title    string
	Type     ValueType
	Operator string
	Options  []Option // in document order

	lists []string // the selectors of its complex-values
}

// Option is one of a value's ready-made choices. The default has no selector.
type Option struct {
	Selector string
	Text     string
}

// Profile is a named choice of rules and values.
type Profile struct {
	ID     string // short, such as "stig"
	FullID string
	Title  string

	extends   string
	abstract  bool
	tailoring *Tailoring // nil for the benchmark's own
	source    *span      // its entries are parsed only when it is used
}

// Tailoring is an XCCDF tailoring file: profiles kept apart from the benchmark that they adjust.
type Tailoring struct {
	Name     string
	Profiles []*Profile

	links []string // what an embedded one may be called: "#" and its own id, or that of its component or reference
}

// Selection says what a site wants of a datastream.
type Selection struct {
	// Profile is a short or full id. "(all)" selects every rule, and "(default)" the benchmark's own choice.
	Profile string
	// Values maps short or full value ids to a text, or to one of the value's selectors.
	Values map[string]string
	// Only, Include and Exclude hold rule names as Datastream.Match takes them, and apply in that order.
	// Unless Only is nil, it keeps those of the profile's rules that match.
	Only, Include, Exclude []string
	// Tailoring is a file's. EmbeddedTailoring is "#" and the id of one that the datastream holds.
	Tailoring         *Tailoring
	EmbeddedTailoring string
	// IgnoreMissing lists the ids that a tailoring may name although the datastream lacks them.
	IgnoreMissing []string
	// AssumePlatform takes a rebuild or derivative for the system that the content was written for.
	AssumePlatform bool
	// FixesFrom lends its fixes, by STIG id, to the rules that have none.
	FixesFrom *Datastream
}

// Policy is a datastream as one Selection sees it. It is never changed, and is safe for concurrent use.
type Policy struct {
	Datastream     *Datastream
	Profile        *Profile
	AssumePlatform bool
	Rules          []*PolicyRule      // the selected ones, in document order
	Deferred       []RuleID           // the profile's rules that Selection.Only leaves out
	Values         map[ValueID]string // those that a selected rule's check or fix uses
	SiteValues     map[ValueID]string // those that the Selection sets, used or not

	byID    map[RuleID]*PolicyRule
	content *checkContent
	checks  func() *Checks
}

// PolicyRule is a selected rule, with the profile's refinements and values applied.
type PolicyRule struct {
	*Rule
	Severity Severity
	Role     Role
	// CheckSelector is the profile's choice among the rule's checks, if it makes one.
	CheckSelector string

	Fix        string   // bash, or empty
	NoFix      string   // why there is no Fix although the content has one
	FixFrom    []RuleID // the rules of Selection.FixesFrom that lent the Fix
	RebootHint bool     // the content's own flag, which is often wrong

	Values []ValueID // used by the check or the fix
	Check  RuleCheck
	// CheckDigest changes when anything that decides the verdict does: check, platforms, role or values.
	CheckDigest Digest
	// RunsCommand says that judging the rule runs a program of the content's, as its check or for a platform.
	RunsCommand bool

	settings *settings
}

// Rule returns a selected rule, or nil.
func (p *Policy) Rule(id RuleID) *PolicyRule { return p.byID[id] }

// Checks returns what a scanner needs. It is built once and shared: copy it before adding rules.
func (p *Policy) Checks() *Checks { return p.checks() }

// item is a group or rule, as far as selection and applicability go.
type item struct {
	id        string
	title     string
	parent    *item
	rule      *Rule // nil for a group
	selected  bool
	weight    float64
	platforms []PlatformID
	requires  [][]string
	conflicts []string
}
