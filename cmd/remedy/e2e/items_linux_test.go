package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

func TestAWaiverLeavesItsItemsOut(t *testing.T) {
	t.Parallel()
	const shells, homes = "no_shelllogin_for_systemaccounts", "file_ownership_home_directories"
	h := lab.Container(t, lab.Options{Setup: "useradd -r -s /bin/sh kept; useradd -r -s /bin/sh other; useradd -M -d /usr/sbin -s /bin/bash squatter"})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`datastream "ssg" { path = %q }
		profile "cis_level2_server" { only = [%q, %q] }
		waiver %[2]q {
		  items   = ["kept"]
		  reason  = "Backups."
		  expires = "never"
		}`, lab.Content(t, "debian13"), shells, homes))

	wantRuleOutcomes(t, c.run(t, 0, "apply", "--auto-approve", "--format", "json"), map[scap.RuleID]sid.SID{shells: sid.ItemsSpared})
	if got := h.Run(t, "getent passwd kept other | cut -d: -f7 | xargs"); got != "/bin/sh /usr/sbin/nologin" {
		t.Errorf("the shells are %s", got)
	}

	// What an edit leaves of its own accord is held, until the waiver that the plan prints is added.
	planned, _ := planOf(t, c)
	held := plannedChange(t, planned, homes)
	if waived := plannedChange(t, planned, shells); waived.Action != plan.Waive || held.Action != plan.Hold {
		t.Fatalf("the second plan has %s and %s", waived.Action, held.Action)
	}
	_, waiver, _ := strings.Cut(held.Findings[len(held.Findings)-1].WayOut, "\n")
	c.write(t, "waiver.hcl", waiver)
	planned, _ = planOf(t, c)
	if got := plannedChange(t, planned, homes); got.Action != plan.Waive || planned.HasWork() {
		t.Errorf("with that waiver the plan has %+v", got)
	}
}
