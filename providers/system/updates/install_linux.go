package updates

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remedy/planner/edit"
	"remedy/providers/system/oldcode"
	"remedy/providers/system/packages"
	"remedy/providers/system/tool"
)

// Runner runs a program of the host to its end, and fails unless it succeeds.
type Runner func(ctx context.Context, args ...string) error

// Fetch renews the host's own package lists, and downloads the pins. It changes no package.
func Fetch(ctx context.Context, pins []edit.Pin) error {
	run := func(ctx context.Context, args ...string) error {
		_, err := tool.Command{Args: args, Timeout: packages.NetworkTime}.Run(ctx)
		return err
	}
	s, err := openSystem(ctx)
	if err != nil || len(s.due(pins)) == 0 {
		return err
	}
	// Lists that are old may name versions that the repository has dropped. One that is down matters only if it is needed.
	_ = run(ctx, s.Layout().Refresh...)
	catalogue := s.Catalogue(ctx, "")
	if err := s.check(ctx, catalogue, pins); err != nil {
		return err
	}
	return run(ctx, catalogue.Command(packages.Download, upgradesIn(s.due(pins)))...)
}

// check fails unless the manager would install just the pins that are due.
func (s system) check(ctx context.Context, catalogue packages.Catalogue, pins []edit.Pin) error {
	due := s.due(pins)
	for _, pin := range due {
		if now := s.newest(pin).Version; now != pin.From {
			return fmt.Errorf("%w: %s is now at %q, and was at %q", ErrNotAsPlanned, pin.Package, now, pin.From)
		}
	}
	all, err := s.resolve(ctx, catalogue, due)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotAsPlanned, err)
	}
	for _, pin := range all {
		if !slices.Contains(pins, pin) {
			return fmt.Errorf("%w: the package manager would also %s", ErrNotAsPlanned, pin)
		}
	}
	for _, pin := range due {
		if !slices.Contains(all, pin) {
			return fmt.Errorf("%w: the package manager would not %s", ErrNotAsPlanned, pin)
		}
	}
	return nil
}

// Install installs exactly the pins, and then restarts the services that still run what those replaced.
func Install(ctx context.Context, pins []edit.Pin, run Runner) error {
	s, err := openSystem(ctx)
	due := s.due(pins)
	if err != nil || len(due) == 0 {
		return err
	}
	catalogue := s.Catalogue(ctx, "")
	// No Fetch comes before a rehearsal, or before the build of an image.
	if s.check(ctx, catalogue, pins) != nil {
		stale := run(ctx, s.Layout().Refresh...)
		if err := s.check(ctx, catalogue, pins); err != nil {
			return errors.Join(err, stale)
		}
	}
	files := s.filesOf(ctx, due)
	before := oldcode.Holders(files)
	if err := run(ctx, catalogue.Command(packages.Upgrade, upgradesIn(due))...); err != nil {
		return err
	}
	return oldcode.Plan(ctx, oldcode.Stale(files, before)).Restart(ctx, run)
}
