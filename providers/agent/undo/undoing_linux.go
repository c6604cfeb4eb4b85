package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"remedy/config/scap"
	"remedy/planner/platform"
	"remedy/providers/agent/wire"
	"remedy/providers/system/live"
)

// undoing is one pass at taking fixes back. It plans all of it, changing nothing, and then carries that out.
type undoing struct {
	Mode
	store     *Store
	root      root
	first     *checkpoint
	parts     []*part
	recording *Recording // nil if this undo need not be undone in turn
	// sandboxed says that this is a rehearsal, whose mounts are not the host's.
	sandboxed bool
	report    wire.Report

	boot      string
	unmounted unmounted
	partOf    map[*fix]*part
	stays     map[scap.RuleID]string // by rule; those of an old run share the empty one
	files     map[string]*fileUndo   // all but the paths whose attributes alone changed, which are streamed
	busyDirs  map[string]bool
	modules   map[string]string // the PAM modules that stay, with the reason
	accounts  accountsUndo
	packages  []*packageUndo
	live      liveUndo
	rests     rests
	restored  []string // the configuration files that went back
	replaced  []string // the programs and libraries that did
	written   unflushed
}

func (u *undoing) run(ctx context.Context) (wire.Report, error) {
	var rules []scap.RuleID
	for _, p := range u.parts {
		for _, rule := range p.ruleNames() {
			if !p.cancelled && !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	if err := u.plan(ctx); err != nil {
		return wire.Report{}, err
	}
	u.setLive(ctx, beforeFiles)
	unlock := u.removePackages(ctx)
	u.restoreFiles(ctx)
	unlock()
	u.reinstatePackages(ctx)
	u.deriveAgain(ctx)
	u.refreshDaemons(ctx)
	u.setLive(ctx, afterFiles)
	u.checkLive(ctx)
	if slices.ContainsFunc(u.parts, func(p *part) bool { return p.Blind }) {
		u.report.Left.Add(wire.Change{Subject: wire.File, Name: "/", Action: wire.Modified,
			Reason: "this host did not let remedy watch the fixes, so files that they changed outside /etc, /boot and the rehearsal stay"})
	}
	for _, rule := range rules {
		u.report.Rules = append(u.report.Rules, wire.RuleUndo{Rule: rule, Stays: u.stays[rule]})
	}
	if u.DryRun {
		return u.report, nil
	}
	if err := u.rests.save(); err != nil || u.report.Incomplete && !u.WholeRules {
		return u.report, err
	}
	return u.report, u.noteUndone()
}

// ruleNames are the names under which the part is reported.
func (p *part) ruleNames() []scap.RuleID {
	if len(p.Rules) == 0 && !p.Boot && !p.isUndo() {
		return []scap.RuleID{""}
	}
	return p.rules
}

func (u *undoing) plan(ctx context.Context) (err error) {
	u.stays, u.written = map[scap.RuleID]string{}, unflushed{root: u.root}
	u.boot, err = live.BootID()
	err = errors.Join(err, u.rests.load(u.store))
	if err != nil {
		return err
	}
	if u.root.running() && !u.sandboxed {
		u.unmounted = findUnmounted(ctx, u.first)
	}
	// Leaving one rule in place can put its lines in the way of another, so go round until none is left out.
	for {
		if err := u.planFiles(ctx); err != nil {
			return err
		}
		if !u.WholeRules || !u.leaveConflicts() {
			break
		}
	}
	u.planLive(ctx)
	return nil
}

func (u *undoing) planFiles(ctx context.Context) error {
	u.partOf, u.modules = map[*fix]*part{}, nil
	for _, p := range u.parts {
		u.partOf[p.fix] = p
	}
	if err := errors.Join(u.collect(), u.readPackages(ctx)); err != nil {
		return err
	}
	u.findBusyDirs()
	u.workOutAll(ctx)
	if u.choosePackageWays(ctx) {
		u.workOutAll(ctx)
	}
	return nil
}

// collect finds the paths whose content or existence the parts changed, each with all its changes.
func (u *undoing) collect() error {
	known := u.files
	u.files = map[string]*fileUndo{}
	for _, p := range u.parts {
		err := p.changes(func(c fileChange) error {
			if c.action() != wire.Attributes && u.files[c.path()] == nil && u.unmounted.hides(c.path()) == nil {
				u.files[c.path()] = &fileUndo{path: c.path()}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, p := range u.parts {
		err := p.changes(func(c fileChange) error {
			if f := u.files[c.path()]; f != nil {
				f.changes = append(f.changes, c)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for path, f := range u.files {
		if earlier := known[path]; earlier != nil {
			f.now, f.unreadable = earlier.now, earlier.unreadable
		} else {
			f.look(u.root)
		}
	}
	return nil
}

func (u *undoing) paths() []string { return slices.Sorted(maps.Keys(u.files)) }

func (u *undoing) workOutAll(ctx context.Context) {
	u.workOutAccounts(ctx, func() {
		for _, f := range u.files {
			u.workOut(f)
		}
	})
}

// leaveConflicts takes out the rules of which a change has been changed again, and reports whether there were any.
func (u *undoing) leaveConflicts() bool {
	left := map[*fix]bool{}
	for _, path := range u.paths() {
		for _, o := range u.files[path].outcomes {
			// An old record cannot be taken apart by rule, so one conflict would hold back all of the run.
			if o.verdict == conflicts && o.fix.checkpoint.Format == fixByFix {
				left[o.fix] = true
				u.tell(o)
			}
		}
	}
	if len(left) == 0 {
		return false
	}
	// A fix and its undo add up to nothing only together, so neither is left out alone.
	if slices.ContainsFunc(u.parts, func(p *part) bool { return p.cancelled }) {
		u.parts = slices.DeleteFunc(u.parts, func(p *part) bool { return p.cancelled || p.isUndo() })
		u.report, u.stays = wire.Report{}, map[scap.RuleID]string{}
		return true
	}
	for _, p := range u.parts {
		kept := slices.DeleteFunc(slices.Clone(p.rules), func(rule scap.RuleID) bool { return u.stays[rule] != "" })
		left[p.fix] = left[p.fix] || len(kept) == 0 && len(p.rules) > 0
		p.shared, p.rules = p.shared || len(kept) < len(p.rules), kept
	}
	u.parts = slices.DeleteFunc(u.parts, func(p *part) bool { return left[p.fix] })
	return true
}

// markStays notes that some of a fix is not undone.
func (u *undoing) markStays(f *fix, change wire.Change) {
	p := u.partOf[f]
	why := fmt.Sprintf("%s: %s", change.Name, change.Reason)
	if p.stays == "" {
		p.stays = why
	}
	for _, rule := range p.ruleNames() {
		if u.stays[rule] == "" {
			u.stays[rule] = why
		}
	}
}

// whyStays is empty if the part is back, with all else of its rules.
func (u *undoing) whyStays(p *part) string {
	for _, rule := range p.ruleNames() {
		if u.stays[rule] != "" {
			return u.stays[rule]
		}
	}
	return p.stays
}

// keep lists a change that is left to someone else.
func (u *undoing) keep(change wire.Change) {
	if !slices.ContainsFunc(u.report.Kept.List, func(c wire.Change) bool { return c.Subject == change.Subject && c.Name == change.Name }) {
		u.report.Kept.Add(change)
	}
}

// fail lists a change that could not be undone this time.
func (u *undoing) fail(change wire.Change, err error, fixes ...*fix) {
	change.Reason = cause(err).Error()
	u.report.Left.Add(change)
	u.report.Incomplete = true
	for _, f := range fixes {
		u.markStays(f, change)
	}
}

// watched runs programs that change files, so that a recording sees what they do.
func (u *undoing) watched(ctx context.Context, run func() error) error {
	if u.recording == nil {
		return run()
	}
	return u.recording.Watch(ctx, run)
}

// undid lists a file that is back, and notes what must follow from that.
func (u *undoing) undid(change wire.Change, by *fix) {
	u.report.Undone.Add(change)
	u.written.add(change.Name)
	class := platform.Classify(change.Name)
	if class&(platform.Config|platform.Systemd) != 0 {
		u.restored = append(u.restored, change.Name)
	}
	if class&platform.Config == 0 && change.Action != wire.Attributes {
		u.replaced = append(u.replaced, change.Name)
	}
	if class&platform.ReadAtBoot != 0 && u.boot != by.checkpoint.Before.BootID {
		u.report.RebootNeeded = true
	}
}
