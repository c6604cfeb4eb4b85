//go:build !linux

package boot

import (
	"context"
	"remedy/planner/state"
)

// Describe says that there is no trial boot.
func Describe(context.Context) state.Boot { return state.Boot{NoTrial: "it does not run Linux"} }
