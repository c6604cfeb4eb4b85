package editor

import (
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
)

const (
	auditRulesDir = "/etc/audit/rules.d/"
	// auditRulesFile is what augenrules makes of that directory.
	auditRulesFile = "/etc/audit/audit.rules"
)

var (
	// auditControl matches the options that are set and not added, of which the last counts.
	auditControl = regexp.MustCompile(`^-[bef]\b`)
	auditLock    = regexp.MustCompile(`^\s*-e\s`)
)

func addAuditRule(a edit.Audit) error {
	wanted, err := regexp.Compile(a.Pattern)
	if err != nil {
		return err
	}
	home, first, files := auditRulesDir+a.File, auditRulesDir+"00-remedy.rules", auditRulesDir+"*.rules"
	if loadsOneAuditFile() {
		home, first, files = auditRulesFile, auditRulesFile, auditRulesFile
	}
	matches := 0
	err = rewriteEach(fsys.Glob(files), func(line string) string {
		if wanted.MatchString(line) {
			matches++
		} else if control := auditControl.FindString(a.Line); control != "" && control == auditControl.FindString(strings.TrimSpace(line)) {
			return commentOut(line)
		}
		if a.Once && matches > 1 && wanted.MatchString(line) {
			return commentOut(line)
		}
		return line
	})
	if err == nil && matches == 0 {
		err = rewrite(home, 0o600, func(lines []string) []string { return withAuditLine(lines, a.Line) })
	}
	if err != nil {
		return err
	}
	if load, err := ReadAuditLoad(); load.Loaded == len(load.Rules) || err != nil {
		return err
	}
	return rewrite(first, 0o600, func(lines []string) []string { return withAuditLine(lines, "-c") })
}

// withAuditLine puts -c first, since it covers only what follows, and a rule ahead of the -e that would lock it out.
func withAuditLine(lines []string, line string) []string {
	at := slices.IndexFunc(lines, auditLock.MatchString)
	if line == "-c" {
		at = 0
	} else if at < 0 {
		at = len(lines)
	}
	return slices.Insert(lines, at, line)
}

func loadsOneAuditFile() bool {
	unit, _ := readLines("/usr/lib/systemd/system/auditd.service") // without one, nothing loads any
	return slices.ContainsFunc(unit, func(line string) bool { return strings.HasPrefix(line, "ExecStartPost=-/sbin/auditctl") })
}
