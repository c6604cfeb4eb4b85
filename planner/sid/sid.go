// Package sid numbers everything that remedy can find, decide or refuse. Start at Registry, the table of
// built-in signature ids; each engine keeps its rows in a file of its own. A number is never reused.
package sid

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// SID is a signature id. Built-in ones run from 100000 to 199999, and a site's own from FirstSite.
type SID int

// FirstSite is the lowest number that a site may give to a rule or detector of its own.
const FirstSite SID = 1000000

// Engine is the part of remedy that raises a SID. Each has a range of a hundred numbers.
type Engine string

// The engines, in the order of their ranges.
const (
	Content  Engine = "content"
	Hazard   Engine = "hazard"
	Planner  Engine = "planner"
	Executor Engine = "executor"
	Family   Engine = "family"
)

// Class says what a SID means for the run that raises it.
type Class string

// The classes, from best to worst.
const (
	Success   Class = "success"   // what was planned is done
	Note      Class = "note"      // worth knowing, and nothing has gone wrong
	Problem   Class = "problem"   // something stays undone, and the run goes on
	Refusal   Class = "refusal"   // a refusal or an error, which ends the host's run
	Emergency Class = "emergency" // the host needs a person now
)

// Entry is one row of the registry.
type Entry struct {
	SID     SID    `json:"sid"`
	Name    string `json:"name"`
	Engine  Engine `json:"engine"`
	Class   Class  `json:"class"`
	Package string `json:"package"`
	Meaning string `json:"meaning"`
	Advice  string `json:"advice"`
}

type classRow struct {
	sid                   SID
	class                 Class
	name, meaning, advice string
}

// row is a hazard's. Each is a Problem.
type row struct {
	sid                   SID
	name, meaning, advice string
}

// Registry lists every built-in SID in ascending order.
func Registry() []Entry {
	return slices.Concat(
		entries(Content, "planner", contentRows()),
		entries(Hazard, "planner/hazard", problems(hazardRows())),
		entries(Planner, "planner", plannerRows()),
		entries(Executor, "executor", executorRows()),
		entries(Family, "executor", familyRows()),
	)
}

func problems(rows []row) (classed []classRow) {
	for _, r := range rows {
		classed = append(classed, classRow{r.sid, Problem, r.name, r.meaning, r.advice})
	}
	return classed
}

func entries(engine Engine, pkg string, rows []classRow) []Entry {
	list := make([]Entry, len(rows))
	for i, r := range rows {
		list[i] = Entry{SID: r.sid, Name: r.name, Engine: engine, Class: r.class, Package: pkg, Meaning: r.meaning, Advice: r.advice}
	}
	return list
}

// Lookup finds a built-in SID.
func Lookup(s SID) (Entry, bool) {
	for _, e := range Registry() {
		if e.SID == s {
			return e, true
		}
	}
	return Entry{}, false
}

// Name is the registered name of s, or "" for a site's own.
func (s SID) Name() string {
	e, _ := Lookup(s)
	return e.Name
}

// Class is the registered class of s, or "" for a site's own.
func (s SID) Class() Class {
	e, _ := Lookup(s)
	return e.Class
}

// Finding is one occurrence of a SID. A refusal is a Finding returned as an error.
type Finding struct {
	SID    SID    `json:"sid"`
	Detail string `json:"detail"`
	// WayOut says what a person can do about this occurrence.
	WayOut string `json:"way_out,omitempty"`
}

// Findingf makes an occurrence of s.
func (s SID) Findingf(format string, args ...any) Finding {
	return Finding{SID: s, Detail: fmt.Sprintf(format, args...)}
}

// WithWayOut returns f with advice for this occurrence.
func (f Finding) WithWayOut(wayOut string) Finding {
	f.WayOut = wayOut
	return f
}

func (f Finding) Error() string { return fmt.Sprintf("%s [SID %d]", f.Detail, f.SID) }

// Error is a Finding that keeps the error which caused it, for errors.Is.
type Error struct {
	Finding
	Cause error
}

// Errorf is Findingf for a format with %w.
func (s SID) Errorf(format string, args ...any) Error {
	cause := fmt.Errorf(format, args...)
	return Error{Finding{SID: s, Detail: cause.Error()}, cause}
}

// WithWayOut returns e with advice for this occurrence.
func (e Error) WithWayOut(wayOut string) Error {
	e.WayOut = wayOut
	return e
}

func (e Error) Unwrap() []error {
	if e.Cause == nil {
		return []error{e.Finding}
	}
	return []error{e.Finding, e.Cause}
}

// Of returns the first Finding in err's tree, or else err as an occurrence of fallback. Its detail has all that err
// says, so that no context and no second failure is lost.
func Of(err error, fallback SID) Finding {
	if f, ok := errors.AsType[Finding](err); ok {
		f.Detail = strings.Replace(err.Error(), f.Error(), f.Detail, 1)
		return f
	}
	return Finding{SID: fallback, Detail: err.Error()}
}
