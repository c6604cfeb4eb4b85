package apt

import (
	"regexp"
	"slices"
	"strings"

	"remedy/providers/system/packages"
)

// Split implements packages.Manager. apt fetches through methods, one program for each kind of URL. Only those
// need a network, so apt itself never has one.
func (Manager) Split(args []string, helperDir string) packages.Split {
	split := packages.Split{
		Offline: append([]string{"-o", "Dir::Bin::Methods=" + helperDir}, args...),
		Helpers: &packages.Helpers{Dir: "/usr/lib/apt/methods", NeedsNetwork: needsNetwork},
		Changes: verbOf(args) != "update",
	}
	switch verbOf(args) {
	case "install", "reinstall", "upgrade", "dist-upgrade", "full-upgrade", "remove", "purge", "autoremove", "autopurge", "satisfy",
		"build-dep":
		split.Simulation = &packages.Simulation{Args: append(slices.Clone(args), "--simulate"), Affected: affected}
	}
	return split
}

func needsNetwork(method string) bool {
	// A mirror method only picks a URL, and has apt fetch it.
	return !slices.Contains([]string{"file", "copy", "store", "rred", "cdrom", "gpgv", "sqv"}, method) && !strings.HasPrefix(method, "mirror")
}

func verbOf(args []string) string {
	takesValue := []string{"-o", "--option", "-c", "--config-file", "-t", "--target-release"}
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || !slices.Contains(takesValue, args[i-1])) {
			return arg
		}
	}
	return ""
}

var simulatedStep = regexp.MustCompile(`(?m)^(?:Inst|Remv|Purg) ([^\s:]+)`)

func affected(simulation string) (ids []string) {
	for _, step := range simulatedStep.FindAllStringSubmatch(simulation, -1) {
		ids = append(ids, step[1])
	}
	return ids
}
