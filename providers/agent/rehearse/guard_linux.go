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
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
)

// toolTimeout limits each program that the guard tries.
const toolTimeout = time.Minute

// problem is something that is wrong with the sandbox as it stands. A fix is blamed for those that are new.
type problem struct {
	state.Harm
	// subject tells problems of one SID apart, and stays the same while the problem lasts.
	subject string
}

func problemf(s sid.SID, subject, format string, args ...any) []problem {
	return []problem{{state.Harm{SID: s, Detail: fmt.Sprintf(format, args...)}, subject}}
}

// trial looks for one kind of problem. What it writes is taken back.
type trial struct {
	// concerns tells whether changes could alter its answer.
	concerns func(sandbox.Changes) bool
	run      func(context.Context) []problem
	// writes is set if run starts programs.
	writes bool
}

// findings holds the latest problems of each trial.
type findings [][]problem

// guard finds harm by trying things, so that it needs to know nothing of any rule.
type guard struct {
	box    *sandbox.Box
	trials []trial
	known  findings
	// untried says what could not be tried even before any fix.
	untried []string
}

func newGuard(ctx context.Context, box *sandbox.Box, j job) (*guard, error) {
	services := services{box, j.Outside, j.Healthchecks}
	access, err := newAccess(ctx, box, j.Login, j.Outside)
	if err != nil {
		return nil, err
	}
	g := &guard{box: box, trials: []trial{
		{concerns: mayAffectLogin, run: access.try, writes: true},
		{concerns: touches("/etc/shadow"), run: access.expiry},
		{concerns: touches("/etc/pam.d", "/etc/authselect", "/usr/lib", "/usr/lib64", "/lib"), run: checkPAM},
		{concerns: touches("/etc/fstab"), run: fstabChecker(j.Outside.Devices)},
		{concerns: touches("/etc/audit"), run: checkAuditActions},
		{concerns: mayAffectServices, run: services.check},
		{concerns: mayAffectFirewall, run: services.checkFirewall},
	}}
	g.trials = slices.Concat(g.trials, validators(), services.commandTrials())
	if _, err := box.Changes(); err != nil {
		return nil, err
	}
	g.known = make(findings, len(g.trials))
	if g.known, err = g.run(ctx, func(trial) bool { return true }); err != nil {
		return nil, err
	}
	for _, p := range g.known[0] {
		g.untried = append(g.untried, "Login and sudo, which fail in the sandbox even before any fix: "+p.Detail)
	}
	return g, nil
}

// inspect repeats the trials that the changes concern.
func (g *guard) inspect(ctx context.Context, changes sandbox.Changes) (findings, error) {
	return g.run(ctx, func(t trial) bool { return t.concerns(changes) })
}

func (g *guard) run(ctx context.Context, due func(trial) bool) (findings, error) {
	found := slices.Clone(g.known)
	var writers []int
	for i, t := range g.trials {
		switch {
		case !due(t):
		case t.writes:
			writers = append(writers, i)
		default:
			found[i] = t.run(ctx)
		}
	}
	if len(writers) == 0 {
		return found, ctx.Err()
	}
	err := g.box.Try(func() {
		for _, i := range writers {
			found[i] = g.trials[i].run(ctx)
		}
	})
	return found, errors.Join(err, ctx.Err())
}

// news returns the problems that were not known.
func (g *guard) news(found findings) []state.Harm {
	var harms []state.Harm
	for i, problems := range found {
		for _, p := range problems {
			if !slices.ContainsFunc(g.known[i], func(old problem) bool { return old.SID == p.SID && old.subject == p.subject }) && !slices.Contains(harms, p.Harm) {
				harms = append(harms, p.Harm)
			}
		}
	}
	return harms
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
			"/etc/audit", "/etc/sysctl.conf", "/etc/sysctl.d", "/usr/lib/sysctl.d", "/etc/modprobe.d", "/etc/default/grub", "/etc/default/grub.d",
			"/etc/systemd", "/etc/fstab", "/etc/rsyslog.conf", "/etc/rsyslog.d", "/etc/aide", "/etc/aide.conf", "/etc/apparmor.d", "/etc/dconf",
			"/etc/issue", "/etc/issue.net", "/etc/motd", "/etc/security/pwquality.conf", "/etc/at.allow", "/etc/at.deny", "/boot")
		return !harmless
	})
}

func mayAffectServices(changes sandbox.Changes) bool {
	return hasEffect(changes, state.UnitEffect) || touches("/etc/systemd", "/run/systemd")(changes) ||
		slices.ContainsFunc(changes.Files, func(c sandbox.Change) bool { return c.After == nil })
}

func mayAffectFirewall(changes sandbox.Changes) bool {
	return hasEffect(changes, state.FirewallEffect) || hasEffect(changes, state.UnitEffect) ||
		touches("/etc/systemd", "/etc/nftables.conf", "/etc/nftables", "/etc/nftables.d", "/etc/sysconfig", "/etc/firewalld", "/etc/NetworkManager")(changes)
}

// gist is the start of a program's complaint, on one line, with what it may quote of the host's files elided.
func gist(ctx context.Context, output string) string {
	lines := strings.FieldsFunc(redact.From(ctx).Output(output), func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.TrimSuffix(strings.Join(strings.Fields(strings.Join(lines[:min(2, len(lines))], "; ")), " "), ".")
}
