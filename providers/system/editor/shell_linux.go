package editor

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
)

var umaskCommand = regexp.MustCompile(`^([^#]*\bumask\s+)([0-7]+)\b(.*)$`)

func applyUmask(u edit.Umask) error {
	found := false
	err := rewriteEach(fsys.Glob(u.Paths...), func(line string) string {
		m := umaskCommand.FindStringSubmatch(line)
		if m == nil {
			return line
		}
		// One in the middle of a line may run only on some condition.
		found = found || strings.TrimSpace(m[1]) == "umask" && strings.TrimSpace(m[3]) == ""
		mask, _ := strconv.ParseUint(m[2], 8, 32) // one that overflows has all bits set
		return fmt.Sprintf("%s%03o%s", m[1], (edit.Mode(mask)|u.Mask)&0o777, m[3])
	})
	if err != nil || found {
		return err
	}
	return rewrite(u.Paths[0], 0o644, func(lines []string) []string { return append(lines, fmt.Sprintf("umask %03o", u.Mask)) })
}

// ownTimeout is read after the files that packages and people usually make.
const ownTimeout = "/etc/profile.d/zz-remedy-tmout.sh"

// timeoutScript is for any shell that reads /etc/profile.d. dash has no typeset, and no shell may set a variable that
// is already read-only.
const timeoutScript = `if command -v typeset >/dev/null 2>&1 && (unset TMOUT) 2>/dev/null; then
    typeset -xr TMOUT=%d
fi`

var timeoutAssignment = regexp.MustCompile(`^([^#]*\bTMOUT=["']?)(\d+)\b(.*)$`)

func applyTimeout(t edit.Timeout) error {
	shortest := t.Seconds
	err := rewriteEach(fsys.Glob("/etc/profile", "/etc/profile.d/*.sh", "/etc/bashrc", "/etc/bash.bashrc"), func(line string) string {
		m := timeoutAssignment.FindStringSubmatch(line)
		if m == nil {
			return line
		}
		if seconds, err := strconv.ParseInt(m[2], 10, 64); err == nil && seconds > 0 && seconds <= t.Seconds {
			shortest = min(shortest, seconds)
			return line
		}
		return fmt.Sprintf("%s%d%s", m[1], t.Seconds, m[3])
	})
	if err != nil {
		return err
	}
	return rewrite(ownTimeout, 0o644, func([]string) []string { return strings.Split(fmt.Sprintf(timeoutScript, shortest), "\n") })
}
