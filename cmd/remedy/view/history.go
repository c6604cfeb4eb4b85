package view

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"remedy/config/scap"
	"remedy/executor"
	"remedy/planner/sid"
	"remedy/providers/journal"
)

// History is the document of the history verb.
type History struct {
	FormatVersion int           `json:"format_version"`
	Hosts         []HostHistory `json:"hosts"`
}

// HostHistory is a host's runs, oldest first. With a Problem they are from the controller's copy.
type HostHistory struct {
	Name    string         `json:"name"`
	Problem *sid.Finding   `json:"problem,omitempty"`
	Lease   *journal.Lease `json:"lease,omitempty"`
	Runs    []PastRun      `json:"runs"`
}

// RunStatus is where a run stands.
type RunStatus string

// The statuses of a run.
const (
	RunRunning    RunStatus = "running"
	RunUnfinished RunStatus = "unfinished"
	RunFinished   RunStatus = "finished"
	RunRolledBack RunStatus = "rolled_back"
)

// PastRun is one run on one host.
type PastRun struct {
	ID           journal.RunID    `json:"id"`
	Verb         journal.Verb     `json:"verb"`
	Status       RunStatus        `json:"status"`
	Started      time.Time        `json:"started"`
	Ended        time.Time        `json:"ended,omitzero"`
	By           string           `json:"by"`
	Plan         scap.Digest      `json:"plan,omitempty"`
	Ticket       string           `json:"ticket,omitempty"`
	Fixed        []scap.RuleID    `json:"fixed,omitempty"`
	Undoable     bool             `json:"undoable"`
	RolledBackBy journal.RunID    `json:"rolled_back_by,omitempty"`
	Notes        []string         `json:"notes,omitempty"`
	Records      []journal.Record `json:"records,omitempty"`
}

// NewHistory lists all runs or, if only is set, that run with its records.
func NewHistory(journals []executor.Journal, only journal.RunID) History {
	history := History{FormatVersion: 1, Hosts: []HostHistory{}}
	for _, j := range journals {
		host := HostHistory{Name: j.Host.Name, Problem: j.Problem, Runs: []PastRun{}}
		if j.Connected {
			host.Lease = j.Lease
		}
		for _, run := range j.Runs() {
			past := pastRun(j, run)
			if only != "" {
				past.Records = run.Records
			}
			if only == "" || only == run.ID {
				host.Runs = append(host.Runs, past)
			}
		}
		history.Hosts = append(history.Hosts, host)
	}
	return history
}

func pastRun(j executor.Journal, run journal.Run) PastRun {
	past := PastRun{
		ID: run.ID, Verb: run.Verb, Status: RunUnfinished, Started: run.Started, Ended: run.Ended, By: run.Holder, Plan: run.Plan,
		Ticket: run.Ticket, Fixed: slices.Compact(slices.Sorted(slices.Values(run.Fixed))), RolledBackBy: run.RolledBackBy,
		Undoable: slices.Contains(j.Undoable, run.ID) && run.Verb != journal.Rollback,
	}
	switch {
	case run.RolledBackBy != "":
		past.Status = RunRolledBack
	case run.Finished():
		past.Status = RunFinished
	case j.Connected && j.Lease != nil && j.Lease.Run == run.ID:
		past.Status = RunRunning
	}
	for _, rec := range run.Records {
		switch {
		case rec.Kind == journal.FamilyDone || rec.Kind == journal.FamilyFailed:
			past.Notes = append(past.Notes, words(rec.SID.Name())+` "`+rec.Family+`"`)
		case rec.Kind == journal.WatchdogFired:
			past.Notes = append(past.Notes, words(rec.Kind))
		case rec.Kind == journal.Outcome:
			past.Notes = append(past.Notes, rec.Detail)
		case rec.Kind == journal.Ended && rec.SID == sid.RolledBack:
			past.Notes = append(past.Notes, rec.Detail)
		case rec.Kind == journal.Ended && rec.SID != 0:
			past.Notes = append(past.Notes, words(rec.SID.Name()))
		}
	}
	for _, open := range run.Snapshots {
		past.Notes = append(past.Notes, "snapshot "+open.Name+" remains")
	}
	return past
}

func words[Name ~string](name Name) string { return strings.ReplaceAll(string(name), "_", " ") }

// Write renders the history as a table for each host.
func (h History) Write(w io.Writer, style Style) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(Line(cell), "\t", " ")
		}
		fmt.Fprintln(table, "  "+strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	for i, host := range h.Hosts {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, style.Bold(Line(host.Name))+host.remark())
		if len(host.Runs) == 0 {
			row("No runs.")
			continue
		}
		row("RUN", "VERB", "STATUS", "BY", "NOTES")
		for _, run := range host.Runs {
			row(string(run.ID), string(run.Verb), words(run.Status), run.By, run.summary())
			if len(run.Records) > 0 {
				fmt.Fprintln(table)
			}
			for _, rec := range run.Records {
				row(rec.Time.UTC().Format(time.RFC3339), words(rec.Kind), recordDetail(rec))
			}
		}
	}
	return table.Flush()
}

func (h HostHistory) remark() string {
	switch {
	case h.Problem != nil:
		return "  (from this controller's copy of the journal)"
	case h.Lease != nil:
		return "  (locked by " + Line(h.Lease.String()) + ")"
	default:
		return ""
	}
}

func (r PastRun) summary() string {
	var notes []string
	if len(r.Fixed) > 0 {
		notes = append(notes, "fixes of "+Plural(len(r.Fixed), "rule"))
	}
	if r.Ticket != "" {
		notes = append(notes, "ticket "+r.Ticket)
	}
	return strings.Join(append(notes, r.Notes...), "; ")
}

func recordDetail(rec journal.Record) string {
	parts := []string{rec.Checkpoint, rec.Family, rec.Holder, string(rec.By), rec.Plan.Short()}
	if rec.Snapshot != nil {
		parts = append(parts, rec.Snapshot.Name)
	}
	if len(rec.Rules) > 0 {
		parts = append(parts, Plural(len(rec.Rules), "rule"))
	}
	if rec.SID != 0 {
		parts = append(parts, rec.SID.Name())
	}
	return strings.Join(slices.DeleteFunc(append(parts, rec.Detail), func(part string) bool { return part == "" }), ", ")
}
