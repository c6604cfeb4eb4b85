package executor

import (
	"context"
	"slices"

	"remedy/config"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// Journal is what is known of a host's runs.
type Journal struct {
	Host planner.Target
	wire.Status
	// Problem is why the host could not be asked. The records are then the controller's copy.
	Problem *sid.Finding
}

// Runs lists the host's runs. Of a target that is narrowed to some rules, it lists those that touched any of them.
func (j Journal) Runs() journal.History {
	rules := j.Host.RuleIDs()
	return slices.DeleteFunc(j.History(), func(run journal.Run) bool { return j.Host.Narrowed() && !run.Touched(rules) })
}

// Journals reads the hosts' journals, and changes nothing. The result is in their order.
func (e *Executor) Journals(ctx context.Context, hosts []planner.Target) []Journal {
	journals := make([]Journal, len(hosts))
	forEach(hosts, func(i int, host planner.Target) {
		j := Journal{Host: host}
		err := e.visitRunning(ctx, host.Host, func(ctx context.Context, agent Agent) (err error) {
			j.Status, err = agent.Runs(ctx)
			return err
		})
		if err != nil {
			j.Problem = new(findingOf(err))
			j.Records, _ = journal.ControllerLog(e.JournalDir, host.Name).Records() // the host's problem is the news
		}
		journals[i] = j
	})
	return journals
}

// visitRunning is visit for what an offline root lacks: the journal, the lease and the before-images.
func (e *Executor) visitRunning(ctx context.Context, host *config.Host, f func(context.Context, Agent) error) error {
	if err := changeable(host); err != nil {
		return err
	}
	return e.visit(ctx, host, f)
}

func changeable(host *config.Host) error {
	if host.Root != "" {
		return sid.HostReadOnly.Findingf("%s is an offline root, which keeps no journal", host.Root)
	}
	return nil
}

// Unlock breaks the hosts' leases. One whose holder is still connected is broken only with force.
// Each journal is from before, and has no Problem if its host is now free.
func (e *Executor) Unlock(ctx context.Context, hosts []planner.Target, force bool) []Journal {
	journals := make([]Journal, len(hosts))
	forEach(hosts, func(i int, host planner.Target) {
		j := Journal{Host: host}
		err := e.visitRunning(ctx, host.Host, func(ctx context.Context, agent Agent) (err error) {
			j.Status, err = agent.Runs(ctx)
			if err != nil || j.Lease == nil {
				return err
			}
			if j.Connected && !force {
				return sid.HostLocked.Findingf("it is locked by %s, which is still connected", j.Lease).
					WithWayOut("Wait for it, or end it with remedy unlock --force.")
			}
			j.Status, err = agent.Unlock(ctx, e.Holder)
			return err
		})
		if err != nil {
			j.Problem = new(findingOf(err))
		}
		journals[i] = j
	})
	return journals
}
