package managers

import "remedy/providers/system/packages"

// Unfinished lists the packages that a manager has left half installed. One that is still at work has left none yet.
func Unfinished() (ids []string) {
	for _, m := range All("/") {
		if found := m.Unfinished(); len(found) > 0 && !packages.Locked(m.Layout().Locks...) {
			ids = append(ids, found...)
		}
	}
	return ids
}
