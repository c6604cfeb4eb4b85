package effect

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"remedy/config/base/redact"
	"remedy/planner/edit"
	"remedy/providers/system/packages/managers"
	"remedy/providers/system/tool"
)

const askTimeout = 30 * time.Second

// Judge looks at the system that this process sees, and asks each question once. It serves one scan, and is safe
// for concurrent use.
type Judge struct {
	ctx context.Context // of that scan
	// kernel says that what the running kernel has loaded counts, and not only what it would load.
	kernel bool
	asked  sync.Map // from a command line to a function that gives its output

	sysctls    func() bootSysctls
	auditRules func() auditLoad
	sudoers    func() *sudoPolicy
	unfinished func() []string // the names of packages
}

// New returns a Judge. Leave kernel false between fixes, whose modules and audit rules are loaded later, and in a sandbox.
func New(ctx context.Context, kernel bool) *Judge {
	j := &Judge{ctx: ctx, kernel: kernel, sysctls: sync.OnceValue(readBootSysctls), auditRules: sync.OnceValue(readAuditLoad)}
	j.unfinished = sync.OnceValue(managers.Unfinished)
	j.sudoers = sync.OnceValue(j.readSudoPolicy)
	return j
}

// Rule judges the edits of a rule whose check passes.
func (j *Judge) Rule(edits []edit.Edit) Answer {
	if len(edits) == 0 {
		return unknown()
	}
	answer := holds()
	for _, e := range edits {
		answer = answer.and(j.edit(e, edits))
	}
	return answer
}

func (j *Judge) edit(e edit.Edit, all []edit.Edit) Answer {
	switch change := e.Change().(type) {
	case edit.Setting:
		if change.Syntax == edit.SSHD {
			return j.sshd(change)
		}
		return j.setting(change)
	case edit.Sysctl:
		return j.sysctl(change)
	case edit.Module:
		return j.module(change)
	case edit.Mount:
		return mount(change)
	case edit.Audit:
		return j.audit(change)
	case edit.Sudoers:
		return j.sudo(change)
	case edit.PAM:
		return j.pam(change, all)
	case edit.Installation:
		return j.installation(change)
	default:
		return unknown()
	}
}

// installation is needed since a check takes a package for installed as soon as dpkg has begun on it.
func (j *Judge) installation(i edit.Installation) Answer {
	for _, name := range j.unfinished() {
		if name, _, _ := strings.Cut(name, ":"); slices.Contains(i.Packages, name) {
			return mendable("the package %s is only half installed", name)
		}
	}
	return unknown()
}

// ask runs a program that changes nothing. It is not ok if the program is missing or fails.
func (j *Judge) ask(args ...string) (output string, ok bool) {
	once, _ := j.asked.LoadOrStore(strings.Join(args, "\x00"), sync.OnceValues(func() (string, bool) {
		result, err := tool.Command{Args: args, Timeout: askTimeout}.Run(j.ctx)
		return result.Stdout, err == nil
	}))
	return once.(func() (string, bool))()
}

// quote elides text from one of the host's files.
func (j *Judge) quote(text string) string { return redact.From(j.ctx).Setting(text) }
