package effect

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/editor"
	"remedy/providers/system/fsys"
)

// auditLoad is what happens when the audit rules are loaded.
type auditLoad struct {
	editor.AuditLoad
	// silencer is the place of a rule that turns off the auditing of all system calls.
	silencer string
}

var silencingRule = regexp.MustCompile(`^-[aA] (never,task|task,never)$`)

func readAuditLoad() auditLoad {
	rules, _ := editor.ReadAuditLoad() // with none, each answer is unknown
	load := auditLoad{AuditLoad: rules}
	for _, rule := range rules.Rules[:rules.Loaded] {
		if silencingRule.MatchString(strings.Join(strings.Fields(rule.Value), " ")) {
			load.silencer = rule.Place
		}
	}
	return load
}

func (j *Judge) audit(a edit.Audit) Answer {
	wanted, err := regexp.Compile(a.Pattern)
	if err != nil {
		return unknown()
	}
	load := j.auditRules()
	at := slices.IndexFunc(load.Rules, func(rule editor.Assignment) bool { return wanted.MatchString(rule.Value) })
	isRule := strings.HasPrefix(a.Line, "-w ") || strings.HasPrefix(a.Line, "-a ")
	switch {
	case at < 0:
		return unknown()
	case at >= load.Loaded:
		return mendable("auditctl stops before this rule, at %s, %s", load.Rules[load.Loaded].Place, load.Why)
	case isRule && load.silencer != "":
		return blocked("%s turns off the auditing of system calls, with -a never,task", load.silencer)
	case !j.kernel:
		return holds()
	case isRule:
		return j.auditRuleLoaded(strings.Fields(a.Line))
	}
	if status, ok := j.ask("auditctl", "-s"); ok && a.Line == "-e 2" && !strings.Contains(status, "enabled 2\n") {
		return awaitsBoot("the kernel's audit rules are not locked yet: that takes a boot")
	}
	return holds()
}

// auditRuleLoaded looks for the rule's path, system calls and exit status among the kernel's rules. auditctl lists
// those in its own spelling and order, and a site may have grouped the calls differently.
func (j *Judge) auditRuleLoaded(rule []string) Answer {
	listed, ok := j.ask("auditctl", "-l")
	if !ok {
		return holds() // a container has no kernel of its own to ask
	}
	wanted := auditTermsOf(rule)
	if wanted.path != "" && !fsys.Exists(filepath.Dir(wanted.path)) {
		return unknown() // there is nothing to watch
	}
	missing, found := wanted.calls, false
	for line := range strings.Lines(listed) {
		loaded := auditTermsOf(strings.Fields(line))
		if loaded.path == wanted.path && loaded.exit == wanted.exit && (wanted.path != "" || loaded.arch == wanted.arch) && !loaded.never {
			found = true
			missing = slices.DeleteFunc(missing, func(call string) bool {
				return slices.Contains(loaded.calls, call) || slices.Contains(loaded.calls, "all")
			})
		}
	}
	if found && len(missing) == 0 {
		return holds()
	}
	// Fixes load no rules that end in -e 2, since only a boot takes that back.
	load := j.auditRules()
	status, _ := j.ask("auditctl", "-s")
	if strings.Contains(status, "enabled 2\n") || slices.Equal(strings.Fields(load.Rules[len(load.Rules)-1].Value), []string{"-e", "2"}) {
		return awaitsBoot("the kernel lacks this rule, and rules that are locked load only at a boot")
	}
	return blocked("the kernel lacks this rule: see what augenrules --load says")
}

type auditTerms struct {
	path, arch, exit string
	calls            []string
	never            bool
}

func auditTermsOf(words []string) (terms auditTerms) {
	for i := 1; i < len(words); i++ {
		name, value, _ := strings.Cut(words[i], "=")
		switch option := words[i-1]; {
		case option == "-a":
			terms.never = strings.Contains(name, "never")
		case option == "-w":
			terms.path = filepath.Clean(words[i])
		case option == "-S":
			terms.calls = append(terms.calls, strings.Split(name, ",")...)
		case option != "-F":
		case name == "path" || name == "dir":
			terms.path = filepath.Clean(value)
		case name == "arch":
			terms.arch = value
		case name == "exit":
			terms.exit = value
		}
	}
	return terms
}
