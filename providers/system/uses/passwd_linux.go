package uses

import (
	"slices"
	"strconv"

	"remedy/providers/system/fsys"
	"remedy/providers/system/passwd"
)

// entry is what passwd, shadow and group say of one account.
type entry struct {
	Identity
	name, home, shell string
	groupNames        []string
	// shadow is empty where the account has no line there.
	shadow passwd.Shadow
}

// accountDB holds the local accounts. Those of a directory service are not known.
type accountDB struct {
	all    []*entry
	byName map[string]*entry
}

func readAccounts() accountDB {
	db, byGID := accountDB{byName: map[string]*entry{}}, map[int][]*entry{}
	accounts, groups, _ := passwd.Read() // what cannot be read says nothing
	for _, a := range accounts {
		e := &entry{Identity: Identity{UID: a.UID, GID: a.GID}, name: a.Name, home: a.Home, shell: a.Shell}
		if a.Shadow != nil {
			e.shadow = *a.Shadow
		}
		db.all, db.byName[e.name], byGID[a.GID] = append(db.all, e), e, append(byGID[a.GID], e)
	}
	for _, g := range groups {
		members := slices.Clone(byGID[g.GID])
		for _, name := range g.Members {
			members = append(members, db.byName[name])
		}
		for _, e := range members {
			if e != nil && !slices.Contains(e.groupNames, g.Name) {
				e.Groups, e.groupNames = append(e.Groups, g.GID), append(e.groupNames, g.Name)
			}
		}
	}
	return db
}

// hasPassword is false for a locked password, and for an empty one, which no rule should leave.
func (e *entry) hasPassword() bool {
	const shortestHash = 13
	hash := e.shadow.Password
	return len(hash) >= shortestHash && hash[0] != '!' && hash[0] != '*'
}

func (e *entry) hasShell() bool {
	return e.shell == "" || passwd.IsLoginShell(e.shell) && fsys.Exists(e.shell)
}

// expiry gives the first day, counted from 1970, on which PAM refuses the account, even with a key or for cron.
func (e *entry) expiry() (day int, what string, ever bool) {
	const never = 10000 // as chage reads a maximum age
	changed, unset := strconv.Atoi(e.shadow.Changed)
	age, unlimited := strconv.Atoi(e.shadow.MaxAge)
	switch {
	case unset == nil && changed == 0:
		what, ever = "password", true
	case unset == nil && unlimited == nil && age >= 0 && age < never:
		day, what, ever = changed+age, "password", true
	}
	if end, err := strconv.Atoi(e.shadow.Expires); err == nil && end >= 0 && (!ever || end < day) {
		return end, "account", true
	}
	return day, what, ever
}
