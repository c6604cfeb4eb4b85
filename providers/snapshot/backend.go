package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"remedy/config/base/debuglog"
)

// DefaultTimeout bounds one operation. Saving a large machine's memory takes minutes.
const DefaultTimeout = 15 * time.Minute

// Backend is the four operations as a hypervisor offers them: List returns
// everyone's snapshots, and nothing need be safe to repeat.
type Backend Provider

// Over makes a [Provider] of a backend. A zero timeout means [DefaultTimeout].
func Over(backend Backend, timeout time.Duration) Provider {
	return careful{backend, cmp.Or(timeout, DefaultTimeout)}
}

// careful looks before it acts. Where the backend cannot list, it acts anyway.
type careful struct {
	backend Backend
	timeout time.Duration
}

func (c careful) Create(ctx context.Context, name Name) (Handle, error) {
	var handle Handle
	err := c.do(ctx, "creating "+string(name), func(ctx context.Context) (err error) {
		handle, err = c.find(ctx, Handle{Name: name})
		if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrCannotList) {
			return err
		}
		handle, err = c.backend.Create(ctx, name)
		if err != nil {
			return err
		}
		// Fixes come next, so a snapshot that only seems to exist must fail now.
		switch handle, err = c.find(ctx, handle); {
		case errors.Is(err, ErrNotFound):
			return errors.New("that reported success, but the snapshot is not listed")
		case errors.Is(err, ErrCannotList):
			return nil
		}
		return err
	})
	return handle, err
}

func (c careful) Restore(ctx context.Context, handle Handle) error {
	return c.do(ctx, "restoring "+string(handle.Name), func(ctx context.Context) error {
		found, err := c.find(ctx, handle)
		if err != nil && !errors.Is(err, ErrCannotList) {
			return err
		}
		return c.backend.Restore(ctx, found)
	})
}

func (c careful) Delete(ctx context.Context, handle Handle) error {
	return c.do(ctx, "deleting "+string(handle.Name), func(ctx context.Context) error {
		found, err := c.find(ctx, handle)
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil && !errors.Is(err, ErrCannotList) {
			return err
		}
		return c.backend.Delete(ctx, found)
	})
}

func (c careful) List(ctx context.Context) ([]Handle, error) {
	var handles []Handle
	err := c.do(ctx, "listing snapshots", func(ctx context.Context) (err error) {
		handles, err = c.backend.List(ctx)
		return err
	})
	handles = slices.DeleteFunc(handles, func(h Handle) bool { return h.Name.Run() == "" })
	slices.SortStableFunc(handles, func(a, b Handle) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(handles, func(a, b Handle) bool { return a.Name == b.Name }), err
}

// find completes a handle from the backend's list. On an error it returns the
// handle as it was.
func (c careful) find(ctx context.Context, handle Handle) (Handle, error) {
	if err := handle.Name.check(); err != nil {
		return handle, err
	}
	listed, err := c.backend.List(ctx)
	if err != nil {
		return handle, err
	}
	i := slices.IndexFunc(listed, func(h Handle) bool { return h.Name == handle.Name })
	if i < 0 {
		return handle, ErrNotFound
	}
	listed[i].ID = cmp.Or(handle.ID, listed[i].ID)
	return listed[i], nil
}

func (c careful) do(ctx context.Context, what string, operation func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	start := time.Now()
	err := operation(limited)
	slog.DebugContext(ctx, "snapshot", "doing", what, debuglog.Took(start), "error", err)
	switch {
	case err == nil:
		return nil
	case limited.Err() != nil && ctx.Err() == nil:
		return fmt.Errorf("%s: not done within %s (the snapshot block's timeout): %w", what, c.timeout, err)
	default:
		return fmt.Errorf("%s: %w", what, err)
	}
}

// Checker is a Provider or Backend that can tell beforehand that a snapshot would be refused.
type Checker interface {
	Check(ctx context.Context) error
}

// Check finds out, as far as it can without taking a snapshot, whether a provider works.
func Check(ctx context.Context, p Provider) error {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := p.List(ctx); err != nil && !errors.Is(err, ErrCannotList) {
		return err
	}
	if c, wraps := p.(careful); wraps {
		p = c.backend
	}
	if checker, can := p.(Checker); can {
		return checker.Check(ctx)
	}
	return nil
}
