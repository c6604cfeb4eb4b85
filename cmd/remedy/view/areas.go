package view

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"remedy/config/base/phrase"
	"remedy/planner/platform"
	"remedy/planner/state"
)

// area is a part of the system under which an overview lists changes.
type area struct {
	title string
	// prefixes are the starts of the paths that belong to it.
	prefixes []string
	// vital areas decide who gets in and what they may do, so every changed line is shown.
	vital bool
}

const (
	accountsTitle = "Accounts"
	firewallTitle = "Firewall"
	mountsTitle   = "Mounts"
	kernelTitle   = "Kernel"
	auditTitle    = "Audit"
	otherTitle    = "Other files"
)

// areas are in the order of their risk. A path belongs to the first that has it.
func areas() []area {
	return []area{
		{accountsTitle, []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/login.defs", "/etc/default/useradd",
			"/etc/cron.allow", "/etc/cron.deny", "/etc/at.allow", "/etc/at.deny", "/etc/nsswitch.conf", "/etc/shells"}, true},
		{"PAM", []string{"/etc/pam.", "/etc/security/", "/etc/authselect/", "/etc/sssd/"}, true},
		{"sudo", []string{"/etc/sudo", "/usr/bin/sudo"}, true},
		{"SSH", []string{"/etc/ssh/", "/etc/default/ssh", "/etc/sysconfig/sshd", "/etc/crypto-policies/config"}, true},
		{firewallTitle, []string{"/etc/ufw/", "/etc/default/ufw", "/etc/nftables", "/etc/firewalld/", "/etc/iptables/",
			"/etc/sysconfig/nftables", "/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"}, false},
		{"Boot", []string{"/boot/", "/etc/grub.d/", "/etc/default/grub", "/etc/kernel/", "/etc/selinux/config", "/etc/dracut", "/etc/crypttab"}, false},
		{mountsTitle, []string{"/etc/fstab"}, false},
		{kernelTitle, []string{"/etc/sysctl.", "/usr/lib/sysctl.d/", "/etc/modprobe.d/"}, false},
		{auditTitle, []string{"/etc/audit/"}, false},
		{otherTitle, []string{""}, false},
	}
}

