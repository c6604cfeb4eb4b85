package uses

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/editor"
	"remedy/providers/system/fstab"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

func surveyKernel() Kernel {
	k := Kernel{Modules: map[string]string{}, Sysctls: map[string]string{}}
	// A module that is loaded and idle was only probed for.
	for _, line := range settings("/proc/modules") {
		if f := strings.Fields(line); len(f) > 2 && f[2] != "0" {
			k.Modules[f[0]] = "it is loaded and in use"
		}
	}
	for _, name := range settings(append(editor.DropIns("modules-load.d"), "/etc/modules")...) {
		k.Modules[moduleName(strings.Fields(name)[0])] = "it is loaded at boot"
	}
	mounts, _ := mountinfo.GetMounts(nil)
	for _, m := range mounts {
		k.needFileSystem(m.FSType, "a file system of that type is mounted")
	}
	table, _ := fstab.Read("/") // a host may have none
	for _, e := range table {
		if e.Malformed {
			continue
		}
		k.Mounts = append(k.Mounts, Mount{e.Dir, e.Type})
		// An installer leaves a line for the CD drive, with several types to try.
		if !strings.Contains(e.Type, ",") {
			k.needFileSystem(e.Type, "fstab needs it for "+e.Dir)
		}
	}
	k.surveyRouting()
	return k
}

func (k Kernel) needFileSystem(kind, evidence string) {
	others := map[string][]string{"vfat": {"fat"}, "nfs4": {"nfs", "nfsv4"}, "smb3": {"cifs"}, "iso9660": {"isofs"}}
	kind, _, _ = strings.Cut(kind, ".") // as in fuse.sshfs
	for _, name := range append(others[kind], kind) {
		k.Modules[name] = evidence
	}
}

func moduleName(name string) string {
	if name == "overlayfs" {
		return "overlay" // its name before Linux 3.18, which benchmarks still use
	}
	return strings.ReplaceAll(name, "-", "_")
}

func (k Kernel) surveyRouting() {
	guests := ""
	for _, link := range fsys.Glob("/sys/class/net/*") {
		name := path.Base(link)
		switch {
		case len(fsys.Glob(link+"/brif/*")) > 0 || name == "docker0" || name == "podman0":
			guests = "the host routes for the bridge " + name
		case guests == "" && (fsys.Exists(link+"/tun_flags") || slices.Contains(settings(link+"/uevent"), "DEVTYPE=wireguard")):
			guests = "the host routes for the tunnel " + name
		}
	}
	for _, key := range []string{"net/ipv4/ip_forward", "net/ipv6/conf/all/forwarding"} {
		if evidence := cmp.Or(guests, forwardedTraffic(key)); evidence != "" && liveSysctl(key) == "1" {
			k.Sysctls[key] = evidence
		}
	}
	const fromAdvertisement = 0x40000 // RTF_ADDRCONF
	for _, line := range settings("/proc/net/ipv6_route") {
		if f := strings.Fields(line); len(f) == 10 && f[1] == "00" {
			flags, _ := strconv.ParseUint(f[8], 16, 32)
			if key := "net/ipv6/conf/" + f[9] + "/accept_ra"; flags&fromAdvertisement != 0 && liveSysctl(key) != "0" {
				k.Sysctls[key] = "the default route comes from a router advertisement"
			}
		}
	}
}

// forwardedTraffic reads the kernel's counters, which show a router whatever its interfaces are.
func forwardedTraffic(key string) string {
	count := ""
	if key != "net/ipv4/ip_forward" {
		for _, line := range settings("/proc/net/snmp6") {
			if value, ok := strings.CutPrefix(line, "Ip6OutForwDatagrams"); ok {
				count = strings.TrimSpace(value)
			}
		}
	} else if lines := settings("/proc/net/snmp"); len(lines) > 1 {
		names, values := strings.Fields(lines[0]), strings.Fields(lines[1])
		if i := slices.Index(names, "ForwDatagrams"); i >= 0 && i < len(values) {
			count = values[i]
		}
	}
	if count == "" || count == "0" {
		return ""
	}
	return "the host has forwarded packets"
}

