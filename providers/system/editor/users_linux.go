package editor

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remedy/planner/edit"
)

// nobodyID is the id of the account and the group that stand for no one.
const nobodyID = 65534

// account is a line of /etc/passwd.
type account struct {
	name, home, shell string
	uid, gid          int
}

// group is a line of /etc/group.
type group struct {
	name    string
	gid     int
	members []string
}

// users is the host's local accounts. Those of a directory service are not the host's to change.
type users struct {
	accounts []account
	groups   []group
	// firstPerson is the lowest uid that is no system account's.
	firstPerson int
}

// records splits the lines of a file like /etc/passwd that have so many fields.
func records(path string, fields int) ([][]string, error) {
	lines, err := readLines(path)
	var found [][]string
	for _, line := range lines {
		// A sign starts a reference to NIS.
		if record := strings.Split(line, ":"); len(record) == fields && !strings.ContainsAny(line[:1], "#+-") {
			found = append(found, record)
		}
	}
	return found, err
}

func readUsers() (*users, error) {
	u := &users{firstPerson: 1000}
	passwd, err := records("/etc/passwd", 7)
	if err != nil {
		return nil, err
	}
	for _, r := range passwd {
		uid, badUID := strconv.Atoi(r[2])
		gid, badGID := strconv.Atoi(r[3])
		if badUID == nil && badGID == nil {
			u.accounts = append(u.accounts, account{name: r[0], uid: uid, gid: gid, home: filepath.Clean(r[5]), shell: r[6]})
		}
	}
	groups, err := records("/etc/group", 4)
	if err != nil {
		return nil, err
	}
	for _, r := range groups {
		if gid, err := strconv.Atoi(r[2]); err == nil {
			u.groups = append(u.groups, group{r[0], gid, strings.FieldsFunc(r[3], func(c rune) bool { return c == ',' })})
		}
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

func (u *users) isService(a account) bool { return a.uid != 0 && a.uid < u.firstPerson }

func (u *users) isPerson(a account) bool {
	shell := filepath.Base(a.shell)
	return a.uid >= u.firstPerson && a.uid != nobodyID && shell != "nologin" && shell != "false"
}

// uidOf returns the first of the names or numbers that the host has, or -1.
func (u *users) uidOf(choices []string) int {
	return firstID(choices, u.accounts, func(a account) (string, int) { return a.name, a.uid })
}

// gidOf is uidOf for groups.
func (u *users) gidOf(choices ...string) int {
	return firstID(choices, u.groups, func(g group) (string, int) { return g.name, g.gid })
}

func firstID[T account | group](choices []string, all []T, identify func(T) (string, int)) int {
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
	if gid == 0 || gid == nobodyID {
		return ""
	}
	for _, a := range u.accounts {
		member := slices.ContainsFunc(u.groups, func(g group) bool { return g.gid == gid && slices.Contains(g.members, a.name) })
		if u.isService(a) && (a.gid == gid || member) {
			return a.name
		}
	}
	return ""
}
