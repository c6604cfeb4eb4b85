package undo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"remedy/providers/system/merge"
	"remedy/providers/system/tool"
)

// accountKind is users or groups. Each has a public file and a secret one, which must name the same accounts.
type accountKind struct {
	name           string
	public, secret string
}

var (
	users  = accountKind{"user", "/etc/passwd", "/etc/shadow"}
	groups = accountKind{"group", "/etc/group", "/etc/gshadow"}
)

// accountsLock is the file that lckpwdf(3) locks, for passwd, useradd and PAM alike.
const accountsLock = "/etc/.pwd.lock"

// The indexes of fields.
const (
	idField      = 2
	primaryField = 3 // of passwd
	adminsField  = 2 // of gshadow
	membersField = 3 // of group and gshadow
)

func accountFiles() []string {
	return []string{users.public, users.secret, groups.public, groups.secret}
}

func isAccountFile(path string) bool { return slices.Contains(accountFiles(), path) }

func accountRecords(path string) (merge.Records, bool) {
	switch path {
	case groups.public:
		return merge.Colons(membersField), true
	case groups.secret:
		return merge.Colons(adminsField, membersField), true
	default:
		return merge.Colons(), isAccountFile(path)
	}
}

// accountsUndo has the accounts that stay as they are now, with the reason for each.
type accountsUndo map[accountKind]map[string]string

func (a accountsUndo) kept(path string) map[string]string {
	for kind, names := range a {
		if path == kind.public || path == kind.secret {
			return names
		}
	}
	return nil
}

// accountTable is the fields of each record of an account file, by name.
type accountTable map[string][]string

func parseAccounts(text string) accountTable {
	table := accountTable{}
	for line := range strings.Lines(text) {
		// With empty fields added, a short line needs no special case.
		fields := append(merge.Fields(line), "", "", "")
		table[fields[0]] = fields
	}
	return table
}

// tables reads an account file as it is, and as it is to be.
func (u *undoing) tables(path string) (now, target accountTable) {
	nowText, _ := os.ReadFile(u.root.join(path)) // without the file there are no accounts
	return parseAccounts(string(nowText)), parseAccounts(u.finalText(path))
}

// finalText is what a file is to hold after the undo.
func (u *undoing) finalText(path string) string {
	if f := u.files[path]; f != nil && !f.target.sameContent(f.now) {
		text, _ := u.root.text(f.target) // what is not text names nothing
		return text
	}
	text, _ := readText(u.root.join(path))
	return text
}

// workOutAccounts calls workOut until no account is left half there, or goes while something needs it.
func (u *undoing) workOutAccounts(ctx context.Context, workOut func()) {
	u.accounts = accountsUndo{users: {}, groups: {}}
	workOut()
	files := slices.DeleteFunc(accountFiles(), func(path string) bool { return u.files[path] == nil })
	for len(files) > 0 && (u.keepNeeded(users) || u.keepNeeded(groups)) {
		for _, path := range files {
			u.workOut(u.files[path])
		}
	}
	u.dropDeletedMembers(ctx)
}

// keepNeeded reports whether it has found more accounts that must stay as they are.
func (u *undoing) keepNeeded(kind accountKind) (found bool) {
	now, target := u.tables(kind.public)
	secretNow, secretTarget := u.tables(kind.secret)
	for name := range maps.Keys(mergeKeys(now, target, secretNow, secretTarget)) {
		why := ""
		going, coming := now[name] != nil && target[name] == nil, now[name] == nil && target[name] != nil
		wasPaired := (now[name] == nil) == (secretNow[name] == nil) && len(secretNow) > 0
		switch {
		case u.accounts[kind][name] != "":
		case wasPaired && (target[name] == nil) != (secretTarget[name] == nil) && u.wasPairedBefore(kind, name):
			why = "it has been changed since"
		case going:
			why = u.needs(kind, name, now[name][idField])
		case coming:
			why = u.takenID(kind, name, target)
		}
		if why != "" {
			u.accounts[kind][name], found = fmt.Sprintf("the %s %s stays as it is: %s", kind.name, name, why), true
		}
	}
	return found
}

func mergeKeys(tables ...accountTable) accountTable {
	all := accountTable{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// original reads an account file as the fixes found it.
func (u *undoing) original(path string) accountTable {
	if f := u.files[path]; f != nil {
		text, _ := u.root.text(f.changes[0].Before) // a damaged one is reported when it is written
		return parseAccounts(text)
	}
	return parseAccounts(u.finalText(path))
}

// wasPairedBefore is false for an account that was in only one of its files, which a fix then mended.
func (u *undoing) wasPairedBefore(kind accountKind, name string) bool {
	return (u.original(kind.public)[name] == nil) == (u.original(kind.secret)[name] == nil)
}

// takenID says who has been given the number of an account that a fix deleted.
func (u *undoing) takenID(kind accountKind, name string, target accountTable) string {
	original := u.original(kind.public)
	for other, fields := range target {
		if other != name && fields[idField] == target[name][idField] && original[other] == nil {
			return other + " has its number now"
		}
	}
	return ""
}

// needs says what will still refer to an account that is to go.
func (u *undoing) needs(kind accountKind, name, id string) string {
	if u.keepsAddedAccounts() {
		return "it may be that of a package whose files stay"
	}
	if kind == groups {
		_, accounts := u.tables(users.public)
		for user, fields := range accounts {
			if fields[primaryField] != id {
				continue
			}
			if was := u.original(users.public)[user]; was == nil || was[primaryField] != id {
				return "it is the primary group of " + user
			}
		}
	} else {
		_, all := u.tables(groups.public)
		for group, fields := range all {
			if hasMember(fields, name) && !hasMember(u.original(groups.public)[group], name) {
				return "it has been added to the group " + group
			}
		}
	}
	if file := u.newMention(accountMentions(kind, name)); file != "" {
		return file + " names it"
	}
	return ""
}

func hasMember(group []string, user string) bool {
	return group != nil && slices.Contains(merge.Members(group[membersField]), user)
}

// dropDeletedMembers keeps a user whom someone has deleted since from coming back as a member of a group.
func (u *undoing) dropDeletedMembers(ctx context.Context) {
	for _, path := range []string{groups.public, groups.secret} {
		f := u.files[path]
		if f == nil || f.target.merged == nil {
			continue
		}
		now, _ := u.tables(path)
		_, local := u.tables(users.public)
		var text strings.Builder
		for line := range strings.Lines(*f.target.merged) {
			fields := merge.Fields(line)
			if len(fields) > membersField {
				members := slices.DeleteFunc(merge.Members(fields[membersField]), func(user string) bool {
					returns := !hasMember(now[fields[0]], user)
					return returns && local[user] == nil && tool.Run(ctx, "getent", "passwd", "--", user) != nil
				})
				fields[membersField] = strings.Join(members, ",")
			}
			text.WriteString(strings.Join(fields, ":") + "\n")
		}
		f.target = f.target.withText(text.String())
	}
}