func areaOf(name string) area {
	all := areas()
	if strings.Contains(name, "/.ssh/") {
		name = "/etc/ssh/"
	}
	return all[slices.IndexFunc(all, func(a area) bool {
		return slices.ContainsFunc(a.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})]
}

// survey is the impact of a host's fixes, sorted for an overview.
type survey struct {
	impact
	byArea  map[string][]netFile
	deleted []string
	// enabled has the units that get a link in a target.
	enabled []string
	// access has the paths of which only the mode or owner changes, by that change.
	access grouping[string]
	// folded counts backup copies, files that are made from others, and changes that come to nothing.
	folded int
}

func surveyOf(all impact, net func([]fileEdit) netFile) *survey {
	s := &survey{impact: all, byArea: map[string][]netFile{}}
	for _, name := range slices.Sorted(maps.Keys(all.files)) {
		file, home := net(all.files[name]), areaOf(name)
		switch {
		case file.isAccountTable() && len(all.rest.Accounts) > 0 && len(file.access()) == 0:
		case file.Action == state.Deleted && !file.temporary:
			s.deleted = append(s.deleted, Line(name))
		case file.Action == state.Created && strings.HasPrefix(name, "/etc/systemd/system/") && path.Ext(path.Dir(name)) == ".wants":
			s.enabled = appendNew(s.enabled, unitName(path.Base(name)))
		case file.isBoilerplate():
			s.folded++
		case file.Action == state.Modified && len(file.changes) == 0 && len(file.access()) == len(file.Notes) && !home.vital:
			s.access.add(Line(strings.Join(file.Notes, "; ")), Line(name))
		default:
			s.byArea[home.title] = append(s.byArea[home.title], file)
		}
	}
	return s
}

// isBoilerplate reports whether the change says nothing that another does not.
func (f netFile) isBoilerplate() bool {
	copied := slices.ContainsFunc(f.Notes, func(note string) bool { return strings.HasPrefix(note, "a copy of ") })
	derived := platform.Is(f.Path, platform.Cache) || f.Path == "/etc/audit/audit.rules" ||
		platform.Is(f.Path, platform.Config) && strings.HasPrefix(f.Path, "/var/lib/")
	// A new profile of authselect is a copy of the one in use, and the stacks that are made from it are shown.
	copied = copied || f.Action == state.Created && strings.HasPrefix(f.Path, "/etc/authselect/custom/")
	nothing := f.temporary || f.Action == state.Modified && len(f.changes)+len(f.Notes) == 0
	return copied || derived || nothing || f.Action == state.Created && slices.Contains(f.Notes, "directory") && platform.Is(f.Path, platform.Config|platform.Software)
}

// vitalBlocks are the changes to accounts, PAM, sudo and SSH, and all removals.
func (s *survey) vitalBlocks(style Style) (blocks [][]string) {
	for _, a := range areas() {
		if a.vital {
			blocks = append(blocks, titled(style.Bold(a.title), s.areaLines(a)))
		}
	}
	var packages []string
	for _, name := range s.rest.Removed {
		packages = appendNew(packages, packageName(name))
	}
	removed := append(captioned("packages:", ", ", packages), captioned("files:", ", ", s.deleted)...)
	return append(blocks, titled(style.Bold("Removed"), removed), titled(style.Bold("Too many to list"), wrap(";  ", s.unlisted...)))
}

// otherBlocks are the rest, in short.
func (s *survey) otherBlocks(style Style) (blocks [][]string) {
	const mostPaths, mostKinds = 2, 6
	for _, a := range areas() {
		if a.title == kernelTitle {
			blocks = append(blocks, titled(style.Bold("Packages and services"), s.softwareLines()))
		}
		if !a.vital {
			blocks = append(blocks, titled(style.Bold(a.title), s.areaLines(a)))
		}
	}
	var access []string
	for _, change := range s.access.keys {
		access = append(access, change+": "+phrase.Some(s.access.values[change], mostPaths))
	}
	if len(access) > mostKinds {
		access = append(access[:mostKinds], fmt.Sprintf("and %d more kinds of change", len(access)-mostKinds))
	}
	return append(blocks, titled(style.Bold("Modes and owners"), wrap(";  ", access...)))
}

func (s *survey) effects(kind state.EffectKind) (details []string) {
	for _, effect := range s.rest.Effects {
		if effect.Kind == kind {
			details = appendNew(details, Line(effect.Detail))
		}
	}
	return details
}

func (s *survey) softwareLines() []string {
	const mostPackages = 14
	installed, started := []string(nil), slices.Clone(s.enabled)
	for _, name := range s.rest.Installed {
		installed = appendNew(installed, packageName(name))
	}
	// Libraries come last, since they are what is left out.
	isLibrary := func(name string) bool { return strings.HasPrefix(name, "lib") && !strings.HasPrefix(name, "libpam") }
	installed = append(slices.DeleteFunc(slices.Clone(installed), isLibrary), slices.DeleteFunc(installed, func(n string) bool { return !isLibrary(n) })...)
	for _, detail := range s.effects(state.UnitEffect) {
		if unit, ok := strings.CutPrefix(detail, "start "); ok {
			started = appendNew(started, unitName(unit))
		}
	}
	var lines []string
	if len(installed) > 0 {
		lines = wrap(" ", "installs:", phrase.Some(installed, mostPackages))
	}
	return slices.Concat(lines, captioned("starts or enables:", ", ", started), captioned("runs:", "; ", s.effects(state.CommandEffect)))
}

func (s *survey) areaLines(a area) (lines []string) {
	files := s.byArea[a.title]
	switch a.title {
	case accountsTitle:
		lines = accountLines(s.rest.Accounts)
	case firewallTitle:
		lines = portLines(s.rest.Ports)
	case kernelTitle:
		return append(captioned("now:", ", ", sysctlChanges(s.effects(state.SysctlEffect))), byDirectory(files)...)
	case auditTitle:
		isRules := func(f netFile) bool { return path.Ext(f.Path) == ".rules" }
		lines = byDirectory(slices.DeleteFunc(slices.Clone(files), func(f netFile) bool { return !isRules(f) }))
		files = slices.DeleteFunc(slices.Clone(files), isRules)
	}
	const mostFiles = 6
	shown := files
	if !a.vital && len(files) > mostFiles {
		// What the host already had matters more than what is new.
		files = slices.Clone(files)
		slices.SortStableFunc(files, func(a, b netFile) int { return strings.Compare(string(b.Action), string(a.Action)) })
		shown = files[:mostFiles]
	}
	for _, file := range shown {
		lines = append(lines, file.lines(a)...)
	}
	return append(lines, byDirectory(files[len(shown):])...)
}

// byDirectory only counts the files of each directory, and their changed lines.
func byDirectory(files []netFile) []string {
	var dirs grouping[string]
	changed := map[string]int{}
	for _, file := range files {
		dirs.add(path.Dir(file.Path), Line(path.Base(file.Path)))
		changed[path.Dir(file.Path)] += len(file.changes)
	}
	var parts []string
	for _, dir := range dirs.keys {
		part := Line(dir) + "/: " + phrase.Some(dirs.values[dir], 2)
		if changed[dir] > 0 {
			part += " (" + Plural(changed[dir], "line") + ")"
		}
		parts = append(parts, part)
	}
	return wrap(";  ", parts...)
}

// sysctlChanges writes "net.ipv4.conf.{all,default}.rp_filter=1" for the parameters that come in such pairs.
func sysctlChanges(details []string) (changes []string) {
	for _, detail := range details {
		change, _, _ := strings.Cut(strings.Replace(detail, " = ", "=", 1), " (was ")
		if i := slices.Index(changes, strings.Replace(change, ".default.", ".all.", 1)); i >= 0 && strings.Contains(change, ".default.") {
			changes[i] = strings.Replace(change, ".default.", ".{all,default}.", 1)
		} else {
			changes = appendNew(changes, change)
		}
	}
	return changes
}

// accountLines has a paragraph for each change, with every account that it is made to.
func accountLines(changes []state.AccountChange) (lines []string) {
	var byChange grouping[string]
	for _, change := range changes {
		byChange.add(Line(change.Change), Line(change.Name))
	}
	for _, change := range byChange.keys {
		lines = append(lines, wrap(" ", strings.Join(byChange.values[change], ", ")+":", change)...)
	}
	return lines
}

// portLines goes by the last fix that changes the firewall.
func portLines(ports *state.Ports) []string {
	if ports == nil {
		return nil
	}
	escaped := func(names []string) []string { return splitSafe(strings.Join(names, "\n")) }
	lines := append(captioned("open:", ", ", escaped(ports.Open)), captioned("closed:", ", ", escaped(ports.Closed))...)
	if ports.OthersClosed {
		lines = append(lines, "A port that nothing listens on today is closed, unless the firewall names it.")
	}
	return lines
}
