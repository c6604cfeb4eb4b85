package scripted

import (
	"context"
	"slices"
	"testing"
	"time"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/providers/agent/keeper/keepertest"
)

type fixer struct{ *connection }

func (f fixer) Fix(_ context.Context, rule scap.RuleID) error {
	_, err := f.runStep(&plan.Step{Rule: rule}, false)
	return err
}

func TestKeepersContract(t *testing.T) {
	keepertest.Run(t, func(t *testing.T) keepertest.Host {
		world, host := NewWorld(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), nil), &config.Host{Name: "web"}
		return keepertest.Host{
			Connect: func() keepertest.Agent {
				agent, err := world.Connect(t.Context(), host)
				if err != nil {
					t.Fatal(err)
				}
				return fixer{agent.(*connection)}
			},
			InPlace: func() []scap.RuleID { return slices.Sorted(slices.Values(world.machine(host.Name).fixed)) },
			Wait: func(done func() bool) {
				if err := world.Sleep(t.Context(), time.Minute, nil); err != nil || !done() {
					t.Fatalf("not done after a minute: %v", err)
				}
			},
		}
	})
}
