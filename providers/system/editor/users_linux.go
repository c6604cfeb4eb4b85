package editor

import (
	"path/filepath"
	"slices"
	"strconv"

	"remedy/planner/edit"
	"remedy/providers/system/passwd"
)

// users is the host's local accounts. Those of a directory service are not the host's to change.
type users struct {
	accounts []passwd.Account
	groups   []passwd.Group
	// firstPerson is the lowest uid that is no system account's.
	firstPerson int
}

func readUsers() (*users, error) {
	accounts, groups, err := passwd.Read()
	if err != nil {
		return nil, err
	}
	u := &users{accounts: accounts, groups: groups, firstPerson: 1000}
	for i := range u.accounts {
		u.accounts[i].Home = filepath.Clean(u.accounts[i].Home)
	}
	defs, err := readConfiguration(edit.Setting{Syntax: edit.Words, Path: "/etc/login.defs", Key: "UID_MIN"})
	if err != nil {
		return nil, err
	}
	first, _ := defs.effective(edit.Words)
	if uid, err := strconv.Atoi(first.value); err == nil {
		u.firstPerson = uid
	}
	return u, nil
}

func (u *users) isService(a passwd.Account) bool { return a.UID != 0 && a.UID < u.firstPerson }

func (u *users) isPerson(a passwd.Account) bool {
	return a.UID >= u.firstPerson && a.UID != passwd.Nobody && passwd.IsLoginShell(a.Shell)
}

// uidOf returns the first of the names or numbers that the host has, or -1.
func (u *users) uidOf(choices []string) int {
	return firstID(choices, u.accounts, func(a passwd.Account) (string, int) { return a.Name, a.UID })
}

// gidOf is uidOf for groups.
func (u *users) gidOf(choices ...string) int {
	return firstID(choices, u.groups, func(g passwd.Group) (string, int) { return g.Name, g.GID })
}

func firstID[T passwd.Account | passwd.Group](choices []string, all []T, identify func(T) (string, int)) int {
	for _, choice := range choices {
		for _, one := range all {
			if name, id := identify(one); choice == name || choice == strconv.Itoa(id) {
				return id
			}
		}
	}
	return -1
}

// serviceIn names a service's account that is in the group, or is empty.
func (u *users) serviceIn(gid int) string {
	if gid == 0 || gid == passwd.Nobody {
		return ""
	}
	for _, a := range u.accounts {
		member := slices.ContainsFunc(u.groups, func(g passwd.Group) bool { return g.GID == gid && slices.Contains(g.Members, a.Name) })
		if u.isService(a) && (a.GID == gid || member) {
			return a.Name
		}
	}
	return ""
}
