package rehearse

import (
	"context"
	"slices"

	"remedy/config/base/redact"
	"remedy/config/base/subtree"
	"remedy/planner/state"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/system/uses"
)

const opRollback rpc.Op[rollbackJob, []state.Harm] = "rehearse.rollback"

type rollbackJob struct {
	Job  job
	Undo []wire.Selection
	// Started lists the units that the undone fixes had started.
	Started []string
}

// Rollback takes the selections back in a sandbox, and finds whom that would hurt. preview is what the undo says that
// it would do. A rollback may be urgent, so a rehearsal that fails is no error.
func Rollback(ctx context.Context, req Request, selections []wire.Selection, preview wire.Report, secrets []string) state.UndoRehearsal {
	if preview.Undone.More == 0 && !slices.ContainsFunc(preview.Undone.List, mayCostAUse) {
		return state.UndoRehearsal{}
	}
	j := rollbackJob{job{Request: req, Secrets: secrets}, selections, preview.StartedUnits()}
	harms, err := inSandbox(ctx, &j.Job, func(box *sandbox.Sandbox) ([]state.Harm, error) { return opRollback.Call(ctx, box.RPC, j) })
	if err != nil {
		return state.UndoRehearsal{Unavailable: redact.From(ctx).String(err.Error())}
	}
	return state.UndoRehearsal{Harms: harms}
}

// mayCostAUse is false for the settings whose undo no probe of a sandbox could tell from harmless.
func mayCostAUse(c wire.Change) bool {
	if c.Subject == wire.File {
		return !subtree.Within(c.Name, "/etc/audit", "/etc/sysctl.d", "/etc/modprobe.d")
	}
	return c.Subject != wire.AuditRules && c.Subject != wire.Sysctl
}

// RollbackHandler is the part of Rollback that runs in the sandbox.
func RollbackHandler(box *sandbox.Box) rpc.Handler {
	return opRollback.Handle(func(ctx context.Context, j rollbackJob) ([]state.Harm, error) {
		r := &rehearsal{job: j.Job, redactor: redact.From(ctx)}
		r.redactor.SetSecrets(j.Job.Secrets)
		store := undo.New("/")
		for _, selection := range j.Undo {
			if err := store.Rehearse(ctx, selection); err != nil {
				return nil, err
			}
		}
		problems, err := problemsSince(ctx, box, j.Job)
		var lost []uses.Result
		for _, p := range problems {
			if p.lost != nil {
				lost = append(lost, *p.lost)
			}
		}
		return r.harmsOf(slices.DeleteFunc(problems, func(p problem) bool {
			return !p.Holds(nil) || p.lost != nil && j.Job.Uses.GoesWithRollback(*p.lost, lost, j.Started)
		})), err
	})
}

// problemsSince inspects what has happened in the sandbox so far. Knowing the changes first, it need only try the
// probes that they concern, before and after.
func problemsSince(ctx context.Context, box *sandbox.Box, j job) ([]problem, error) {
	changes, err := box.Changes()
	if err == nil {
		err = box.Revert(changes)
	}
	if err != nil {
		return nil, err
	}
	ofHost := changes
	ofHost.Files = slices.DeleteFunc(slices.Clone(changes.Files), func(c sandbox.Change) bool { return subtree.Within(c.Path, journal.HostDir) })
	in, err := newInspector(ctx, box, j, func(p probe) bool { return p.concerns(ofHost) })
	if err == nil {
		err = box.Revert(changes.Inverse())
	}
	if err != nil {
		return nil, err
	}
	seen, err := in.inspect(ctx, ofHost)
	return seen.caused, err
}
