package editor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
	"remedy/planner/edit"
	"remedy/providers/system/fsys"
	"remedy/providers/system/passwd"
)

const notAHome = "the system or another account uses that home too"

// ownHome reports whether a person's home is theirs alone, and not a directory that the system or another account uses.
func (u *users) ownHome(person passwd.Account) bool {
	home := person.Home
	if real, err := filepath.EvalSymlinks(home); err == nil {
		home = real
	}
	inSystem := func(tree string) bool {
		return subtree.Within(home, tree) && !subtree.Within(home, "/usr/local/home")
	}
	systemDir := filepath.Dir(home) == "/" || filepath.Dir(home) == "/var" || !filepath.IsAbs(home) ||
		slices.ContainsFunc([]string{"/usr", "/etc", "/boot", "/dev", "/proc", "/sys", "/run"}, inSystem)
	return u.isPerson(person) && !systemDir && !slices.ContainsFunc(u.accounts, func(other passwd.Account) bool {
		return other.UID != person.UID && subtree.Within(other.Home, person.Home)
	})
}

// homeAround finds the person in whose own home a path lies.
func (u *users) homeAround(path string) (passwd.Account, bool) {
	for _, a := range u.accounts {
		if subtree.Within(path, a.Home) && (u.ownHome(a) || a.UID == 0 && a.Home == "/root") {
			return a, true
		}
	}
	return passwd.Account{}, false
}

func (e *Editor) homes(ctx context.Context, h edit.Homes) error {
	u, err := readUsers()
	if err != nil {
		return err
	}
	for _, person := range u.accounts {
		switch {
		case !u.isPerson(person):
		case h.Change != edit.HomeExists:
			err = errors.Join(err, e.giveHome(person, u.ownHome(person), h.Change))
		case fsys.Exists(person.Home) || e.spares(person.Name, person.Home):
		case !u.ownHome(person):
			e.leave(person.Home, notAHome)
		default:
			err = errors.Join(err, e.Run(ctx, "mkhomedir_helper", person.Name, "0077"))
		}
	}
	return err
}

func (e *Editor) giveHome(person passwd.Account, theirs bool, change edit.HomeChange) (err error) {
	wanted := ownership{uid: person.UID, gid: unchanged}
	if change == edit.HomeGroup || change == edit.DotFileGroup {
		wanted = ownership{uid: unchanged, gid: person.GID}
	}
	paths := []string{person.Home}
	if change == edit.DotFileOwner || change == edit.DotFileGroup {
		paths, err = dotFiles(person.Home)
	}
	for _, path := range paths {
		err = errors.Join(err, e.own(path, person.Name, wanted, func(now *unix.Stat_t) string {
			switch {
			case !theirs:
				return notAHome
			case path != person.Home && now.Nlink > 1:
				return "it has another name too, so it may be somebody else's"
			default:
				return ""
			}
		}))
	}
	return err
}

func dotFiles(home string) (paths []string, err error) {
	entries, err := os.ReadDir(home)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") && !entry.IsDir() {
			paths = append(paths, filepath.Join(home, entry.Name()))
		}
	}
	return paths, err
}
