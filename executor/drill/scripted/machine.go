package scripted

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

const bootTime = 20 * time.Second

// image is what a VM snapshot saves.
type image struct {
	verdicts state.Verdicts
	changes  []change
	// fixed lists the fixes that are in place.
	fixed []scap.RuleID
	boot  int
	// booted lists the fixes that had run when this boot began.
	booted      []scap.RuleID
	records     []journal.Record
	checkpoints []wire.Checkpoint
	lease       journal.RunID
	alarm       *wire.Alarm
	// firesAt is zero while a controller holds the watchdog back.
	firesAt time.Time
	fired   bool
	armedIn int
}

func (i image) clone() image {
	i.verdicts, i.changes, i.fixed = maps.Clone(i.verdicts), slices.Clone(i.changes), slices.Clone(i.fixed)
	i.records, i.checkpoints = slices.Clone(i.records), slices.Clone(i.checkpoints)
	return i
}

// machine is one imaginary host. Its methods need the world's lock.
type machine struct {
	image
	world     *World
	name      string
	faults    []Fault
	offers    []Offer
	fixes     map[scap.RuleID]Fix
	oscap     state.Verdicts
	rehearsal *state.Rehearsal

	// windows are those that the controller last knew.
	windows     []*config.Window
	upAt        time.Time
	boots       int
	written     int
	connections []*connection
	snapshots   map[snapshot.Name]savedImage
}

func newMachine(w *World, name string) *machine {
	m := &machine{world: w, name: name, fixes: map[scap.RuleID]Fix{}, oscap: state.Verdicts{}, snapshots: map[snapshot.Name]savedImage{}}
	m.verdicts = state.Verdicts{}
	if w.recorded != nil {
		if host := w.recorded.Host(name); host != nil {
			m.verdicts, m.rehearsal = state.VerdictsOf(host.Results), host.Rehearsal
		}
	}
	return m
}

func (m *machine) follow(script Script) {
	for _, rule := range script.Failing {
		m.verdicts[rule] = scap.Fail
	}
	for rule, verdict := range script.Verdicts {
		m.verdicts[scap.RuleID(rule)] = verdict
	}
	for rule, verdict := range script.Oscap {
		m.oscap[scap.RuleID(rule)] = verdict
	}
	for _, fix := range script.Fixes {
		m.fixes[scap.RuleID(fix.Rule)] = fix
	}
	m.faults, m.offers = script.Faults, append(m.offers, script.Offers...)
}

func (m *machine) has(fault Fault) bool {
	for rule, fix := range m.fixes {
		if slices.Contains(fix.CausesWhenUndone, fault) && !slices.Contains(m.fixed, rule) {
			return true
		}
	}
	return slices.Contains(m.faults, fault) ||
		slices.ContainsFunc(m.fixed, func(rule scap.RuleID) bool { return slices.Contains(m.fixes[rule].Causes, fault) }) ||
		slices.ContainsFunc(m.booted, func(rule scap.RuleID) bool { return slices.Contains(m.fixes[rule].CausesAtBoot, fault) })
}

func (m *machine) away() bool {
	return m.world.now.Before(m.upAt) || m.has(Down) || m.has(DropsPackets)
}

func (m *machine) bootID() string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", m.boot) }

func (m *machine) runFix(rule scap.RuleID) error {
	fix := m.fixes[rule]
	if err := m.record(change{rule: rule}, append(slices.Clone(fix.Breaks), rule)...); err != nil {
		return err
	}
	m.takeEffect(rule)
	return nil
}

func (m *machine) takeEffect(rule scap.RuleID) {
	fix := m.fixes[rule]
	m.fixed = append(m.fixed, rule)
	if !fix.Useless && !fix.Hangs && !fix.NeedsBoot {
		m.verdicts[rule] = scap.Pass
	}
	for _, other := range fix.Breaks {
		m.verdicts[other] = scap.Fail
	}
}

func (m *machine) reboot() {
	m.disconnect()
	m.boots++
	m.boot, m.booted, m.upAt = m.boots, slices.Clone(m.fixed), m.world.now.Add(bootTime)
	for _, rule := range m.booted {
		if m.fixes[rule].NeedsBoot {
			m.verdicts[rule] = scap.Pass
		}
	}
	if m.alarm != nil {
		m.firesAt = m.upAt.Add(m.alarm.After)
	}
}

func (m *machine) disconnect() {
	for len(m.connections) > 0 {
		m.connections[0].close()
	}
}

func (m *machine) startCounting() {
	if m.alarm != nil && m.firesAt.IsZero() {
		m.firesAt = m.world.now.Add(m.alarm.After)
	}
}

// tick does what the host would have done by itself since it was last looked at.
func (m *machine) tick() {
	if m.away() {
		m.disconnect()
	}
	if m.alarm == nil || m.fired || m.firesAt.IsZero() || m.world.now.Before(m.firesAt) || m.has(Down) {
		return
	}
	m.fired = true
	_, _ = m.restore(m.alarm.Checkpoint) // Arm has found the checkpoint
	m.note(journal.WatchdogFired, m.alarm.Checkpoint)
	if m.alarm.Reboot && m.boot != m.armedIn {
		m.takeDown("rebooted by its watchdog", m.firesAt)
		m.reboot()
	}
}

func (m *machine) write(record journal.Record) journal.Record {
	m.written++
	record.ID, record.Time, record.Seq = fmt.Sprint(m.name, "-", m.written), m.world.now, 1
	for _, earlier := range m.records {
		record.Seq = max(record.Seq, earlier.Seq+1)
	}
	if record.BootID == "" {
		record.BootID = m.bootID()
	}
	m.records = append(m.records, record)
	return record
}

func (m *machine) note(kind journal.Kind, checkpoint wire.Checkpoint) {
	m.write(journal.Record{Run: checkpoint.Run, Kind: kind, Checkpoint: checkpoint.Name})
}

func (m *machine) disarm() { m.alarm, m.firesAt, m.fired = nil, time.Time{}, false }

func (m *machine) status() wire.Status {
	status := wire.Status{Records: slices.Clone(m.records), BootID: m.bootID()}
	status.Connected = m.has(InUse) || slices.ContainsFunc(m.connections, func(c *connection) bool { return c.run != "" })
	if m.lease != "" {
		status.Lease = &journal.Lease{Run: m.lease}
	}
	if m.alarm != nil && !m.fired {
		status.Armed = &m.alarm.Checkpoint
	}
	for _, c := range m.checkpoints {
		status.Undoable = append(status.Undoable, c.Run)
	}
	status.Undoable = slices.Compact(status.Undoable)
	return status
}
