package uses

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remedy/planner/sid"
	"remedy/planner/state"
)

// A second factor cannot be tried for real, since only its owner has it. So the auth stack is followed as libpam
// would follow it, with one module failing at a time.

// pamLine is one module of an auth stack, or a substack.
type pamLine struct {
	module string
	// onSuccess and onFailure are actions of pam.conf(5): ok, done, bad, die, ignore, or a number of lines to skip.
	onSuccess, onFailure string
	substack             []pamLine
}

var authLine = regexp.MustCompile(`(?i)^-?auth\s+(\w+|\[[^\]]*\])\s+(\S+)`)

func readAuthStack(service string, depth int) (stack []pamLine) {
	const deepest = 16
	files := glob("/etc/pam.d/"+service, "/usr/lib/pam.d/"+service)
	if path.IsAbs(service) {
		files = []string{service}
	}
	if len(files) == 0 || depth > deepest {
		return nil
	}
	for _, line := range settings(files[0]) {
		if included, ok := strings.CutPrefix(line, "@include"); ok {
			line = "auth include " + included
		}
		parts := authLine.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		switch control := strings.ToLower(parts[1]); control {
		case "include":
			stack = append(stack, readAuthStack(parts[2], depth+1)...)
		case "substack":
			stack = append(stack, pamLine{substack: readAuthStack(parts[2], depth+1)})
		default:
			onSuccess, onFailure := pamActions(control)
			stack = append(stack, pamLine{module: strings.TrimSuffix(path.Base(parts[2]), ".so"), onSuccess: onSuccess, onFailure: onFailure})
		}
	}
	return stack
}

func pamActions(control string) (onSuccess, onFailure string) {
	switch control {
	case "required":
		return "ok", "bad"
	case "requisite":
		return "ok", "die"
	case "sufficient":
		return "done", "ignore"
	case "optional":
		return "ok", "ignore"
	}
	actions := map[string]string{}
	for pair := range strings.FieldsSeq(strings.Trim(control, "[]")) {
		result, action, _ := strings.Cut(pair, "=")
		actions[result] = action
	}
	return cmp.Or(actions["success"], actions["default"], "bad"), cmp.Or(actions["auth_err"], actions["default"], "bad")
}

// pamRun is the state of one authentication.
type pamRun struct {
	succeeds       func(module string) bool
	passed, failed bool
}

func (r *pamRun) follow(stack []pamLine) {
	for i := 0; i < len(stack); i++ {
		line := stack[i]
		if line.module == "" {
			r.follow(line.substack)
			continue
		}
		action, succeeded := line.onFailure, r.succeeds(line.module)
		if succeeded {
			action = line.onSuccess
		}
		switch action {
		case "ok", "done":
			r.passed, r.failed = r.passed || succeeded, r.failed || !succeeded
		case "bad", "die":
			r.failed = true
		default:
			skipped, _ := strconv.Atoi(action) // none for ignore
			i += skipped
		}
		if action == "die" || action == "done" && !r.failed {
			return
		}
	}
}

// password stands for all the modules that check one, since each may take another's place.
const password = "the password"

// factorOf names what a module asks of a user. It is empty for one that asks nothing.
func factorOf(module string) string {
	switch strings.TrimPrefix(module, "pam_") {
	case "unix", "sss", "ldap", "krb5", "winbind", "systemd_home", "extrausers":
		return password
	case "permit", "deny", "rootok", "env", "faildelay", "faillock", "tally2", "cap", "group", "localuser", "usertype", "succeed_if", "wheel":
		return ""
	}
	return module
}

// admits follows the stack for a user who lacks one factor, or none. conditions is what tests of the user answer.
func admits(stack []pamLine, lacking string, conditions bool) bool {
	run := pamRun{succeeds: func(module string) bool {
		switch module {
		case "pam_deny", "pam_rootok":
			return false
		case "pam_succeed_if", "pam_wheel":
			return conditions
		}
		return lacking == "" || factorOf(module) != lacking
	}}
	run.follow(stack)
	return run.passed && !run.failed
}

func factors(stack []pamLine) (all []string) {
	for _, line := range stack {
		all = append(append(all, factorOf(line.module)), factors(line.substack)...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(factor string) bool { return factor == "" })
}

func (s *Survey) tryPAM(context.Context) (results []Result) {
	passwords := slices.ContainsFunc(s.others(), func(a Account) bool { return a.Password })
	for _, service := range []string{"sshd", "login", "sudo", "sudo-i", "su", "su-l"} {
		stack := readAuthStack(service, 0)
		use := state.Use{Kind: state.AccountUse, Name: "PAM service " + service, Evidence: "its stack asks for it"}
		for _, factor := range factors(stack) {
			use.Loses = "its need for " + factor
			for _, conditions := range []bool{true, false} {
				results = append(results, Result{
					Use: use, SID: sid.RefusalLost, Aspect: strconv.FormatBool(conditions), Group: "pam " + service + factor,
					LostIfAbsent: true, Works: !admits(stack, factor, conditions),
					Detail: fmt.Sprintf("%s would let a user in without %s.", use.Name, factor),
				})
			}
		}
		if passwords && len(stack) > 0 {
			use.Loses, use.Evidence = "all logins by password", "accounts have passwords"
			results = append(results, Result{Use: use, SID: sid.AccountLost, Works: admits(stack, "", true) || admits(stack, "", false)})
		}
	}
	return results
}
