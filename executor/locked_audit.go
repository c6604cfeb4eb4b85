package executor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

// reportLockedAudit says that a reboot is pending where fixes wrote audit rules that the kernel will not take.
// Checks read the files, so they pass all the same.
func (r *hostRun) reportLockedAudit(ctx context.Context) error {
	written, err := r.wroteSinceBoot(ctx, "/etc/audit/rules.d/")
	if !written || err != nil {
		return err
	}
	const isLocked = "auditctl -s | grep -x 'enabled 2'"
	locked := plan.Healthcheck{Name: "audit", Kind: plan.CommandCheck, Target: isLocked, Timeout: plan.Duration(loginTime)}
	switch err := r.agent.Health(ctx, locked); {
	case err == nil:
		r.raise(sid.RebootPending.Findingf("the kernel's audit rules are locked, so the new ones load only at the next boot"))
	case !errors.Is(err, agent.ErrUnhealthy):
		return err
	}
	return nil
}

// wroteSinceBoot reports whether fixes that ran in this boot, and were kept, changed a file below dir.
func (r *hostRun) wroteSinceBoot(ctx context.Context, dir string) (bool, error) {
	for _, record := range r.status.Records {
		if record.Kind != journal.Checkpointed || record.BootID != r.status.BootID || !slices.Contains(r.kept, record.Checkpoint) {
			continue
		}
		changes, err := r.agent.Changed(ctx, wire.Checkpoint{Run: r.run, Name: record.Checkpoint})
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(changes.List, func(c wire.Change) bool { return strings.HasPrefix(c.Name, dir) }) {
			return true, nil
		}
	}
	return false, nil
}
