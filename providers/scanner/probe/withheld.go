package probe

import (
	"io/fs"
	"path"

	"remedy/config/base/redact"
)

// Withheld reports whether text from a file must stay on the host. A link is judged by its own name
// and by where it leads.
func (h *Host) Withheld(name string) bool {
	withheld, err := Once(h, "withheld "+name, func() (bool, error) {
		resolved, err := h.Resolve(name)
		if err != nil {
			return true, err
		}
		mode, err := h.effectiveMode(resolved)
		return redact.Withheld(resolved, mode) || resolved != name && redact.Withheld(name, fs.ModePerm), err
	})
	return withheld || err != nil
}

// effectiveMode is a file's permissions, or none if others may not enter a directory above it.
func (h *Host) effectiveMode(name string) (fs.FileMode, error) {
	const othersMayEnter = 0o001
	for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
		if stat, err := h.Stat(dir); err != nil || stat.Mode&othersMayEnter == 0 {
			return 0, err
		}
	}
	stat, err := h.Stat(name)
	return fs.FileMode(stat.Mode).Perm(), err
}
