package undo

import (
	"context"
	"maps"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"remedy/providers/system/packages"
)

// restoreAccounts writes the account files, under the lock that their tools take, from what they hold by then.
func (u *undoing) restoreAccounts(ctx context.Context) {
	var files []*fileUndo
	for _, path := range accountFiles() {
		if f := u.files[path]; f != nil {
			files = append(files, f)
		}
	}
	if len(files) > 0 && !u.DryRun {
		unlock, err := packages.Lock(ctx, string(u.root), accountsLock)
		if err != nil {
			for _, f := range files {
				u.fail(f.change(""), err, f.fixes()...)
			}
			return
		}
		defer unlock()
		u.workOutAccounts(ctx, func() {
			for _, f := range files {
				f.look(u.root)
				u.workOut(f)
			}
		})
	}
	for _, f := range files {
		u.carryOut(f)
	}
}

// accountIDs are the numbers in the local account files.
type accountIDs struct{ users, groups map[uint32]bool }

func (r root) readIDs() accountIDs {
	ids := func(file string) map[uint32]bool {
		found := map[uint32]bool{}
		text, _ := os.ReadFile(r.join(file)) // without it there are no accounts
		for _, fields := range parseAccounts(string(text)) {
			id, _ := strconv.ParseUint(fields[idField], 10, 32) // a bad line counts as root's
			found[uint32(id)] = true
		}
		return found
	}
	return accountIDs{ids(users.public), ids(groups.public)}
}

// disown gives to root what is left of the added paths, if their account has gone.
// The next account to be made would get the same number, and with it these files.
func (u *undoing) disown(before accountIDs) {
	remain := u.root.readIDs()
	if maps.Equal(remain.users, before.users) && maps.Equal(remain.groups, before.groups) {
		return
	}
	adopt := func(path string) error {
		now, err := u.root.inspect(path, nil)
		adopted := now
		if before.users[now.UID] && !remain.users[now.UID] {
			adopted.UID = 0
		}
		if before.groups[now.GID] && !remain.groups[now.GID] {
			adopted.GID = 0
		}
		if err != nil || adopted.equal(now) {
			return err
		}
		if !now.dir() {
			adopted.Perm &^= unix.S_ISUID | unix.S_ISGID
		}
		return u.write(adopted, now, "")
	}
	for _, path := range u.paths() {
		if f := u.files[path]; !f.changes[0].Before.exists() && f.target.exists() {
			if err := u.root.walk(path, adopt); err != nil {
				u.fail(f.change(""), err, f.fixes()...)
			}
		}
	}
}
