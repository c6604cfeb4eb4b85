package e2e

import (
	"slices"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// hardenedByRule applies the whole profile, and lists the rules whose fixes ran.
func hardenedByRule(t testing.TB, h *lab.Host) (c *controller, planned *plan.Host, fixed []scap.RuleID) {
	c = referenceController(t, h, lab.Deploy)
	planned, _ = planOf(t, c, "--no-reboot")
	// Some rules cannot be met in a container.
	for _, event := range c.run(t, 3, "apply", "plan.json", "--format", "json").events(t).ofKind(state.Fixing) {
		if !slices.Contains(fixed, event.Rule) {
			fixed = append(fixed, event.Rule)
		}
	}
	return c, planned, fixed
}

// BenchmarkRollbackOfOneRule takes back every seventh rule of a whole apply, each by a command of its own.
func BenchmarkRollbackOfOneRule(b *testing.B) {
	c, _, fixed := hardenedByRule(b, lab.Container(b, lab.Options{}))
	var took []time.Duration
	for b.Loop() {
		for group := range slices.Chunk(fixed, 7) {
			start := time.Now()
			c.start(b, rollBackAtOnce("--rule", string(group[0]))...).status()
			took = append(took, time.Since(start))
		}
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds(), "median-s")
	b.ReportMetric(took[len(took)-1].Seconds(), "slowest-s")
}
