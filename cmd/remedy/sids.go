package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"remedy/planner/sid"
	"remedy/planner/state"
)

func (a *app) sidsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sids",
		Short: "List the signature ids of all that remedy can find, decide or refuse",
		Args:  cobra.NoArgs,
	}
	chosen := formatFlag(cmd, formatText, formatJSON, formatMarkdown)
	cmd.RunE = func(*cobra.Command, []string) error {
		return buffered(a.stdout, func(w io.Writer) error { return writeSIDs(w, *chosen, sid.Registry()) })
	}
	return cmd
}

func writeSIDs(w io.Writer, as format, registry []sid.Entry) error {
	switch as {
	case formatJSON:
		return state.Encode(w, &struct {
			state.Header
			SIDs []sid.Entry `json:"sids"`
		}{state.Header{FormatVersion: 1}, registry})
	case formatMarkdown:
		writeSIDsPage(w, registry)
		return nil
	default:
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "SID\tNAME\tENGINE\tMEANING")
		for _, e := range registry {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", e.SID, e.Name, e.Engine, e.Meaning)
		}
		return table.Flush()
	}
}

func writeSIDsPage(w io.Writer, registry []sid.Entry) {
	fmt.Fprintf(w, "# SIDs\n\n"+
		"Every hazard, outcome and refusal has a signature id, in text and in JSON. A number is never reused. A site numbers\n"+
		"its own from %d. `remedy explain SID` prints one entry, and each has a [drill](internals/drills.md#fixtures).\n\n"+
		"This page is the output of `remedy sids --format markdown`.\n", sid.FirstSite)
	var engine sid.Engine
	for _, e := range registry {
		if e.Engine != engine {
			engine = e.Engine
			first := e.SID / 100 * 100
			fmt.Fprintf(w, "\n## %s: %d to %d\n\n| SID | Name | Meaning | What to do |\n|---|---|---|---|\n", engine, first, first+99)
		}
		fmt.Fprintf(w, "| %d | `%s` | %s | %s |\n", e.SID, e.Name, e.Meaning, e.Advice)
	}
}
