package scripted

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/scanner"
)

// connection implements executor.Agent.
type connection struct {
	*machine
	host *config.Host
	done chan struct{}
	// run is set once the connection holds the lease.
	run     journal.RunID
	stopped bool
}

// do runs f under the world's lock, unless the connection is over.
func (c *connection) do(f func() error) error {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	c.tick()
	if !slices.Contains(c.connections, c) {
		return agent.ErrLost
	}
	return f()
}

func (c *connection) Done() <-chan struct{} { return c.done }

func (c *connection) Close() error {
	_ = c.do(func() error { // fails if it is closed already
		c.close()
		return nil
	})
	return nil
}

func (c *connection) close() {
	close(c.done)
	c.connections = slices.DeleteFunc(c.connections, func(other *connection) bool { return other == c })
	if len(c.connections) == 0 {
		c.startCounting()
	}
}

func (c *connection) Facts(context.Context) (facts state.Facts, err error) {
	err = c.do(func() error {
		facts = state.Facts{MachineID: scap.DigestOf(c.name), BootID: state.BootID(c.bootID()), Hostname: c.name, OS: "a scripted system"}
		return nil
	})
	return facts, err
}

func (c *connection) Scan(_ context.Context, request scanner.Request) (scan state.Scan, err error) {
	err = c.do(func() error {
		scan.WrongPlatform = c.has(OtherOS)
		for _, check := range c.host.Checks().Rules {
			if request.Rules != nil && !slices.Contains(request.Rules, check.ID) {
				continue
			}
			result := state.Result{Rule: check.ID, Result: cmp.Or(c.verdicts[check.ID], scap.Pass)}
			if none := check.Check.None; none != nil {
				result.Result, result.Reason = none.Verdict, none.Reason
			}
			if check.Pinned {
				result.Result = c.pinnedVerdict(check.ID, request.Pins)
			}
			result.Unbooted = c.host.Root != "" && result.Result != scap.Pass && c.fixes[check.ID].NeedsBoot
			scan.Results = append(scan.Results, &result)
		}
		return nil
	})
	return scan, err
}

func (c *connection) ScanWithOscap(ctx context.Context, rules []scap.RuleID) (state.Scan, error) {
	scan, err := c.Scan(ctx, scanner.Request{Rules: rules})
	for i, result := range scan.Results {
		if !slices.Contains(c.fixed, result.Rule) {
			scan.Results[i].Result = cmp.Or(c.oscap[result.Rule], result.Result)
		}
	}
	return scan, err
}

// HashFiles gives the recorded digests: those from after the rehearsal, once any fix has run.
func (c *connection) HashFiles(context.Context, []string) (digests map[string]scap.Digest, err error) {
	err = c.do(func() error {
		if c.rehearsal != nil && len(c.fixed) == 0 {
			digests = c.rehearsal.Before.Map()
		} else if c.rehearsal != nil {
			digests = c.rehearsal.After.Map()
		}
		return nil
	})
	return digests, err
}

func (c *connection) Health(context.Context, plan.Healthcheck) error {
	return c.do(func() error {
		if c.has(ServiceDown) {
			return fmt.Errorf("%w: exit status 1", agent.ErrUnhealthy)
		}
		return nil
	})
}

// Rehearse never makes one up: what a fix would do to a host can be learnt only from a real one.
func (c *connection) Rehearse(context.Context, agent.RehearseRequest, func(scap.RuleID)) (rehearsal state.Rehearsal, err error) {
	err = c.do(func() error {
		rehearsal = *cmp.Or(c.rehearsal, &state.Rehearsal{Unavailable: "a scripted host has no sandbox, and none was recorded"})
		return nil
	})
	return rehearsal, err
}

// RehearseUndo has no recordings to go by.
func (c *connection) RehearseUndo(context.Context, agent.RehearseRequest, []wire.Selection, wire.Report) (state.UndoRehearsal, error) {
	return state.UndoRehearsal{Unavailable: "a scripted host has no sandbox"}, nil
}

var errNoLoader = errors.New("a scripted host has no boot loader")

// PrepareTrial and StartTrial are never planned, since the host's facts name no loader.
func (c *connection) PrepareTrial(context.Context) error { return errNoLoader }
func (c *connection) StartTrial(context.Context) error   { return errNoLoader }

// Converge uses the agent's own scheduler.
func (c *connection) Converge(ctx context.Context, work agent.Work, progress func(scap.RuleID)) (converge.Result, error) {
	start := c.world.Now()
	return converge.Run(ctx, converge.Host{
		Check: func(ctx context.Context, rules []scap.RuleID) ([]*state.Result, error) {
			scan, err := c.Scan(ctx, scanner.Request{Rules: rules, Pins: plan.PinsOf(work.Steps)})
			return scan.Results, err
		},
		Run: func(_ context.Context, step *plan.Step) (converge.Execution, error) {
			return c.runStep(step, work.Unbooted)
		}, Overruled: work.Overruled,
	}, work.Steps, converge.Hooks{
		Skip: func(step *plan.Step) (skip bool) {
			_ = c.do(func() error { // the next check reports a lost connection
				skip = c.stopped || work.Budget != 0 && c.world.now.Sub(start)+step.Timeout.Std() > work.Budget
				return nil
			})
			return skip
		},
		Before: func(_ context.Context, step *plan.Step) error {
			progress(step.Rule)
			return nil
		},
	})
}

func (c *connection) runStep(step *plan.Step, unbooted bool) (execution converge.Execution, err error) {
	within := c.holding
	if unbooted {
		within = c.do
	}
	err = within(func() error {
		fix := c.fixes[step.Rule]
		execution = (converge.Execution{ExitCode: fix.Exit, TimedOut: fix.Hangs})
		if fix.Hangs {
			c.world.now = c.world.now.Add(step.Timeout.Std())
		}
		if unbooted {
			c.takeEffect(step.Rule)
			return nil
		}
		return c.runFix(step.Rule)
	})
	return execution, err
}

// Forget has no files to remove.
func (c *connection) Forget(context.Context) error { return c.do(func() error { return nil }) }

func (c *connection) StopFixes(context.Context) error {
	return c.do(func() error {
		c.stopped = true
		return nil
	})
}

func (c *connection) Settle(_ context.Context, request wire.Settling) (settled wire.Settled, err error) {
	err = c.holding(func() error {
		c.startCounting()
		if c.has(BadSSHDConfig) {
			settled.Problems = request.Unaccepted([]wire.Problem{{Name: "sshd", Hazard: sid.SSHDInvalid, Output: "Bad configuration option"}})
		}
		return nil
	})
	return settled, err
}

func (c *connection) Reboot(context.Context) error {
	return c.do(func() error {
		c.takeDown("rebooted", c.world.now)
		c.reboot()
		return nil
	})
}

func (c *connection) CatchUpClock(context.Context, time.Time) error {
	return c.do(func() error { return nil })
}