func liveSysctl(key string) string {
	value, _ := os.ReadFile("/proc/sys/" + key) // the interface may be gone
	return strings.TrimSpace(string(value))
}

// rivalsOf lists the keys whose value a key takes on.
func rivalsOf(key string) []string {
	switch {
	case key == "net/ipv4/ip_forward":
		return []string{key, "net/ipv4/conf/all/forwarding"}
	case path.Base(key) == "accept_ra":
		return []string{key, "net/ipv6/conf/default/accept_ra"}
	}
	return []string{key}
}

// sysctlAtBoot is the last value that the files give to any of the keys, or "".
func sysctlAtBoot(keys []string) (value string) {
	for _, line := range settings(append(editor.DropIns("sysctl.d"), "/etc/sysctl.conf")...) {
		name, set, _ := strings.Cut(strings.TrimPrefix(line, "-"), "=")
		if slices.Contains(keys, strings.ReplaceAll(strings.TrimSpace(name), ".", "/")) {
			value = strings.TrimSpace(set)
		}
	}
	return value
}

// forbiddenModules maps each module that modprobe would not load when it is needed to the file that says so.
func forbiddenModules() map[string]string {
	forbidden := map[string]string{}
	for _, file := range editor.DropIns("modprobe.d") {
		for _, line := range settings(file) {
			f := strings.Fields(line)
			stub := len(f) > 2 && f[0] == "install" && slices.Contains([]string{"true", "false"}, path.Base(f[2]))
			if stub || len(f) > 1 && f[0] == "blacklist" {
				forbidden[moduleName(f[1])] = file
			}
		}
	}
	return forbidden
}

func (s *Survey) kernelProbe() Probe {
	return Probe{
		Reads: func(name string) bool {
			return strings.Contains(name, "/modprobe.d/") || strings.Contains(name, "/sysctl.") || name == fstab.Path ||
				strings.HasPrefix(path.Base(name), "mount.")
		},
		Effects: []state.EffectKind{state.SysctlEffect},
		Try:     s.Kernel.try,
	}
}

func (k Kernel) try(context.Context) (results []Result) {
	add := func(name, loses, evidence string, works bool, why string) *Result {
		use := state.Use{Kind: state.KernelUse, Name: name, Loses: loses, Evidence: evidence}
		results = append(results, Result{Use: use, SID: sid.KernelUseLost, Works: works, Why: why, Group: "kernel " + name})
		return &results[len(results)-1]
	}
	forbidden := forbiddenModules()
	for _, name := range slices.Sorted(maps.Keys(k.Modules)) {
		add("the module "+name, "the right to load", k.Modules[name], forbidden[name] == "", forbidden[name]+" forbids it")
	}
	for _, key := range slices.Sorted(maps.Keys(k.Sysctls)) {
		name, loses := "IPv6", "its default route"
		if path.Base(key) != "accept_ra" {
			name, loses = "IPv"+key[len("net/ipv"):][:1], "forwarding"
		}
		dotted, atBoot := strings.ReplaceAll(key, "/", "."), sysctlAtBoot(rivalsOf(key))
		on := liveSysctl(key) != "0" && (key != "net/ipv4/ip_forward" || liveSysctl(rivalsOf(key)[1]) != "0")
		add(name, loses, k.Sysctls[key], on, dotted+" is 0").EndsAtBoot = atBoot == ""
		add(name, loses+" at the next boot", k.Sysctls[key], atBoot != "0", fmt.Sprintf("a file sets %s to 0", dotted))
	}
	table, _ := fstab.Read("/")
	for _, m := range k.Mounts {
		listed := slices.ContainsFunc(table, func(e fstab.Entry) bool { return e.Dir == m.Dir && e.Type == m.Type })
		add("the mount "+m.Dir, "its line in fstab", "fstab has it", listed || m.Type == "tmpfs", "")
		add("the mount "+m.Dir, "the program that mounts it", "fstab has it", tool.Find("mount."+m.Type) != "", "mount."+m.Type+" is removed")
	}
	return results
}
