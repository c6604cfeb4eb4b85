//go:build !linux

package boot

import "remedy/planner/state"

// Describe says that there is no trial boot.
func Describe() state.Boot { return state.Boot{NoTrial: "it does not run Linux"} }
