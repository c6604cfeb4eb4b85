package view

import (
	"io"

	"remedy/config/scap"
	"remedy/executor"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
)

type rollbackDocument struct {
	state.Header
	Run   journal.RunID  `json:"run"`
	Hosts []rollbackHost `json:"hosts"`
}

type rollbackHost struct {
	Name    string           `json:"name"`
	Problem *sid.Finding     `json:"problem,omitempty"`
	Undo    []rollbackChange `json:"undo"`
	Keep    []rollbackChange `json:"keep"`
	Left    []rollbackChange `json:"left"`
	// Unlisted counts the changes past the lists' limit.
	Unlisted  int                 `json:"unlisted"`
	Rules     []rollbackRule      `json:"rules"`
	Rehearsal state.UndoRehearsal `json:"rehearsal,omitzero"`
}

type rollbackRule struct {
	Rule scap.RuleID `json:"rule"`
	// Stays is why the rule would not be undone.
	Stays string `json:"stays,omitempty"`
}

type rollbackChange struct {
	Subject wire.Subject `json:"subject"`
	Name    string       `json:"name"`
	Was     wire.Action  `json:"was"`
	Reason  string       `json:"reason,omitempty"`
}

// RollbackJSON writes what a rollback would do, as one document.
func RollbackJSON(w io.Writer, p executor.RollbackPlan) error {
	list := func(changes wire.Changes) []rollbackChange {
		listed := []rollbackChange{}
		for _, c := range sortedChanges(changes.List) {
			listed = append(listed, rollbackChange{c.Subject, c.Name, c.Action, c.Reason})
		}
		return listed
	}
	document := rollbackDocument{Header: state.Header{FormatVersion: 1, Kind: "rollback"}, Run: p.Run, Hosts: []rollbackHost{}}
	for _, h := range p.Hosts {
		r := h.Report
		host := rollbackHost{
			Name: h.Host.Name, Problem: h.Problem, Undo: list(r.Undone), Keep: list(r.Kept), Left: list(r.Left),
			Unlisted: r.Undone.More + r.Kept.More + r.Left.More, Rules: []rollbackRule{}, Rehearsal: h.UndoRehearsal,
		}
		for _, rule := range r.Rules {
			host.Rules = append(host.Rules, rollbackRule{rule.Rule, rule.Stays})
		}
		document.Hosts = append(document.Hosts, host)
	}
	return state.Encode(w, &document)
}
