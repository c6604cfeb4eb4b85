package effect

import (
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/pam"
)

// pam wants the module to be able to refuse: when it fails, no way through the stack may end in success.
func (j *Judge) pam(p edit.PAM, all []edit.Edit) Answer {
	if !p.Enable {
		return unknown()
	}
	kind, services := "password", []string{"passwd"}
	switch p.Module {
	case edit.Wheel:
		kind, services = "auth", []string{"su"}
	case edit.Faillock:
		kind, services = "auth", []string{"login", "sshd"}
	default:
	}
	answer := Answer{}
	for _, service := range services {
		if stack := pam.Read(service, kind); len(stack) > 0 {
			answer = answer.and(j.pamService(p, service, stack, all))
		}
	}
	if answer.Standing == 0 {
		return unknown()
	}
	return answer
}

func (j *Judge) pamService(p edit.PAM, service string, stack []pam.Line, all []edit.Edit) Answer {
	// With "deny", pam_wheel keeps one group out and lets everyone else in.
	isJudged := func(l pam.Line) bool {
		return l.Module == p.Module.File() && !slices.Contains(l.Arguments, "deny")
	}
	judged := slices.DeleteFunc(pam.Flatten(stack), func(l pam.Line) bool { return !isJudged(l) })
	if len(judged) == 0 {
		return mendable("%s is not in the PAM stack of %s", p.Module.File(), service)
	}
	// pam_wheel must stop everyone but root. The others guard local passwords, whatever else may let a user in.
	bypassed := passes(stack, p.Module != edit.Wheel, func(l pam.Line) bool { return isJudged(l) || l.Module == "pam_rootok.so" })
	switch {
	case bypassed && p.Module == edit.Wheel:
		return mendable("su can succeed without the consent of %s at %s", p.Module.File(), judged[0].Place)
	case bypassed:
		return blocked("%s can succeed without the consent of %s at %s", service, p.Module.File(), judged[0].Place)
	}
	answer := holds()
	for _, line := range judged {
		for _, argument := range line.Arguments {
			key, value, _ := strings.Cut(argument, "=")
			if slices.ContainsFunc(all, func(e edit.Edit) bool {
				return e.Setting != nil && e.Setting.Key == key && !e.Setting.Want.Incomplete && !allows(e.Setting.Want, value)
			}) {
				answer = mendable("%s gives %s the argument %s, which outranks its file", line.Place, p.Module.File(), j.quote(argument))
			}
		}
	}
	return answer
}
