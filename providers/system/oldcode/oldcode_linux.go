// Package oldcode finds the processes that run the code of some files, and ends that once the files are replaced.
// Start at Holders.
package oldcode

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"remedy/planner/platform"
	"remedy/providers/system/live"
)

// Holder is a process that runs code from one of the files.
type Holder struct {
	PID     int
	Program string
	// Unit is the service that it belongs to, if any.
	Unit string
	// Replaced says that the file which it has is no longer the one at that path.
	Replaced bool
	// Interpreted says that it has, or may have, read the code and closed the file, so that Replaced cannot tell.
	Interpreted bool
}

// code is a set of files that programs run.
type code struct {
	files map[string]bool
	// interpreters begin the names of those that could import one of them.
	interpreters []string
}

// libraries has the places from which each interpreter imports.
var libraries = map[string]*regexp.Regexp{
	"python": regexp.MustCompile(`^/usr/lib(64)?/python[23].*\.py$`),
	"perl":   regexp.MustCompile(`^/usr/(share|lib.*)/perl.*\.pm$`),
	"ruby":   regexp.MustCompile(`^/usr/(share|lib.*)/(ruby|gems).*\.rb$`),
	"node":   regexp.MustCompile(`^/usr/(share|lib.*)/node.*\.[cm]?js$`),
}

func codeOf(files []string) code {
	c, dirs := code{files: map[string]bool{}}, map[string]string{}
	for _, file := range files {
		if !platform.Is(file, platform.Software) && !strings.HasPrefix(file, "/opt/") {
			continue
		}
		// A package may say /lib for what the kernel calls /usr/lib.
		dir, name := path.Split(file)
		if _, known := dirs[dir]; !known {
			dirs[dir], _ = filepath.EvalSymlinks(dir) // one that is gone goes by its own name
		}
		c.files[file], c.files[path.Join(dirs[dir], name)] = true, true
		for interpreter, library := range libraries {
			if !slices.Contains(c.interpreters, interpreter) && strings.Contains(file, ".") && library.MatchString(file) {
				c.interpreters = append(c.interpreters, interpreter)
			}
		}
	}
	return c
}

// setAside is what dpkg and rpm add to the name of a file that they are about to delete.
var setAside = regexp.MustCompile(`(\.dpkg-(tmp|new)|;[0-9a-f]{8})$`)

// has takes a path as the kernel shows that of an open file.
func (c code) has(shown string) (found, replaced bool) {
	name, deleted := strings.CutSuffix(shown, " (deleted)")
	if deleted {
		name = setAside.ReplaceAllString(name, "")
	}
	return c.files[name], deleted && c.files[name]
}

// Holders lists the host's own processes that run code from the files. Those of containers have their own.
func Holders(files []string) (holders []Holder) {
	c := codeOf(files)
	if len(c.files) == 0 {
		return nil
	}
	processes, _ := procfs.AllProcs() // what cannot be listed cannot be restarted
	own, _ := os.Readlink("/proc/self/ns/pid")
	for _, p := range processes {
		if namespace, _ := os.Readlink("/proc/" + strconv.Itoa(p.PID) + "/ns/pid"); namespace != own {
			continue
		}
		if h, holds := c.holder(p); holds {
			holders = append(holders, h)
		}
	}
	return holders
}

// holder ignores errors, since the process may end at any time.
func (c code) holder(p procfs.Proc) (h Holder, holds bool) {
	program, _ := p.Executable()
	maps, _ := p.ProcMaps()
	open, _ := p.FileDescriptorTargets()
	open = slices.DeleteFunc(open, func(name string) bool { return !strings.Contains(name, ".jar") })
	for _, m := range maps {
		if m.Perms.Execute {
			open = append(open, m.Pathname)
		}
	}
	for _, name := range open {
		found, replaced := c.has(name)
		holds, h.Replaced = holds || found, h.Replaced || replaced
	}
	args, _ := p.CmdLine()
	name := path.Base(program)
	h.Interpreted = len(args) > 1 && isScript(c, args[1:min(len(args), 4)]) ||
		strings.HasPrefix(program, "/usr/") && slices.ContainsFunc(c.interpreters, func(interpreter string) bool { return strings.Contains(name, interpreter) })
	if !holds && !h.Interpreted {
		return h, false
	}
	h.PID, h.Unit = p.PID, live.UnitOf(p.PID)
	h.Program, _ = p.Comm()
	return h, true
}

// isScript reports whether one of a program's arguments is a file of the set that can be run.
func isScript(c code, args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if !c.files[arg] {
			return false
		}
		info, err := os.Stat(arg)
		return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	})
}

// Stale lists the processes that run old code of files which have been replaced. before has their Holders from before that.
func Stale(files []string, before []Holder) []Holder {
	return slices.DeleteFunc(Holders(files), func(h Holder) bool {
		return !h.Replaced && !slices.ContainsFunc(before, func(old Holder) bool { return old.Interpreted && old.PID == h.PID })
	})
}
