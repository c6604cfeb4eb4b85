package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"remedy/executor/drill"
	"remedy/providers/agent/exercise"
)

// Drills writes a line for each drill, what went wrong under it, and the totals.
func Drills(w io.Writer, style Style, results []drill.Result) {
	counts, skipped := map[exercise.Status]int{}, map[string]int{}
	var reasons []string
	for _, r := range results {
		counts[r.Status]++
		if r.Status == exercise.Skipped {
			skipped[r.Detail]++
			if skipped[r.Detail] == 1 {
				reasons = append(reasons, r.Detail)
			}
			continue
		}
		writeDrill(w, style, r)
	}
	for _, reason := range reasons {
		fmt.Fprintf(w, "  - %d skipped: %s\n", skipped[reason], Line(reason))
	}
	fmt.Fprintf(w, "\nDrills: %d passed, %d failed, %d could not be judged, %d skipped.\n",
		counts[exercise.Passed], counts[exercise.Failed], counts[exercise.Unjudged], counts[exercise.Skipped])
}

func writeDrill(w io.Writer, style Style, r drill.Result) {
	mark, detail := style.Green("✓"), r.Detail
	switch r.Status {
	case exercise.Failed:
		mark = style.Red("✗")
	case exercise.Unjudged:
		mark, detail = style.Yellow("?"), "cannot be judged: "+detail
	default:
	}
	var about []string
	if r.Host != nil {
		about = append(about, r.Subject.String()+" on "+r.Host.Name)
	}
	for _, s := range r.Emitted {
		about = append(about, fmt.Sprintf("[SID %d]", s))
	}
	if r.Took >= time.Millisecond {
		about = append(about, r.Took.Round(time.Millisecond).String())
	}
	fmt.Fprintf(w, "  %s %s  %s\n", mark, style.Bold(Line(r.Name)), style.Faint(Line(strings.Join(about, "  "))))
	if r.Status == exercise.Passed {
		return
	}
	fmt.Fprintf(w, "      %s\n", Line(detail))
	if r.Status == exercise.Failed && r.Subject.Rule != "" {
		fmt.Fprintf(w, "      %s\n", style.Faint("remedy explain "+Line(string(r.Subject.Rule))+" shows what its check wants."))
	}
	for line := range strings.Lines(r.Output) {
		fmt.Fprintf(w, "      | %s\n", Line(strings.TrimRight(line, "\r\n")))
	}
}

// Coverage writes the gate's table and its verdict.
func Coverage(w io.Writer, style Style, c drill.Coverage) {
	if len(c.Rows) > 0 || len(c.Strays) > 0 {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "\nSID\tNAME\tDECLARED AS\tCOVERED BY")
		for _, row := range c.Rows {
			number, by := "-", row.By
			if row.SID != 0 {
				number = fmt.Sprint(row.SID)
			}
			if len(by) > 2 {
				by = []string{by[0], fmt.Sprintf("%d more", len(by)-1)}
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", number, Line(row.Name), row.Why, cmp.Or(Line(strings.Join(by, ", ")), style.Red("no passing drill")))
		}
		for _, stray := range c.Strays {
			fmt.Fprintf(table, "%d\t-\t-\t%s\n", stray.SID, style.Red("undeclared, but emitted by "+Line(stray.By)))
		}
		_ = table.Flush() // w reports its own errors
	}
	fmt.Fprintf(w, "\nCoverage: %d of %d drilled, %s.\n", c.Covered(), len(c.Rows), Plural(len(c.Strays), "undeclared SID"))
	if c.Covered() < len(c.Rows) {
		fmt.Fprintln(w, "Each row needs a drill that passes, with its SID or name as sid. --no-coverage leaves this gate out.")
	}
}
