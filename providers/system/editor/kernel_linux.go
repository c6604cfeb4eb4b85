package editor

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
)

// ownSysctls sorts after the files that packages and people usually make.
const ownSysctls = "/etc/sysctl.d/99-zz-remedy.conf"

var sysctlLine = regexp.MustCompile(`^\s*-?([\w./*?-]+)\s*=\s*(.*?)\s*$`)

func (e *Editor) sysctl(ctx context.Context, s edit.Sysctl) error {
	live := "/proc/sys/" + strings.ReplaceAll(s.Key, ".", "/")
	value := s.Want.Value
	now, _ := os.ReadFile(live) // writing it reports a parameter that is not there
	inEffect := !e.Unbooted && s.Want.Allows(strings.TrimSpace(string(now)))
	if inEffect {
		value = strings.TrimSpace(string(now))
	}
	valueIn := func(line string) (string, bool) {
		m := sysctlLine.FindStringSubmatch(line)
		if m == nil || strings.ReplaceAll(m[1], "/", ".") != s.Key {
			return "", false
		}
		return m[2], true
	}
	silence := func(line string) string {
		if other, sets := valueIn(line); sets && !s.Want.Allows(other) {
			return commentOut(line)
		}
		return line
	}
	err := rewrite(ownSysctls, 0o644, func(lines []string) []string {
		own := s.Key + " = " + value
		return withLine(slices.DeleteFunc(lines, func(line string) bool {
			_, sets := valueIn(line)
			return sets && line != own
		}), own)
	})
	if err != nil {
		return err
	}
	// ufw applies its own file whenever it starts, which is after systemd has applied the others.
	others := fsys.Glob("/etc/sysctl.conf", "/etc/ufw/sysctl.conf", "/etc/sysctl.d/*.conf", "/run/sysctl.d/*.conf", "/usr/local/lib/sysctl.d/*.conf")
	if err := rewriteEach(others, silence); err != nil {
		return err
	}
	if s.Packaged {
		if err := e.divertEach(ctx, fsys.Glob("/usr/lib/sysctl.d/*.conf"), silence); err != nil {
			return err
		}
	}
	if inEffect || e.Unbooted {
		return nil
	}
	return os.WriteFile(live, []byte(value+"\n"), 0)
}

// divertEach changes lines of packages' own files. dpkg is told to keep its version beside each, so that an update
// does not undo the change.
func (e *Editor) divertEach(ctx context.Context, paths []string, change func(line string) string) error {
	for _, path := range paths {
		before, err := readLines(path)
		if err != nil {
			return err
		}
		after := mapLines(slices.Clone(before), change)
		if slices.Equal(before, after) {
			continue
		}
		if shipped := path + ".distrib"; !fsys.Exists(shipped) {
			if err := e.Run(ctx, "dpkg-divert", "--quiet", "--local", "--rename", "--divert", shipped, "--add", path); err != nil {
				return err
			}
		}
		if err := writeLines(path, 0o644, after); err != nil {
			return err
		}
	}
	return nil
}

func disableModule(m edit.Module) error {
	same := func(name string) bool {
		return strings.ReplaceAll(name, "-", "_") == strings.ReplaceAll(m.Name, "-", "_")
	}
	// Of several install lines, modprobe obeys the first.
	err := rewriteEach(fsys.Glob("/etc/modprobe.d/*.conf"), func(line string) string {
		w := words(line)
		if len(w) > 2 && w[0] == "install" && same(w[1]) && (len(w) > 3 || !strings.HasSuffix(w[2], "/false") && !strings.HasSuffix(w[2], "/true")) {
			return commentOut(line)
		}
		return line
	})
	if err != nil {
		return err
	}
	return rewrite("/etc/modprobe.d/"+m.Name+".conf", 0o644, func(lines []string) []string {
		return withLine(withLine(lines, "install "+m.Name+" /bin/false"), "blacklist "+m.Name)
	})
}
