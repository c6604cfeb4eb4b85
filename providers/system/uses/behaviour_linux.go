package uses

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
)

// behaviour is something that nobody is known to rely on, but of whose end a reviewer should hear.
func behaviour(name, sentence string, lasts bool) Result {
	return Result{Use: state.Use{Kind: state.BehaviourUse, Name: name, Loses: sentence}, SID: sid.BehaviourChanges, Works: lasts,
		Detail: sentence}
}

func loginShellFiles() []string {
	return []string{"/etc/login.defs", "/etc/profile", "/etc/profile.d", "/etc/bash.bashrc", "/etc/bashrc"}
}

var (
	umaskSetting   = regexp.MustCompile(`(?i)^(?:.*[;&]\s*)?umask\s+([0-7]+)`)
	timeoutSetting = regexp.MustCompile(`^[^#]*\bTMOUT=["']?[1-9]`)
)

// tryLoginShells reads the settings that people notice.
func tryLoginShells(context.Context) []Result {
	lines := settings(append(loginShellFiles(), fsys.Glob("/etc/profile.d/*.sh")...)...)
	private := slices.ContainsFunc(lines, func(line string) bool {
		match := umaskSetting.FindStringSubmatch(line)
		if match == nil {
			return false
		}
		mask, _ := strconv.ParseUint(match[1], 8, 32) // it has only octal digits
		return Access(mask)&Read != 0
	})
	return []Result{
		behaviour("umask", "New files that logins and cron jobs write are no longer readable by others, such as a web server (umask).",
			!private),
		behaviour("idle shells", "Idle shells are logged out (TMOUT).", !slices.ContainsFunc(lines, timeoutSetting.MatchString)),
	}
}
