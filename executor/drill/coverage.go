package drill

import (
	"slices"

	"remedy/config"
	"remedy/planner/sid"
	"remedy/providers/agent/exercise"
)

// Coverage compares what is declared with what drills brought about, in both directions.
type Coverage struct {
	Rows []Row
	// Strays are SIDs that a drill emitted, and nothing declares.
	Strays []Stray
}

// Row is one thing that must be drilled.
type Row struct {
	SID  sid.SID // zero for a datastream's rule
	Name string
	// Why says what makes it need a drill.
	Why string
	// By names the drills that cover it.
	By []string
}

// Stray is an undeclared SID.
type Stray struct {
	SID sid.SID
	By  string
}

// Covered counts the rows that have a passing drill.
func (c Coverage) Covered() int {
	n := 0
	for _, row := range c.Rows {
		if len(row.By) > 0 {
			n++
		}
	}
	return n
}

// Complete reports whether the gate is passed.
func (c Coverage) Complete() bool { return c.Covered() == len(c.Rows) && len(c.Strays) == 0 }

// Cover is the users' gate. On the given hosts, each rule of the site's own, each overridden fix,
// each rule of the coverage block and each detector's SID needs a drill that passed.
func Cover(cfg *config.Config, hosts []*config.Host, results []Result) Coverage {
	var c Coverage
	seen := map[Subject]bool{}
	need := func(subject Subject, why string) {
		if !seen[subject] {
			seen[subject] = true
			c.Rows = append(c.Rows, Row{SID: subject.SID, Name: subject.String(), Why: why, By: passing(results, subject)})
		}
	}
	sets := map[*config.RuleSet]bool{}
	for _, host := range hosts {
		if sets[host.RuleSet] {
			continue
		}
		sets[host.RuleSet] = true
		for _, rule := range host.Rules {
			switch {
			case rule.IsSites():
				need(subjectOf(rule), "site rule")
			case ownedBySite(rule):
				need(subjectOf(rule), "overridden fix")
			case slices.Contains(cfg.Coverage.Rules, rule.ID):
				need(subjectOf(rule), "coverage block")
			}
		}
	}
	for _, detector := range cfg.Detectors {
		for _, s := range detector.SIDs {
			need(Subject{Detector: detector.Name, SID: s}, "detector")
		}
	}
	for _, result := range results {
		c.AddStrays(result.Name, result.Emitted)
	}
	return c
}

// AddStrays notes those of a drill's SIDs that are in no row.
func (c *Coverage) AddStrays(drill string, emitted []sid.SID) {
	for _, s := range emitted {
		declared := s != 0 && slices.ContainsFunc(c.Rows, func(row Row) bool { return row.SID == s })
		if stray := (Stray{s, drill}); !declared && !slices.Contains(c.Strays, stray) {
			c.Strays = append(c.Strays, stray)
		}
	}
}

// passing leaves out a scenario that never had the rule fail: it has shown neither check nor fix at work.
func passing(results []Result, subject Subject) []string {
	var names []string
	for _, r := range results {
		if r.Subject == subject && r.Status == exercise.Passed && r.Raised && !slices.Contains(names, r.Name) {
			names = append(names, r.Name)
		}
	}
	return names
}
