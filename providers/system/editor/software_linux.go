package editor

import (
	"context"
	"errors"

	"remedy/planner/edit"
	"remedy/providers/system/tool"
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

func (e *Editor) remove(ctx context.Context, r edit.Removal) (err error) {
	remove := []string{"dnf", "remove", "-y", "--noautoremove"}
	if tool.Find("apt-get") != "" {
		remove = []string{"apt-get", "remove", "-y"}
	}
	// One at a time, since a name that no repository knows fails the whole command.
	for _, name := range r.Packages {
		if !e.spares(name) {
			err = errors.Join(err, e.Run(ctx, append(remove, name)...))
		}
	}
	return err
}
