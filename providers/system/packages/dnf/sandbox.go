package dnf

import (
	"slices"

	"remedy/providers/system/packages"
)

// Split implements packages.Manager. dnf runs once to download, and once to install from its cache. A plugin could
// do anything with a network, so the first run loads none.
func (Manager) Split(args []string, _ string) packages.Split {
	has := func(verbs ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(verbs, arg) })
	}
	online := append(slices.Clone(args), "--noplugins")
	switch {
	case has("makecache", "check-update", "check-upgrade"):
		return packages.Split{Online: online}
	case has("install", "reinstall", "upgrade", "update", "downgrade", "swap", "groupinstall",
		"in", "up", "localinstall", "distro-sync", "upgrade-minimal", "update-minimal", "groupupdate"):
		return packages.Split{
			Online: append(online, "--downloadonly", "--assumeyes"), Offline: append([]string{"--cacheonly"}, args...), Changes: true,
		}
	case has("remove", "erase", "rm", "autoremove", "groupremove"):
		return packages.Split{Offline: append([]string{"--disablerepo=*"}, args...), Changes: true}
	case has("provides", "list", "info", "repoquery"):
		return packages.Split{Online: online}
	default:
		return packages.Split{Offline: args}
	}
}
