package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"remedy/cmd/remedy/view"
	"remedy/config/base/debuglog"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// reporter shows events as they come. Outcomes go to stdout. Progress goes to stderr: as a status line on a
// terminal, and as plain lines elsewhere.
type reporter struct {
	*app
	// json writes every event to stdout instead, one a line.
	json bool

	mu sync.Mutex
	// busy is the latest progress of each host that has not finished.
	busy  map[string]state.Event
	drawn bool
	// fixed counts the rules of each host that were fixed.
	fixed map[string]int
}

// mostFixedLines keeps hundreds of good outcomes from burying the others.
const mostFixedLines = 20

func (a *app) newReporter() *reporter {
	return &reporter{app: a, busy: map[string]state.Event{}, fixed: map[string]int{}}
}

func (r *reporter) emit(e state.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fd, onTerminal := terminal(r.stderr)
	r.erase()
	slog.Debug("event", "host", e.Host, "kind", e.Kind, "rule", e.Rule, "family", e.Family, "detail", e.Detail)
	if e.Kind == state.Finished {
		delete(r.busy, e.Host)
	} else if e.SID == 0 {
		r.busy[e.Host] = e
	}
	if e.SID == sid.RuleFixed {
		r.fixed[e.Host]++
	}
	isError := e.Rule == "" && endsHost(e.SID)
	switch {
	case r.json:
		_ = state.Encode(r.stdout, &e) // a closed pipe must not stop a run half way
	case isError && r.sameStream():
	case r.fixed[e.Host] > mostFixedLines && e.SID == sid.RuleFixed:
		if r.fixed[e.Host] == mostFixedLines+1 {
			fmt.Fprintf(r.stdout, "%s: further rules that are fixed are only counted\n", r.style(r.stdout).Bold(view.Line(e.Host)))
		}
	case e.SID != 0:
		fmt.Fprintln(r.stdout, strings.Join(view.Event(r.style(r.stdout), e), "\n"))
	case e.Kind == state.Finished:
	case e.Detail != "" || !onTerminal && (e.Kind != state.Rehearsing || e.Rule == ""):
		fmt.Fprintln(r.stderr, strings.Join(view.Event(r.style(r.stderr), e), "\n"))
	}
	// An error is part of the results, and is repeated where errors are looked for, unless the two are one place.
	if isError && (!r.json || !r.sameStream()) {
		fmt.Fprintln(r.stderr, "Error:", strings.Join(view.Event(r.style(r.stderr), e), "\n"))
	}
	// Lines of the debug log would be written into a status line.
	if onTerminal && len(r.busy) > 0 && !debuglog.On(context.Background()) {
		r.draw(fd)
	}
}

// endsHost reports whether a SID is a refusal or an error, as against an outcome that the run goes on from.
func endsHost(s sid.SID) bool { return s.Class() == sid.Refusal || s.Class() == sid.Emergency }

func (r *reporter) draw(fd int) {
	e := r.busy[slices.Min(slices.Collect(maps.Keys(r.busy)))]
	e.Detail = ""
	line := view.Event(view.Style{}, e)[0]
	if len(r.busy) > 1 {
		line = fmt.Sprintf("[%d hosts] %s", len(r.busy), line)
	}
	if width, _, err := term.GetSize(fd); err == nil && width > 1 {
		line = fmt.Sprintf("%.*s", width-1, line)
	}
	fmt.Fprint(r.stderr, r.style(r.stderr).Faint(line))
	r.drawn = true
}

func (r *reporter) erase() {
	if r.drawn {
		fmt.Fprint(r.stderr, "\r\x1b[K")
		r.drawn = false
	}
}

// clear takes the status line away, before anything else is printed.
func (r *reporter) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.busy)
	r.erase()
}
