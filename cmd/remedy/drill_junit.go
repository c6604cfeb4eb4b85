package main

import (
	"fmt"
	"io"

	"remedy/cmd/remedy/report"
	"remedy/executor/drill"
	"remedy/providers/agent/exercise"
)

// writeDrillJUnit writes a suite for the drills and, if coverage is not nil, one for the gate.
func writeDrillJUnit(w io.Writer, results []drill.Result, coverage *drill.Coverage) error {
	drills := report.Suite{Name: "drills"}
	for _, r := range results {
		c := report.Case{Name: r.Name, Outcome: report.Skipped, Message: r.Detail, Detail: r.Output, Duration: r.Took}
		if r.Host != nil {
			c.Name += " on " + r.Host.Name
		}
		switch r.Status {
		case exercise.Passed:
			c.Outcome = report.Passed
		case exercise.Failed:
			c.Outcome = report.Failed
		default:
		}
		drills.Cases = append(drills.Cases, &c)
	}
	suites := []report.Suite{drills}
	if coverage != nil {
		suites = append(suites, coverageSuite(*coverage))
	}
	return report.WriteJUnit(w, "remedy drill", suites)
}

func coverageSuite(coverage drill.Coverage) report.Suite {
	suite := report.Suite{Name: "coverage"}
	for _, row := range coverage.Rows {
		c := report.Case{Name: row.Name, Outcome: report.Passed}
		if row.SID != 0 {
			c.Name += fmt.Sprintf(" [SID %d]", row.SID)
		}
		if len(row.By) == 0 {
			c.Outcome, c.Message = report.Failed, "no passing drill"
		}
		suite.Cases = append(suite.Cases, &c)
	}
	for _, stray := range coverage.Strays {
		suite.Cases = append(suite.Cases, &report.Case{
			Name: fmt.Sprintf("SID %d", stray.SID), Outcome: report.Failed, Message: "undeclared, but emitted by " + stray.By,
		})
	}
	return suite
}
