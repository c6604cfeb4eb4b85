package scanner

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"remedy/config/base/tail"
	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/scanner/probe"
)

const (
	shellTimeout = time.Minute
	outputKept   = 1 << 10
)

// commandCheck judges by a program.
func (p *pass) commandCheck(wants string, run func() (status int, err error), verdicts map[int]scap.Verdict) judgement {
	var j judgement
	var found []string
	switch {
	case p.host == nil:
	case p.host.Offline():
		j.verdict, j.reason = scap.NotChecked, probe.ErrOfflineScript.Error()
	default:
		status, err := run()
		j.verdict, j.reason = cmp.Or(verdicts[status], scap.Error), fmt.Sprintf("the check ended with exit status %d", status)
		found = []string{fmt.Sprintf("exit status %d", status)}
		if err != nil {
			j.verdict, j.reason, found = scap.Error, err.Error(), []string{"an error: " + err.Error()}
		}
	}
	truth := truthOf(j.verdict)
	j.criteria = func() state.Criterion { return state.Criterion{Truth: truth, Comment: wants, Found: found} }
	return j
}

func (p *pass) shellCheck(check *scap.ShellCheck) judgement {
	output := tail.New(outputKept)
	j := p.commandCheck("the rule's check exits with status 0", func() (int, error) {
		return probe.Script{
			Interpreter: []string{"bash"}, Source: check.Command, Env: append(os.Environ(), probe.SystemPath),
			Stdout: output, Stderr: output, Timeout: cmp.Or(check.Timeout, shellTimeout),
		}.Run(p.ctx)
	}, map[int]scap.Verdict{0: scap.Pass, 1: scap.Fail})
	if said := output.String(); said != "" && j.verdict != scap.Pass {
		return j.saying(p.redactor.Output(said))
	}
	return j
}

// saying adds a check's output.
func (j judgement) saying(output string) judgement {
	criterion := j.criteria()
	criterion.Found = []string{strings.Join(criterion.Found, "") + ": " + output}
	j.criteria, j.reason = func() state.Criterion { return criterion }, j.reason+": "+output
	return j
}

// scriptCheck runs a script as OpenSCAP's Script Check Engine does. Its output is not kept: the site did not
// write it, and cannot tell what it prints.
func (p *pass) scriptCheck(check *scap.ScriptCheck) judgement {
	env, verdicts := []string{probe.SystemPath}, map[int]scap.Verdict{}
	const firstStatus = 101
	for i, name := range strings.Fields("PASS FAIL ERROR UNKNOWN NOT_APPLICABLE NOT_CHECKED NOT_SELECTED INFORMATIONAL FIXED") {
		env = append(env, "XCCDF_RESULT_"+name+"="+strconv.Itoa(firstStatus+i))
		verdicts[firstStatus+i] = scap.Verdict(strings.NewReplacer("_", "", "fixed", "pass").Replace(strings.ToLower(name)))
	}
	for _, export := range check.Exports {
		operator := strings.NewReplacer(" than or equal", "_equal", " than", "", " ", "_").Replace(export.Operator)
		env = append(env, "XCCDF_VALUE_"+export.Name+"="+export.Value,
			"XCCDF_TYPE_"+export.Name+"="+strings.ToUpper(string(export.Type)),
			"XCCDF_OPERATOR_"+export.Name+"="+strings.ToUpper(operator))
	}
	return p.commandCheck(fmt.Sprintf("the content's script %s passes", check.Href), func() (int, error) {
		if !p.host.Privileged() {
			return 0, probe.ErrScriptNeedsRoot
		}
		return probe.Script{Interpreter: interpreter(check.Source), Source: check.Source, Env: env, Timeout: probe.ContentTimeout}.Run(p.ctx)
	}, verdicts)
}

// interpreter reads a script's #! line, which has a program and at most one argument.
func interpreter(source string) []string {
	first, _, _ := strings.Cut(source, "\n")
	line, ok := strings.CutPrefix(first, "#!")
	line = strings.TrimSpace(line)
	if !ok || line == "" {
		return []string{"sh"}
	}
	if program, argument, ok := strings.Cut(line, " "); ok {
		return []string{program, strings.TrimSpace(argument)}
	}
	return []string{line}
}
