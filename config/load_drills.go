package config

import (
	"math"
	"slices"
	"strconv"
	"time"

	"remedy/planner/sid"
)

const defaultDetectorTimeout = 30 * time.Second

func (l *loader) readDrills(cfg *Config, book *rulebook) {
	detectorOf := map[sid.SID]*Detector{}
	for _, b := range l.blocks[kindDetector] {
		cfg.Detectors = append(cfg.Detectors, b.evaluate().detector(book, detectorOf))
	}
	for _, b := range l.blocks[kindDrill] {
		// A module's drill may be for a rule that this configuration lacks.
		drill := b.evaluate().drill(book, detectorOf)
		if b.module.isRoot() || drill.Rule != "" || drill.Detector != nil {
			cfg.Drills = append(cfg.Drills, drill)
		}
	}
	for _, b := range l.blocks[kindCoverage] {
		for _, name := range b.evaluate().list("rules") {
			cfg.Coverage.Rules = append(cfg.Coverage.Rules, book.lookup(b, name)...)
		}
	}
	cfg.Coverage.Rules = sortedSet(cfg.Coverage.Rules)
}

func (a args) detector(book *rulebook, detectorOf map[sid.SID]*Detector) *Detector {
	d := &Detector{Name: a.fullName(), Command: a.text("command"), SIDs: a.sids("sids"), Timeout: a.duration("timeout", defaultDetectorTimeout)}
	if len(d.SIDs) == 0 && a.has("sids") && a.known("sids") {
		a.invalid("sids", "List the SIDs that the command can print.")
	}
	for _, s := range d.SIDs {
		switch rule := book.siteRule(s); {
		case s < sid.FirstSite:
			a.invalid("sids", "A site's SIDs start at %d, and %d is below that.", sid.FirstSite, s)
		case rule != nil:
			a.invalid("sids", "The rule %q already has the SID %d.", rule.ID, s)
		case detectorOf[s] != nil:
			a.invalid("sids", "The detector %q already has the SID %d.", detectorOf[s].Name, s)
		}
		detectorOf[s] = d
	}
	return d
}

func (book *rulebook) siteRule(s sid.SID) *Rule {
	if i := slices.IndexFunc(book.names.site, func(r *Rule) bool { return r.SID == s }); i >= 0 {
		return book.names.site[i]
	}
	return nil
}

func (a args) drill(book *rulebook, detectorOf map[sid.SID]*Detector) *Drill {
	d := &Drill{Name: a.fullName(), Break: a.text("break"), Run: a.text("run"), Timeout: a.duration("timeout", 0)}
	action, target := a.oneOf("break", "run"), a.string("sid")
	if target == "" {
		return d
	}
	if _, err := strconv.ParseFloat(target, 64); err != nil {
		a.drillByName(d, book, target)
	} else {
		d.SID = sid.SID(a.int("sid", 1, math.MaxInt32, 0))
		a.drillBySID(d, book, detectorOf[d.SID])
	}
	switch {
	case action == "run" && d.Rule != "":
		a.forbid(`provokes a detector. To make a rule fail, use "break"`, "run")
	case action == "break" && d.Detector != nil:
		a.forbid(`makes a rule fail. To provoke a detector, use "run"`, "break")
	}
	return d
}

func (a args) drillBySID(d *Drill, book *rulebook, detector *Detector) {
	if rule := book.siteRule(d.SID); rule != nil {
		d.Rule = rule.ID
		return
	}
	d.Detector = detector
	if detector == nil && a.known("sid") && a.mustExist() {
		a.invalid("sid", "No rule or detector of this configuration has the SID %d.", d.SID)
	}
}

func (a args) drillByName(d *Drill, book *rulebook, name string) {
	ids := book.lookup(a.block, item{name, a.at("sid")})
	if len(ids) > 1 {
		a.ambiguous(a.at("sid"), name, ids)
	}
	if len(ids) != 1 {
		return
	}
	d.Rule = ids[0]
	for _, rule := range book.names.site {
		if rule.ID == d.Rule {
			d.SID = rule.SID
		}
	}
}
