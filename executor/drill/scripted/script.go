// Package scripted is a world of imaginary hosts, for running the real planner and executor with no
// network, no root and no waiting. A [Script] says how a host behaves, in terms of what can be seen
// from outside. Nothing here knows a SID. Start at [NewWorld].
package scripted

import (
	"fmt"
	"slices"

	"remedy/config"
	"remedy/config/scap"
)

// Script is the behaviour of one host. Its rules pass, and its fixes work, unless it says otherwise.
type Script struct {
	Name    string        `hcl:"name,label"`
	Failing []scap.RuleID `hcl:"failing,optional"`
	// Verdicts are any other results of the scanner, and Oscap those of the host's OpenSCAP.
	Verdicts map[string]scap.Verdict `hcl:"verdicts,optional"`
	Oscap    map[string]scap.Verdict `hcl:"oscap,optional"`
	Faults   []Fault                 `hcl:"faults,optional"`
	Fixes    []Fix                   `hcl:"fix,block"`
	Offers   []Offer                 `hcl:"update,block"`
}

// Fix is what running one rule's fix does.
type Fix struct {
	Rule string `hcl:"rule,label"`
	// Useless leaves the rule failing. Hangs does too, and runs into the time limit.
	Useless bool          `hcl:"useless,optional"`
	Hangs   bool          `hcl:"hangs,optional"`
	Exit    int           `hcl:"exit,optional"`
	Breaks  []scap.RuleID `hcl:"breaks,optional"`
	// NeedsBoot makes the rule pass only from the next boot on.
	NeedsBoot bool `hcl:"needs_boot,optional"`
	// Causes last until the fix is undone. CausesAtBoot last for each boot that begins with the fix.
	Causes       []Fault `hcl:"causes,optional"`
	CausesAtBoot []Fault `hcl:"causes_at_boot,optional"`
	// CausesWhenUndone are for a host that has come to depend on the fix, and last while it is not in place.
	CausesWhenUndone []Fault `hcl:"causes_when_undone,optional"`
}

// Fault is something that is wrong with a host or its surroundings.
type Fault string

// The faults.
const (
	Down           Fault = "down"          // nothing runs, not even the watchdog
	DropsPackets   Fault = "drops_packets" // open connections die too
	StrangeKey     Fault = "strange_key"
	NewKey         Fault = "new_key"
	RejectsKey     Fault = "rejects_key"
	NoSudo         Fault = "no_sudo"
	AgentCrashes   Fault = "agent_crashes"
	OtherOS        Fault = "other_os"
	InUse          Fault = "in_use" // by another controller
	ServiceDown    Fault = "service_down"
	BadSSHDConfig  Fault = "bad_sshd_config"
	EditedSince    Fault = "edited_since" // someone has changed a file that a fix wrote
	CreateFails    Fault = "snapshot_create_fails"
	RestoreFails   Fault = "snapshot_restore_fails"
	DeleteFails    Fault = "snapshot_delete_fails"
	CommandsFail   Fault = "controller_commands_fail"
	RepositoryDown Fault = "repository_down"
	BootsOldKernel Fault = "boots_old_kernel"
)

func faults() []Fault {
	return []Fault{
		Down, DropsPackets, StrangeKey, NewKey, RejectsKey, NoSudo, AgentCrashes, OtherOS, InUse, ServiceDown,
		BadSSHDConfig, EditedSince, CreateFails, RestoreFails, DeleteFails, CommandsFail, RepositoryDown, BootsOldKernel,
	}
}

// check refuses a script that names what the configuration lacks, since it would then do nothing.
func (s Script) check(cfg *config.Config) error {
	host := cfg.Host(s.Name)
	if host == nil {
		return fmt.Errorf("the configuration has no host %q", s.Name)
	}
	rules, named := slices.Clone(s.Failing), slices.Clone(s.Faults)
	for _, verdicts := range []map[string]scap.Verdict{s.Verdicts, s.Oscap} {
		for rule, verdict := range verdicts {
			rules = append(rules, scap.RuleID(rule))
			if !verdict.Valid() {
				return fmt.Errorf("host %q: %q is not an XCCDF result", s.Name, verdict)
			}
		}
	}
	for _, fix := range s.Fixes {
		rules, named = append(append(rules, scap.RuleID(fix.Rule)), fix.Breaks...), slices.Concat(named, fix.Causes, fix.CausesAtBoot, fix.CausesWhenUndone)
	}
	for _, offer := range s.Offers {
		rules = append(rules, offer.rule())
	}
	for _, rule := range rules {
		if host.Rule(rule) == nil {
			return fmt.Errorf("host %q has no rule %q", s.Name, rule)
		}
	}
	for _, fault := range named {
		if !slices.Contains(faults(), fault) {
			return fmt.Errorf("host %q: there is no fault %q.%s", s.Name, fault, config.DidYouMean(fault, faults()))
		}
	}
	return nil
}
