package editor

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"

	"remedy/planner/edit"
	"remedy/providers/system/updates"
)

// Apply carries out the edits in order, and stops at the first that fails. A second call changes nothing.
func (e *Editor) Apply(ctx context.Context, edits []edit.Edit) error {
	for _, one := range edits {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := e.apply(ctx, one.Change()); err != nil {
			return err
		}
	}
	return nil
}

// Texts yields what edits write besides their own keys and values. None of it comes from a host.
func Texts() iter.Seq[string] {
	texts := []string{timeoutScript, "tmpfs proc defaults mode=1777 0 0", "-c", "auth required", "root", "[Time] NTP= server iburst"}
	names, _ := fs.Glob(profiles, "pam/*") // the pattern is well formed
	for _, name := range names {
		text, _ := profiles.ReadFile(name) // it was just listed
		texts = append(texts, string(text))
	}
	return slices.Values(texts)
}

func (e *Editor) apply(ctx context.Context, change edit.Change) error {
	switch change := change.(type) {
	case edit.Setting:
		return applySetting(change)
	case edit.Sysctl:
		return e.sysctl(ctx, change)
	case edit.KernelArgument:
		return e.kernelArgument(ctx, change)
	case edit.Module:
		return disableModule(change)
	case edit.Mount:
		return e.mount(ctx, change)
	case edit.Audit:
		return addAuditRule(change)
	case edit.Unit:
		return e.unit(ctx, change)
	case edit.Installation:
		return e.install(ctx, change.Packages...)
	case edit.Update:
		return updates.Install(ctx, change.Pins, e.Run)
	case edit.Removal:
		return e.remove(ctx, change)
	case edit.Access:
		return e.access(ctx, change)
	case edit.Accounts:
		return e.accounts(ctx, change)
	case edit.Homes:
		return e.homes(ctx, change)
	case edit.Sudoers:
		return e.sudoers(change)
	case edit.PAM:
		return e.pam(ctx, change)
	case edit.Umask:
		return applyUmask(change)
	case edit.Timeout:
		return applyTimeout(change)
	case edit.File:
		return applyFile(change)
	default:
		return errors.New("the edit is of a kind that this release of remedy does not know")
	}
}
