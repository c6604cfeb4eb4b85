package edit

import (
	"fmt"
	"strings"
)

// Update brings packages to exactly the pinned versions, and restarts the services that would go on running the old ones.
type Update struct {
	Pins []Pin `json:"pins"`
	// Kernel says that the pins bring a kernel or a boot loader. No sandbox can try those.
	Kernel bool `json:"kernel,omitempty"`
}

// Pin is one package's move from one version to another.
type Pin struct {
	Package string `json:"package"`
	Arch    string `json:"arch,omitempty"`
	// From is empty for a new package, which another needs. To is empty for one that goes, as the oldest of several kernels does.
	From string `json:"from"`
	To   string `json:"to"`
}

// Upgrades reports whether the pin is of a package that is there before and after.
func (p Pin) Upgrades() bool { return p.From != "" && p.To != "" }

func (p Pin) String() string {
	switch {
	case p.From == "":
		return fmt.Sprintf("install %s %s", p.Package, p.To)
	case p.To == "":
		return fmt.Sprintf("remove %s %s", p.Package, p.From)
	}
	return fmt.Sprintf("update %s %s to %s", p.Package, p.From, p.To)
}

func (u Update) String() string {
	var lines []string
	for _, pin := range u.Pins {
		lines = append(lines, pin.String())
	}
	return strings.Join(append(lines, "restart the services that still run the old code"), "\n")
}
