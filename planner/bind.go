package planner

import (
	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
)

// Bound is what a host's plan runs, with sensitive variables in the clear. It must not be stored.
type Bound struct {
	Steps map[scap.RuleID]plan.Step
	// Verify has the command of each family that has one.
	Verify map[string]string
}

// Bind ties a host's plan to its configuration, once, before a run. It refuses a plan that was made from another, so
// the healthchecks and commands of the configuration are then known to be those that the plan shows.
func (p *Planner) Bind(planned *plan.Host, host *config.Host) (Bound, error) {
	if planned.Basis.Config != host.Digest {
		return Bound{}, stale("the host's configuration or content has changed since the plan was made")
	}
	if err := p.checkSecrets(planned, host); err != nil {
		return Bound{}, err
	}
	bound := Bound{Steps: map[scap.RuleID]plan.Step{}, Verify: map[string]string{}}
	for _, c := range planned.Changes {
		if c.Runs() {
			bound.Steps[c.Rule] = p.Reveal(host, c.Step)
		}
	}
	for _, family := range host.Families {
		if !family.Verify.Empty() {
			bound.Verify[family.Name] = family.Verify.Reveal()
		}
	}
	return bound, nil
}
