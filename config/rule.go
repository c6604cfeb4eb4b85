package config

import (
	"time"

	"remedy/config/scap"
	"remedy/planner/sid"
)

// RuleSet is the part of a Host that alike hosts share, so the pointer is a good cache key.
type RuleSet struct {
	Rules    []*Rule   // in the datastream's order, then the site's own; After is respected
	Families []*Family // in the order of reconciliation; only those with a selected rule
	Updates  *Updates  // nil if the host has no updates block
	// Attests are those for DISA ids that name no selected rule. The others are on their Rule.
	Attests []*Attest

	byID   map[scap.RuleID]*Rule
	names  ruleNames
	checks func() *scap.Checks
	digest scap.Digest
}

// Rule returns the selected rule with that id, or nil.
func (s *RuleSet) Rule(id scap.RuleID) *Rule { return s.byID[id] }

// Checks is what the agent needs to scan Rules. It holds sensitive values in the clear.
func (s *RuleSet) Checks() *scap.Checks { return s.checks() }

// FixSource says where a rule's fix comes from.
type FixSource string

// The sources of a fix.
const (
	FixSite       FixSource = "site"
	FixDatastream FixSource = "datastream"
	FixNone       FixSource = "none"
)

// Rule is a selected rule with all that the configuration says about it.
type Rule struct {
	ID          scap.RuleID
	SID         sid.SID // a site's own rule only
	Title       string
	Description string // a site's own rule only; see Content
	Severity    scap.Severity
	STIGIDs     []string
	Profile     *Profile         // the host's, for a site's own rule too
	Content     *scap.PolicyRule // nil for a site's own rule
	Check       Text             // a site's own rule only
	CheckDigest scap.Digest
	// Updates says that the rule is remedy's own, for an updates block. It has no Content.
	Updates bool

	Fix       Text
	FixSource FixSource
	After     []scap.RuleID // selected rules only
	Timeout   time.Duration // zero unless set
	Accept    []sid.SID     // the rule block's; see also Family.Accept

	Waiver *Waiver // of the whole rule, expired or not
	// ItemWaivers are the waivers that have Items, expired or not. They leave the rest of the rule in force.
	ItemWaivers []*Waiver
	Attest      *Attest // expired or not
	Family      *Family
	Reboot      *RebootClass // nil unless the rule is on the curated list
}

// IsSites reports whether the site has written the rule.
func (r *Rule) IsSites() bool { return r.Content == nil && !r.Updates }

// Installs reports whether the rule stands for the updates of its Family. Its fix then differs from host to host.
func (r *Rule) Installs() bool { return r.Updates && r.ID != PatchesRule }

// Reaction is what a family does when it goes wrong.
type Reaction string

// The reactions.
const (
	Keep     Reaction = "keep"
	Rollback Reaction = "rollback"
	Stop     Reaction = "stop"
)

// Family is a group of rules that share a snapshot and a reboot.
type Family struct {
	Name  string
	Rules []scap.RuleID // selected rules only, in the order of RuleSet.Rules
	// Packages are the site's patterns for the updates that it takes, and Sources those of the built-in family of its name.
	Packages, Sources []string
	Wait              time.Duration
	Verify            Text
	OnStillFailing    Reaction // Keep or Rollback
	OnFailure         Reaction // Rollback or Stop
	Accept            []sid.SID
}

// Attest is a person's verdict on a rule.
type Attest struct {
	Name     string       // the block's label
	Status   scap.Verdict // Pass, Fail or NotApplicable
	Evidence string
	By       string
	Expires  Date
}

// RebootClass is a kind of rule that takes effect only at boot.
type RebootClass struct {
	Family      string // the suggested family's name
	Wait        time.Duration
	ChangesBoot bool // a bad fix can keep the host from booting
	Reason      string
}
