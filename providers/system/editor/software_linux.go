package editor

import (
	"context"
	"errors"

	"remedy/planner/edit"
	"remedy/providers/system/packages/managers"
)

func (e *Editor) unit(ctx context.Context, u edit.Unit) error {
	if u.State == edit.Masked && e.Run(ctx, "systemctl", "--quiet", "--no-legend", "list-unit-files", u.Name) != nil {
		return nil
	}
	verbs := map[edit.UnitState][]string{
		edit.Running: {"unmask", "enable", "start"}, edit.Masked: {"stop", "disable", "mask"}, edit.Default: {"set-default"},
	}
	for _, verb := range verbs[u.State] {
		if err := e.Run(ctx, "systemctl", "--quiet", verb, u.Name); err != nil {
			return err
		}
	}
	return nil
}

func (e *Editor) install(ctx context.Context, names ...string) error {
	manager, err := managers.Own()
	if err != nil {
		return err
	}
	if err := passOnTimeServers(names); err != nil {
		return err
	}
	install := append(manager.Layout().Install, names...)
	if e.Run(ctx, install...) == nil {
		return nil
	}
	// A fresh cloud image has no package lists, or has some that name versions which are gone.
	_ = e.Run(ctx, manager.Layout().Refresh...) // one repository that is down need not matter
	return e.Run(ctx, install...)
}

func (e *Editor) remove(ctx context.Context, r edit.Removal) error {
	manager, err := managers.Own()
	if err != nil {
		return err
	}
	// One at a time, since a name that no repository knows fails the whole command.
	for _, name := range r.Packages {
		if !e.spares(name) {
			err = errors.Join(err, e.Run(ctx, append(manager.Layout().Remove, name)...))
		}
	}
	return err
}
