package editor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/passwd"
)

// accounts goes through the shadow suite's own tools, which take the locks that a change of password takes.
func (e *Editor) accounts(ctx context.Context, a edit.Accounts) error {
	u, err := readUsers()
	if err != nil {
		return err
	}
	if a.Change == edit.EmptyGroup {
		return e.emptyGroup(ctx, u, a.Group)
	}
	for _, one := range u.accounts {
		if command := u.commandFor(a, one); command != nil && !e.spares(one.Name) {
			err = errors.Join(err, e.Run(ctx, append(command, one.Name)...))
		}
	}
	return err
}

// commandFor gives the command that brings an account within the rule, or nil.
func (u *users) commandFor(change edit.Accounts, one passwd.Account) []string {
	harmless := []string{"/usr/sbin/nologin", "/sbin/nologin", "/bin/sync", "/sbin/shutdown", "/sbin/halt"}
	switch kind, shadow := change.Change, one.Shadow; {
	case kind == edit.NoShell && u.isService(one) && !slices.Contains(harmless, one.Shell):
		return []string{"usermod", "--shell", harmless[0]}
	case shadow == nil:
		return nil
	case kind == edit.LockEmpty && shadow.Password == "":
		return []string{"usermod", "--lock"}
	case strings.ContainsAny(shadow.Password, "!*"):
		return nil // a locked password does not age
	case kind == edit.MaxAge && !change.Days.Allows(shadow.MaxAge):
		return []string{"chage", "--maxdays", change.Days.Value}
	case kind == edit.MinAge && !change.Days.Allows(shadow.MinAge):
		return []string{"chage", "--mindays", change.Days.Value}
	case kind == edit.InactiveDays && !change.Days.Allows(shadow.Inactive):
		return []string{"chage", "--inactive", change.Days.Value}
	default:
		return nil
	}
}

func (e *Editor) emptyGroup(ctx context.Context, u *users, name string) (err error) {
	i := slices.IndexFunc(u.groups, func(g passwd.Group) bool { return g.Name == name })
	if i < 0 {
		return e.Run(ctx, "groupadd", "--system", name)
	}
	for _, member := range u.groups[i].Members {
		if !e.spares(member) {
			err = errors.Join(err, e.Run(ctx, "gpasswd", "--delete", member, name))
		}
	}
	return err
}
