package rehearse

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/config/base/redact"
	"remedy/planner/platform"
	"remedy/planner/sid"
	"remedy/providers/system/daemons"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

// validators ask what the guard of an apply would ask, of each daemon whose validator works in the sandbox.
func validators() (probes []probe) {
	for _, d := range platform.Daemons() {
		if d.NeedsHost || d.Validate == nil {
			continue
		}
		probes = append(probes, probe{concerns: touches(d.Paths...), writes: true, run: func(ctx context.Context) []problem {
			if err := daemons.Check(ctx, d); err != nil {
				return problemf(d.Hazard, "", "The configuration of %s would be invalid: %s.", d.Name, gist(ctx, tool.Said(err)))
			}
			return nil
		}})
	}
	return probes
}

var (
	pamComment = regexp.MustCompile(`#.*|\\\n`)
	pamLine    = regexp.MustCompile(`(?i)^(-?)(?:auth|account|password|session)\s+(required|requisite|sufficient|optional|include|substack|\[[^\]]*\])\s+(\S+)`)
)

// checkPAM finds lines that make a whole service fail: bad syntax, or a module or file that is missing.
func checkPAM(ctx context.Context) []problem {
	services, _ := filepath.Glob("/etc/pam.d/*")
	modules, configs := pamModuleDirs(), []string{"/etc/pam.d", "/usr/lib/pam.d"}
	var problems []problem
	for _, service := range services {
		if strings.ContainsAny(path.Base(service), ".~") {
			continue // a backup, which no service reads
		}
		text, _ := os.ReadFile(service)
		for line := range strings.Lines(pamComment.ReplaceAllString(string(text), " ")) {
			line = strings.TrimSpace(line)
			if fault := pamFault(line, modules, configs); fault != "" {
				problems = append(problems, problemf(sid.PAMInvalid, service+fault, "%s would %s.", service,
					redact.From(ctx).Output(fault))...)
			}
		}
	}
	return problems
}

func pamFault(line string, modules, configs []string) string {
	found := func(name string, dirs []string) bool {
		return path.IsAbs(name) && fsys.Exists(name) || slices.ContainsFunc(dirs, func(dir string) bool { return fsys.Exists(dir + "/" + name) })
	}
	if included, ok := strings.CutPrefix(line, "@include"); ok {
		line = "auth include " + included
	}
	parts := pamLine.FindStringSubmatch(line)
	if line == "" {
		return ""
	} else if parts == nil {
		// Arguments may hold a password.
		words := strings.Fields(line)
		return "have a line that PAM cannot read, starting \"" + strings.Join(words[:min(3, len(words))], " ") + "\""
	}
	switch control, name := strings.ToLower(parts[2]), parts[3]; {
	case control == "include" || control == "substack":
		if !found(name, configs) {
			return "include " + name + ", which does not exist"
		}
	case parts[1] == "-" || control == "optional" || control == "sufficient" || strings.Contains(control, "module_unknown=ignore"):
	case !found(name, modules):
		return "need the module " + name + ", which is not installed"
	}
	return ""
}

var haltingAction = regexp.MustCompile(`(?im)^\s*(disk_full_action|disk_error_action|(?:admin_)?space_left_action)\s*=\s*(halt|single)\b`)

func checkAuditActions(context.Context) []problem {
	text, _ := os.ReadFile("/etc/audit/auditd.conf")
	var problems []problem
	for _, setting := range haltingAction.FindAllStringSubmatch(string(text), -1) {
		name, value := strings.ToLower(setting[1]), strings.ToLower(setting[2])
		action := map[string]string{"halt": "halt", "single": "drop to single-user mode, without a network,"}[value]
		problems = append(problems, problemf(sid.HaltOnFullDisk, name,
			"The host would %s when the audit log's disk fills up or fails (%s = %s).", action, name, value)...)
	}
	return problems
}
