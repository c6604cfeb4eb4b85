package fixes

import (
	"strconv"
	"strings"

	"remedy/config/base/shell"
	"remedy/planner/plan"
)

// aideSkipsWatchdog keeps the watchdog's unit out of the database. The unit is there only while remedy runs, so each
// later check would report it as removed.
const aideSkipsWatchdog = `!/(usr/lib|etc)/systemd/system/(sysinit\.target\.wants/)?remedy-watchdog\.service$`

// aide covers the rules for AIDE. Debian's package comes with no configuration. The recommended aide-common has
// one, but takes longer to install than all other fixes together, so a host without it gets a configuration of ours.
func aide(rule Rule) *Fix {
	database := rule.ID == "aide_build_database"
	timer, _ := rule.Other("aide_periodic_checking_systemd_timer")
	var fix *Fix
	switch {
	case !rule.debian() && database:
		script := strings.ReplaceAll(rule.Script, "aide --init", "aide --init --before "+shell.Quote(aideSkipsWatchdog))
		fix = &Fix{Script: script, Source: plan.FromBuiltin}
	case !rule.debian():
		return nil
	case rule.ID == "package_aide_installed" && strings.Contains(timer, "dailyaidecheck"):
		return install("aide", "aide-common")
	case database:
		fix = builtin("aide_config", arg{"wants_former", strconv.FormatBool(strings.Contains(rule.Script, "^database=file:"))},
			arg{"skip_watchdog", aideSkipsWatchdog})
		fix.Script += source("aide_database")
	case rule.ID == "aide_scan_notification" && rule.Script != "":
		fix = builtin("aide_config")
		fix.Script += source("aide_mail") + rule.Script
	case strings.HasPrefix(string(rule.ID), "aide_") && rule.Script != "":
		// The content's unit names a path where Debian has no aide, and no configuration, so it would never check.
		fix = builtin("aide_config")
		fix.Script += strings.ReplaceAll(rule.Script, "ExecStart=/usr/sbin/aide --check", "ExecStart=/usr/bin/aide --config /etc/aide/aide.conf --check")
	default:
		return nil
	}
	// The database must describe the hardened host.
	fix.Last = database
	return fix
}
