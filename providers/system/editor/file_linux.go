package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
	"remedy/providers/system/passwd"
)

func applyFile(f edit.File) error {
	if f.Action == edit.AllowJobOwners {
		return allowJobOwners(f.Path)
	}
	return rewrite(f.Path, 0o644, func([]string) []string { return strings.Split(strings.TrimSuffix(f.Content, "\n"), "\n") })
}

// allowJobOwners makes cron.allow or at.allow. Once it exists, whoever is not in it can no longer manage their jobs,
// and with some crons their jobs no longer run.
func allowJobOwners(path string) error {
	if fsys.Exists(path) {
		return nil
	}
	u, err := readUsers()
	if err != nil {
		return err
	}
	owners, reader := cronOwners(), "crontab"
	if filepath.Base(path) == "at.allow" {
		owners, reader = atOwners(u), "daemon"
	}
	denied, err := readLines(strings.TrimSuffix(path, ".allow") + ".deny")
	if err != nil {
		return err
	}
	owners = slices.DeleteFunc(append(owners, "root"), func(name string) bool { return name != "root" && slices.Contains(denied, name) })
	slices.Sort(owners)
	if err := writeLines(path, 0o640, slices.Compact(owners)); err != nil {
		return err
	}
	// Debian's crontab and at read the file with a group of their own, and refuse all but root if they cannot.
	if gid := u.gidOf(reader); gid != unchanged && slices.ContainsFunc(owners, func(name string) bool { return name != "root" }) {
		return os.Chown(path, unchanged, gid)
	}
	return nil
}

func cronOwners() (names []string) {
	for _, path := range fsys.Glob("/var/spool/cron/*", "/var/spool/cron/crontabs/*", "/var/spool/cron/tabs/*") {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(info.Name(), "tmp.") {
			names = append(names, info.Name())
		}
	}
	return names
}

func atOwners(u *users) (names []string) {
	for _, path := range fsys.Glob("/var/spool/cron/atjobs/[a-zA-Z=]*", "/var/spool/at/[a-zA-Z=]*") {
		var job unix.Stat_t
		if unix.Lstat(path, &job) != nil || job.Mode&unix.S_IFMT != unix.S_IFREG {
			continue
		}
		if i := slices.IndexFunc(u.accounts, func(a passwd.Account) bool { return a.UID == int(job.Uid) }); i >= 0 {
			names = append(names, u.accounts[i].Name)
		}
	}
	return names
}
