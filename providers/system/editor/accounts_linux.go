package editor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remedy/planner/edit"
)

// accounts goes through the shadow suite's own tools, which take the locks that a change of password takes.
func (e *Editor) accounts(ctx context.Context, a edit.Accounts) error {
	u, err := readUsers()
	if err != nil {
		return err
	}
	commands := map[string][]string{}
	var names []string
	switch a.Change {
	case edit.EmptyGroup:
		return e.emptyGroup(ctx, u, a.Group)
	case edit.NoShell:
		harmless := []string{"/usr/sbin/nologin", "/sbin/nologin", "/bin/sync", "/sbin/shutdown", "/sbin/halt"}
		for _, one := range u.accounts {
			if u.isService(one) && !slices.Contains(harmless, one.shell) {
				names, commands[one.name] = append(names, one.name), []string{"usermod", "--shell", harmless[0]}
			}
		}
	default:
		shadow, err := records("/etc/shadow", 9)
		if err != nil {
			return err
		}
		for _, record := range shadow {
			if command := shadowChange(a, record); command != nil {
				names, commands[record[0]] = append(names, record[0]), command
			}
		}
	}
	for _, name := range names {
		if !e.spares(name) {
			err = errors.Join(err, e.Run(ctx, append(commands[name], name)...))
		}
	}
	return err
}

// shadowChange is the command that brings a line of /etc/shadow within the rule, or nil.
func shadowChange(a edit.Accounts, record []string) []string {
	password, minAge, maxAge, inactive := record[1], record[3], record[4], record[6]
	switch {
	case a.Change == edit.LockEmpty && password == "":
		return []string{"usermod", "--lock"}
	case strings.ContainsAny(password, "!*"):
		return nil // a locked password does not age
	case a.Change == edit.MaxAge && !a.Days.Allows(maxAge):
		return []string{"chage", "--maxdays", a.Days.Value}
	case a.Change == edit.MinAge && !a.Days.Allows(minAge):
		return []string{"chage", "--mindays", a.Days.Value}
	case a.Change == edit.InactiveDays && !a.Days.Allows(inactive):
		return []string{"chage", "--inactive", a.Days.Value}
	default:
		return nil
	}
}

func (e *Editor) emptyGroup(ctx context.Context, u *users, name string) (err error) {
	i := slices.IndexFunc(u.groups, func(g group) bool { return g.name == name })
	if i < 0 {
		return e.Run(ctx, "groupadd", "--system", name)
	}
	for _, member := range u.groups[i].members {
		if !e.spares(member) {
			err = errors.Join(err, e.Run(ctx, "gpasswd", "--delete", member, name))
		}
	}
	return err
}
