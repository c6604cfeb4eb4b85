package rehearse

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"remedy/config/base/redact"
	"remedy/config/base/subtree"
	"remedy/planner/edit"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
	"remedy/providers/system/uses"
)

// toolTimeout limits each program that a probe runs.
const toolTimeout = time.Minute

// problem is something that is wrong with the sandbox as it stands. A fix is blamed for those that are new.
type problem struct {
	state.Harm
	// subject tells problems of one SID apart, and stays the same while the problem lasts.
	subject string
	// item is what a fix would have to leave alone in order to avoid it, if that is known.
	item edit.Item
	// lost is set if a probe of the survey found it.
	lost *uses.Result
}

func problemf(s sid.SID, subject, format string, args ...any) []problem {
	return []problem{{Harm: state.Harm{SID: s, Detail: fmt.Sprintf(format, args...)}, subject: subject}}
}

// costing names the use that the problems cost.
func costing(use state.Use, problems []problem) []problem {
	for i := range problems {
		problems[i].Use = use
	}
	return problems
}

// probe looks for one kind of problem. What it writes is taken back.
type probe struct {
	// concerns tells whether changes could alter its answer.
	concerns func(sandbox.Changes) bool
	run      func(context.Context) []problem
	// writes is set if run starts programs.
	writes bool
}

// findings holds the latest problems of each probe.
type findings [][]problem

// inspector finds harm by trying things, so that it needs to know nothing of any rule.
type inspector struct {
	box    *sandbox.Box
	probes []probe
	known  findings
	// untried says what could not be tried even before any fix.
	untried []string
}

// newInspector tries the wanted probes on the sandbox as it is. Only those may be repeated.
func newInspector(ctx context.Context, box *sandbox.Box, j job, wanted func(probe) bool) (*inspector, error) {
	login, err := newAccess(ctx, box, j.Login, j.Uses)
	if err != nil {
		return nil, err
	}
	needs := needs{box, j.Uses, j.Healthchecks}
	in := &inspector{box: box, probes: slices.Concat([]probe{
		{concerns: mayAffectLogin, run: login.try, writes: true},
		{concerns: touches("/etc/pam.d", "/etc/authselect", "/usr/lib", "/usr/lib64", "/lib"), run: checkPAM},
		{concerns: touches("/etc/fstab"), run: fstabChecker(j.Devices)},
		{concerns: touches("/etc/audit"), run: checkAuditActions},
		{concerns: mayAffectServices, run: needs.checkServices},
		{concerns: mayAffectFirewall, run: needs.checkFirewall},
	}, validators(), needs.commandProbes(), useProbes(ctx, box, j.Uses))}
	if _, err := box.Changes(); err != nil {
		return nil, err
	}
	in.known = make(findings, len(in.probes))
	in.known, err = in.run(ctx, wanted)
	if err != nil {
		return nil, err
	}
	for _, p := range in.known[0] {
		in.untried = append(in.untried, "Login and sudo, which fail in the sandbox even before any fix: "+p.Detail)
	}
	return in, nil
}

// inspection is the state of the sandbox after a fix.
type inspection struct {
	changes sandbox.Changes
	found   findings
	// caused are the problems that were not there before the fix.
	caused []problem
}

// inspect repeats the probes that the changes concern.
func (in *inspector) inspect(ctx context.Context, changes sandbox.Changes) (inspection, error) {
	found, err := in.run(ctx, func(p probe) bool { return !changes.Empty() && p.concerns(changes) })
	caused := othersFiles(changes)
	for i, problems := range found {
		for _, p := range problems {
			same := func(other problem) bool { return other.SID == p.SID && other.subject == p.subject }
			if !slices.ContainsFunc(in.known[i], same) {
				caused = append(caused, p)
			}
		}
	}
	return inspection{changes, found, caused}, err
}

func (in *inspector) run(ctx context.Context, due func(probe) bool) (findings, error) {
	found := slices.Clone(in.known)
	var writers []int
	for i, p := range in.probes {
		switch {
		case !due(p):
		case p.writes:
			writers = append(writers, i)
		default:
			found[i] = p.run(ctx)
		}
	}
	if len(writers) == 0 {
		return found, ctx.Err()
	}
	err := in.box.Try(func() {
		for _, i := range writers {
			found[i] = in.probes[i].run(ctx)
		}
	})
	return found, errors.Join(err, ctx.Err())
}

func touches(paths ...string) func(sandbox.Changes) bool {
	return func(changes sandbox.Changes) bool {
		return slices.ContainsFunc(changes.Files, func(c sandbox.Change) bool { return subtree.Within(c.Path, paths...) })
	}
}

func hasEffect(changes sandbox.Changes, kind state.EffectKind) bool {
	return slices.ContainsFunc(changes.Effects, func(e state.Effect) bool { return e.Kind == kind })
}

// mayAffectLogin lists what cannot, so that an unforeseen way to break a login is still tried.
func mayAffectLogin(changes sandbox.Changes) bool {
	return hasEffect(changes, state.MountEffect) || slices.ContainsFunc(changes.Files, func(c sandbox.Change) bool {
		harmless := noise(c) && path.Base(c.Path) != "nologin" || strings.HasPrefix(c.Path, "/etc/cron") || subtree.Within(c.Path,
			"/etc/audit", "/etc/sysctl.conf", "/etc/sysctl.d", "/usr/lib/sysctl.d", "/etc/modprobe.d", "/etc/default/grub",
			"/etc/default/grub.d",
			"/etc/systemd", "/etc/fstab", "/etc/rsyslog.conf", "/etc/rsyslog.d", "/etc/aide", "/etc/aide.conf", "/etc/apparmor.d",
			"/etc/dconf",
			"/etc/issue", "/etc/issue.net", "/etc/motd", "/etc/security/pwquality.conf", "/etc/at.allow", "/etc/at.deny", "/boot")
		return !harmless
	})
}

func mayAffectServices(changes sandbox.Changes) bool {
	return hasEffect(changes, state.UnitEffect) || touches("/etc/systemd", "/run/systemd")(changes) ||
		slices.ContainsFunc(changes.Files, func(c sandbox.Change) bool { return c.After == nil })
}

func mayAffectFirewall(changes sandbox.Changes) bool {
	return hasEffect(changes, state.FirewallEffect) || hasEffect(changes, state.UnitEffect) || touches(uses.FirewallFiles()...)(changes)
}

// gist is the start of a program's complaint, on one line, with what it may quote of the host's files elided.
func gist(ctx context.Context, output string) string {
	lines := strings.FieldsFunc(redact.From(ctx).Output(output), func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.TrimSuffix(strings.Join(strings.Fields(strings.Join(lines[:min(2, len(lines))], "; ")), " "), ".")
}
