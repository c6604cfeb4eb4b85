package sandbox

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
)

// memory tells how much more this process may use before the kernel kills something: the least of what the host
// has available, and of what each cgroup above the process still allows.
type memory struct {
	// root is the file system that holds proc and sys.
	root   fs.FS
	groups []memoryGroup
}

// memoryGroup is a cgroup that has a limit.
type memoryGroup struct {
	dir   string
	limit int64
	files *cgroupFiles
}

// cgroupFiles are the names under which one version of cgroups gives its figures.
type cgroupFiles struct {
	limits []string
	usage  string
	// cache has the keys in memory.stat of what the kernel can drop.
	cache []string
}

func findMemory(root fs.FS, mounts []mountinfo.Info) memory {
	v1 := &cgroupFiles{[]string{"memory.limit_in_bytes"}, "memory.usage_in_bytes", []string{"total_active_file", "total_inactive_file"}}
	v2 := &cgroupFiles{[]string{"memory.max", "memory.high"}, "memory.current", []string{"active_file", "inactive_file"}}
	namesMemory := func(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }
	m := memory{root: root}
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup") // a kernel may have no cgroups
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		for _, mount := range mounts {
			if mount.FSType == "cgroup2" && fields[1] == "" {
				m.addGroups(mount, fields[2], v2)
			} else if mount.FSType == "cgroup" && namesMemory(fields[1]) && namesMemory(mount.VFSOptions) {
				m.addGroups(mount, fields[2], v1)
			}
		}
	}
	return m
}

// addGroups adds the limits of a cgroup and its ancestors. A container's mount may show only a part of the tree.
func (m *memory) addGroups(mount mountinfo.Info, group string, files *cgroupFiles) {
	const unlimited = math.MaxInt64 / 2 // version 1 shows no limit as a number near the largest
	for ; subtree.Within(group, mount.Root); group = path.Dir(group) {
		dir := path.Join(".", mount.Mountpoint, strings.TrimPrefix(group, mount.Root))
		for _, name := range files.limits {
			if limit, ok := m.number(path.Join(dir, name)); ok && limit < unlimited {
				m.groups = append(m.groups, memoryGroup{dir, limit, files})
			}
		}
		if group == "/" {
			return
		}
	}
}

func (m memory) number(name string) (int64, bool) {
	text, _ := fs.ReadFile(m.root, name)
	n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return n, err == nil
}

// sum adds the values of some keys, in a file that has a key and a number on each line.
func (m memory) sum(name string, keys ...string) (total int64, found bool) {
	text, _ := fs.ReadFile(m.root, name)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(keys, fields[0]) {
			n, err := strconv.ParseInt(fields[1], 10, 64)
			total, found = total+n, err == nil
		}
	}
	return total, found
}

// spare is in bytes.
func (m memory) spare() (int64, error) {
	kilobytes, found := m.sum("proc/meminfo", "MemAvailable:")
	if !found {
		return 0, errors.New("/proc/meminfo lacks MemAvailable")
	}
	spare := kilobytes << 10
	for _, g := range m.groups {
		used, _ := m.number(path.Join(g.dir, g.files.usage))
		cache, _ := m.sum(path.Join(g.dir, "memory.stat"), g.files.cache...)
		spare = min(spare, g.limit-used+cache)
	}
	return max(spare, 0), nil
}

// watch ends the sandbox's other processes, and sets short, whenever less than reserve is left. The size of a
// tmpfs bounds neither the sum of all of them nor what programs allocate.
func (m memory) watch(reserve int64, short *atomic.Bool) {
	for range time.Tick(20 * time.Millisecond) {
		if spare, err := m.spare(); err == nil && spare < reserve {
			short.Store(true)
			_ = unix.Kill(-1, unix.SIGKILL) // this is process 1 of its own namespace; fails when it is alone
		}
	}
}

// volunteerForOOM makes the kernel kill this process and its descendants before any other, if memory runs out.
func volunteerForOOM() error {
	return os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
