package uses

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/pam"
)

// A second factor cannot be tried for real, since only its owner has it. So the auth stack is followed as libpam
// would follow it, with one module failing at a time.

func nameOf(line pam.Line) string { return strings.TrimSuffix(line.Module, ".so") }

// pamRun is the state of one authentication.
type pamRun struct {
	succeeds       func(module string) bool
	passed, failed bool
}

func (r *pamRun) follow(stack []pam.Line) {
	for i := 0; i < len(stack); i++ {
		line := stack[i]
		if line.Module == "" {
			r.follow(line.Substack)
			continue
		}
		action, succeeded := line.OnFailure, r.succeeds(nameOf(line))
		if succeeded {
			action = line.OnSuccess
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
func admits(stack []pam.Line, lacking string, conditions bool) bool {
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

func factors(stack []pam.Line) (all []string) {
	for _, line := range stack {
		all = append(append(all, factorOf(nameOf(line))), factors(line.Substack)...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(factor string) bool { return factor == "" })
}

func (s *Survey) tryPAM(context.Context) (results []Result) {
	passwords := slices.ContainsFunc(s.others(), func(a Account) bool { return a.Password })
	for _, service := range []string{"sshd", "login", "sudo", "sudo-i", "su", "su-l"} {
		stack := pam.Read(service, "auth")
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
