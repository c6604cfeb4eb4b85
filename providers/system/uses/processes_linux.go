package uses

import (
	"net"
	"net/netip"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// process is one of the host's own. Those of containers are left out, since their paths and accounts are not the host's.
type process struct {
	procfs.Proc
	Identity
	name, program string
	// unit is the system service that it belongs to, if any.
	unit string
	// open has what its descriptors point to.
	open []string
}

func listProcesses() (all []process) {
	procs, _ := procfs.AllProcs()
	own, _ := os.Readlink("/proc/self/ns/pid")
	for _, p := range procs {
		status, err := p.NewStatus()
		namespace, hidden := os.Readlink("/proc/" + strconv.Itoa(p.PID) + "/ns/pid")
		if err != nil || hidden == nil && namespace != own || p.PID == os.Getpid() {
			continue
		}
		const fileSystemID = 3
		one := process{Proc: p, name: status.Name, unit: unitOf(p)}
		one.UID, one.GID = int(status.UIDs[fileSystemID]), int(status.GIDs[fileSystemID])
		one.program, _ = p.Executable() // a kernel thread has none
		one.program = strings.TrimSuffix(one.program, " (deleted)")
		one.open, _ = p.FileDescriptorTargets()
		all = append(all, one)
	}
	return all
}

func (p process) path(name string) string { return "/proc/" + strconv.Itoa(p.PID) + "/" + name }

func (p process) identity() *Identity {
	id := p.Identity
	status, _ := os.ReadFile(p.path("status")) // it may have ended
	_, rest, _ := strings.Cut(string(status), "\nGroups:")
	groups, _, _ := strings.Cut(rest, "\n")
	for group := range strings.FieldsSeq(groups) {
		if gid, err := strconv.Atoi(group); err == nil {
			id.Groups = append(id.Groups, gid)
		}
	}
	return &id
}

// code lists the files that the process runs, those that it has since deleted among them.
func (p process) code() (files []string) {
	maps, _ := p.ProcMaps()
	for _, m := range maps {
		if m.Perms.Execute && path.IsAbs(m.Pathname) && !strings.HasPrefix(m.Pathname, "/memfd:") {
			files = append(files, strings.TrimSuffix(m.Pathname, " (deleted)"))
		}
	}
	return files
}

func unitOf(p procfs.Proc) string {
	groups, _ := p.Cgroups()
	for _, group := range groups {
		for dir := group.Path; len(dir) > 1 && strings.Contains(dir, "/system.slice/"); dir = path.Dir(dir) {
			if strings.HasSuffix(dir, ".service") {
				return path.Base(dir)
			}
		}
	}
	return ""
}

// inherited finds a variable in the environment of this process or of an ancestor, since sudo drops most.
func inherited(name string) string {
	for pid := os.Getpid(); pid > 1; {
		proc, err := procfs.NewProc(pid)
		if err != nil {
			break
		}
		environ, _ := proc.Environ()
		for _, variable := range environ {
			if value, ok := strings.CutPrefix(variable, name+"="); ok {
				return value
			}
		}
		stat, _ := proc.Stat()
		pid = stat.PPID
	}
	return ""
}

// sshConnection returns the ends of the controller's connection, or zero values.
func sshConnection() (client, server netip.AddrPort) {
	endpoint := func(address, port string) netip.AddrPort {
		parsed, _ := netip.ParseAddrPort(net.JoinHostPort(address, port))
		return netip.AddrPortFrom(parsed.Addr().Unmap().WithZone(""), parsed.Port())
	}
	if f := strings.Fields(inherited("SSH_CONNECTION")); len(f) == 4 {
		return endpoint(f[0], f[1]), endpoint(f[2], f[3])
	}
	return client, server
}
