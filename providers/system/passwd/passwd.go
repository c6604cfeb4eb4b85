// Package passwd reads a host's local accounts and groups. Those of a directory service are not known. Start at Read.
package passwd

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// Account is what /etc/passwd and /etc/shadow say of one name.
type Account struct {
	Name, Home, Shell string
	UID, GID          int
	// Shadow is nil for an account that has no line there.
	Shadow *Shadow
}

// Nobody is the id of the account and the group that stand for no one.
const Nobody = 65534

// IsLoginShell is false for the programs that turn a login away.
func IsLoginShell(shell string) bool {
	return path.Base(shell) != "nologin" && path.Base(shell) != "false"
}

// Shadow has the fields of shadow(5) as they are written. One that is not set is empty.
type Shadow struct{ Password, Changed, MinAge, MaxAge, Inactive, Expires string }

// Group is a line of /etc/group. Members lacks those who have it as their primary group.
type Group struct {
	Name    string
	GID     int
	Members []string
}

// Read returns accounts and groups in the order of their files. Of two accounts with one name, the first counts.
// With an error, it returns what it could read.
func Read() (accounts []Account, groups []Group, err error) {
	shadowRecords, shadowErr := records("/etc/shadow", 8)
	shadows := map[string]*Shadow{}
	for _, r := range shadowRecords {
		if shadows[r[0]] == nil {
			shadows[r[0]] = &Shadow{Password: r[1], Changed: r[2], MinAge: r[3], MaxAge: r[4], Inactive: r[6], Expires: r[7]}
		}
	}
	accountRecords, accountErr := records("/etc/passwd", 7)
	seen := map[string]bool{}
	for _, r := range accountRecords {
		uid, badUID := strconv.Atoi(r[2])
		gid, badGID := strconv.Atoi(r[3])
		if badUID == nil && badGID == nil && !seen[r[0]] {
			seen[r[0]] = true
			accounts = append(accounts, Account{Name: r[0], UID: uid, GID: gid, Home: r[5], Shell: r[6], Shadow: shadows[r[0]]})
		}
	}
	groupRecords, groupErr := records("/etc/group", 4)
	for _, r := range groupRecords {
		if gid, err := strconv.Atoi(r[2]); err == nil {
			groups = append(groups, Group{r[0], gid, strings.FieldsFunc(r[3], func(c rune) bool { return c == ',' })})
		}
	}
	return accounts, groups, errors.Join(shadowErr, accountErr, groupErr)
}

// records splits the lines that have at least so many fields. A missing file has none.
func records(file string, fields int) (found [][]string, err error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(text)) {
		// A sign starts a reference to NIS.
		if record := strings.Split(strings.TrimSpace(line), ":"); len(record) >= fields && !strings.ContainsAny(line[:1], "#+-") {
			found = append(found, record)
		}
	}
	return found, err
}
