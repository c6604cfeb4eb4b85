package uses

import (
	"slices"
	"strconv"
	"strings"
)

// entry is what passwd, shadow and group say of one account.
type entry struct {
	Identity
	name, home, shell string
	groupNames        []string
	// shadow has all nine fields, which are empty where the account has no line there.
	shadow []string
}

// accountDB holds the local accounts. Those of a directory service are not known.
type accountDB struct {
	all    []*entry
	byName map[string]*entry
}

func records(file string, fields int) (all [][]string) {
	for _, line := range settings(file) {
		if record := strings.Split(line, ":"); len(record) >= fields {
			all = append(all, record)
		}
	}
	return all
}

func readAccounts() accountDB {
	db, byGID := accountDB{byName: map[string]*entry{}}, map[int][]*entry{}
	for _, f := range records("/etc/passwd", 7) {
		uid, badUID := strconv.Atoi(f[2])
		gid, badGID := strconv.Atoi(f[3])
		if badUID == nil && badGID == nil && db.byName[f[0]] == nil {
			e := &entry{Identity: Identity{UID: uid, GID: gid}, name: f[0], home: f[5], shell: f[6], shadow: make([]string, 9)}
			db.all, db.byName[e.name], byGID[gid] = append(db.all, e), e, append(byGID[gid], e)
		}
	}
	for _, f := range records("/etc/shadow", 8) {
		if e := db.byName[f[0]]; e != nil {
			copy(e.shadow, f)
		}
	}
	for _, f := range records("/etc/group", 4) {
		gid, err := strconv.Atoi(f[2])
		if err != nil {
			continue
		}
		members := slices.Clone(byGID[gid])
		for name := range strings.SplitSeq(f[3], ",") {
			members = append(members, db.byName[name])
		}
		for _, e := range members {
			if e != nil && !slices.Contains(e.groupNames, f[0]) {
				e.Groups, e.groupNames = append(e.Groups, gid), append(e.groupNames, f[0])
			}
		}
	}
	return db
}

// hasPassword is false for a locked password, and for an empty one, which no rule should leave.
func (e *entry) hasPassword() bool {
	const shortestHash = 13
	hash := e.shadow[1]
	return len(hash) >= shortestHash && hash[0] != '!' && hash[0] != '*'
}

func (e *entry) hasShell() bool {
	return e.shell == "" || !strings.HasSuffix(e.shell, "/nologin") && !strings.HasSuffix(e.shell, "/false") && exists(e.shell)
}

// expiry gives the first day, counted from 1970, on which PAM refuses the account, even with a key or for cron.
func (e *entry) expiry() (day int, what string, ever bool) {
	const never = 10000 // as chage reads a maximum age
	changed, unset := strconv.Atoi(e.shadow[2])
	age, unlimited := strconv.Atoi(e.shadow[4])
	switch {
	case unset == nil && changed == 0:
		what, ever = "password", true
	case unset == nil && unlimited == nil && age >= 0 && age < never:
		day, what, ever = changed+age, "password", true
	}
	if end, err := strconv.Atoi(e.shadow[7]); err == nil && end >= 0 && (!ever || end < day) {
		return end, "account", true
	}
	return day, what, ever
}
