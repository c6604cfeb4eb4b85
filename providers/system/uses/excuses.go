package uses

import (
	"slices"

	"remedy/planner/sid"
)

// LeftToTheReboot is true, before a reboot, of all but a service that has gone already. The reboot judges the rest.
func (r Result) LeftToTheReboot() bool { return !r.MayReturn && r.Loses != ItsSoftware }

// GoesWithRollback reports whether one of the losses goes with the run that brought it. All do but the logins and sudo
// of the accounts that stay, and the services that listen and are not among those that the run started.
func (s *Survey) GoesWithRollback(r Result, losses []Result, started []string) bool {
	if r.SID == sid.AccountLost {
		logsIn := slices.ContainsFunc(s.Accounts, func(a Account) bool { return a.Name == r.Name && a.LogsIn })
		removed := slices.ContainsFunc(losses, func(other Result) bool { return other.Name == r.Name && other.Loses == ItsAccount })
		return !logsIn || removed
	}
	listens := slices.ContainsFunc(s.Services, func(v Service) bool { return v.Unit == r.Name && len(v.Ports) > 0 })
	return r.LeftToTheReboot() || !listens || slices.Contains(started, r.Name)
}
