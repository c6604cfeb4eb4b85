//go:build !linux

package keeper

import (
	"context"
	"errors"
)

// Helper has no work on a system that remedy does not change.
func Helper(context.Context, string) error { return errors.ErrUnsupported }
