package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"remedy/config/base/redact"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
)

// accountChanges words a change to one of the account tables as facts. It is empty for any other file.
func accountChanges(c sandbox.Change, r *redact.Redactor, today time.Time) (changes []state.AccountChange) {
	words := map[string]func(was, now []string) []string{
		"/etc/passwd": func(was, now []string) []string { return passwdChanges(was, now, r) },
		"/etc/shadow": func(was, now []string) []string { return shadowChanges(was, now, today) },
		"/etc/group":  groupChanges,
	}[c.Path]
	if words == nil {
		return nil
	}
	before, after := accountTable(c.Before), accountTable(c.After)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if slices.Equal(before[name], after[name]) {
			continue
		}
		for _, change := range words(before[name], after[name]) {
			changes = append(changes, state.AccountChange{Name: r.String(name), Change: r.String(change)})
		}
	}
	return changes
}

// accountTable maps each name to its fields, of which there are always as many as shadow has.
func accountTable(e *sandbox.Entry) map[string][]string {
	const fewest, most = 4, 9
	content, _ := e.Content() // the file is listed anyway
	table := map[string][]string{}
	for line := range strings.Lines(string(content)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= fewest && !strings.HasPrefix(line, "#") {
			table[fields[0]] = append(fields, make([]string, most)...)[:most]
		}
	}
	return table
}

func fieldChange(label, was, now string) string {
	return fmt.Sprintf("%s %s to %s", label, cmp.Or(was, "none"), cmp.Or(now, "none"))
}

func passwdChanges(was, now []string, r *redact.Redactor) (changes []string) {
	const password, uid, comment, shell = 1, 2, 4, 6
	switch {
	case was == nil && now[uid] == "0":
		return []string{"new account with uid 0, as root has"}
	case was == nil:
		return []string{"new account, with the shell " + r.Setting(now[shell])}
	case now == nil:
		return []string{"account removed"}
	}
	for i, label := range []string{password: "password field", "uid", "group id", "comment", "home", "shell"} {
		switch {
		case was[i] == now[i]:
		case i == password || i == comment:
			changes = append(changes, label+" changes")
		default:
			changes = append(changes, fieldChange(label, r.Setting(was[i]), r.Setting(now[i])))
		}
	}
	return changes
}

func shadowChanges(was, now []string, today time.Time) (changes []string) {
	const password, lastChange, maxAge, day = 1, 2, 4, 24 * 60 * 60
	isLocked := func(hash string) bool { return strings.HasPrefix(hash, "!") || strings.HasPrefix(hash, "*") }
	switch {
	case now == nil || was == nil && isLocked(now[password]):
		return nil // passwd tells of these
	case was == nil:
		was = make([]string, len(now))
	}
	switch {
	case was[password] == now[password]:
	case isLocked(now[password]):
		changes = append(changes, "password locked")
	case now[password] == "":
		changes = append(changes, "password removed, so that none is needed")
	default:
		changes = append(changes, "password set or unlocked")
	}
	for i, label := range []string{lastChange: "day of the last password change", "min age", "max age", "days of warning", "inactive days", "day of expiry"} {
		if label == "" || was[i] == now[i] {
			continue
		}
		change := fieldChange(label, digitsOf(was[i]), digitsOf(now[i]))
		changed, noDay := strconv.ParseInt(now[lastChange], 10, 64)
		age, noAge := strconv.ParseInt(now[maxAge], 10, 64)
		if end := time.Unix((changed+age)*day, 0).UTC(); i == maxAge && noDay == nil && noAge == nil && age >= 0 && end.Before(today) {
			change += ": expired since " + end.Format(time.DateOnly)
		}
		changes = append(changes, change)
	}
	return changes
}

func digitsOf(field string) string {
	if strings.Trim(field, "-0123456789") != "" {
		return redact.Elided
	}
	return field
}

func groupChanges(was, now []string) (changes []string) {
	const gid, members = 2, 3
	switch {
	case now == nil:
		return []string{"group removed"}
	case was == nil && now[members] == "":
		return []string{"new group"}
	case was == nil:
		return []string{"new group of " + now[members]}
	}
	for i, label := range []string{gid: "group id", "members"} {
		if label != "" && was[i] != now[i] {
			changes = append(changes, fieldChange(label, was[i], now[i]))
		}
	}
	return changes
}
