//go:build long

package e2e

import (
	"strings"
	"testing"

	"remedy/providers/lab"
)

func TestThePlanOfALivedInHostIsShort(t *testing.T) {
	for _, life := range []lab.Life{lab.Web(), lab.Database()} {
		t.Run(life.Name, func(t *testing.T) {
			h := lab.Container(t, lab.Options{})
			h.Settle(t, life)
			c := referenceController(t, h, lab.Deploy)
			planned, text := planOf(t, c)
			opening, _, found := strings.Cut(text, "\n  Accounts\n")
			all, first := strings.Count(text, "\n"), strings.Count(opening, "\n")
			t.Logf("%d lines, of which %d are the opening", all, first)
			if !found || all > 150 || first > 40 {
				t.Errorf("the plan is too long:\n%s", text)
			}
			for _, a := range planned.Affected {
				if !strings.Contains(squeezed(opening), a.Loses) && !strings.Contains(opening, a.Name) {
					t.Errorf("the opening lacks %+v", a)
				}
			}
		})
	}
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }
