package executor_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/executor"
	"remedy/executor/drill/scripted"
	"remedy/planner/state"
	"remedy/providers/transport"
)

// withLoader lets a scripted host be planned a trial boot.
type withLoader struct{ executor.Agent }

func (w withLoader) Facts(ctx context.Context) (state.Facts, error) {
	facts, err := w.Agent.Facts(ctx)
	facts.Boot.Loader = "GRUB"
	return facts, err
}

func (withLoader) PrepareTrial(context.Context) error { return nil }
func (withLoader) StartTrial(context.Context) error   { return nil }

// The reset is of no use here, so that what follows it shows too.
func TestATrialThatHangsIsReset(t *testing.T) {
	for name, tc := range map[string]struct {
		// answersFor is how long after the order to reboot the machine refuses connections, before it falls silent.
		answersFor      time.Duration
		reset, restored bool
	}{
		"before its network is up": {reset: true, restored: true},
		"once its network is up":   {answersFor: 5 * time.Minute, reset: true},
		"never":                    {answersFor: 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, map[scap.RuleID]string{"h": onVM + "\nreset = \"reset\""}, vmFamily)
			s.follow(scripted.Script{Failing: failing("a")})
			s.tamper = func(inner executor.Agent) executor.Agent { return withLoader{inner} }
			s.at(state.Rebooting, func() {
				hang := s.Now().Add(tc.answersFor)
				s.refuse = func() error {
					if s.Now().Before(hang) {
						return fmt.Errorf("%w: %w", transport.ErrUnreachable, transport.ErrPortClosed)
					}
					s.follow(scripted.Script{Faults: causes(scripted.Down)})
					return transport.ErrUnreachable
				}
			})
			s.apply(s.plan())
			if reset := len(s.commands) == 1; reset != tc.reset {
				t.Errorf("the controller ran %q", s.commands)
			}
			s.wantRestored(tc.restored)
		})
	}
}
