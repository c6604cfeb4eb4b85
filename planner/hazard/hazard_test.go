package hazard_test

import (
	"strings"
	"testing"

	"remedy/planner/hazard"
	"remedy/planner/sid"
	"remedy/planner/state"
)

func TestJudge(t *testing.T) {
	for _, tc := range []struct {
		name   string
		harm   sid.SID
		accept []sid.SID
		hold   bool
		wayOut string
	}{
		{"lost sudo holds", sid.SudoLost, nil, true, "spares this user, waive the rule, or add accept = [100101]"},
		{"accepting another hazard does not help", sid.FstabInvalid, []sid.SID{sid.SudoLost}, true, "Override the fix"},
		{"accepted harm is still shown", sid.ServiceLost, []sid.SID{sid.ServiceLost}, false, "accepts"},
		{"who accepts the loss of a service accepts that of its port", sid.PortClosed, []sid.SID{sid.ServiceLost}, false, "accepts"},
		{"a future expiry warns", sid.LoginExpires, nil, false, "before then"},
		{"halting on a full disk warns", sid.HaltOnFullDisk, nil, false, "Watch that disk"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			harm := state.Harm{SID: tc.harm, Detail: "100% sure."}
			finding, hold := hazard.Judge(harm, []state.Harm{harm}, tc.accept)
			if hold != tc.hold || finding.SID != tc.harm || finding.Detail != "100% sure." || !strings.Contains(finding.WayOut, tc.wayOut) {
				t.Errorf("got %+v, hold %v", finding, hold)
			}
		})
	}
}

func TestAPasswordIsSuggestedOnlyWhereItWouldHelp(t *testing.T) {
	for loses, want := range map[string]bool{state.LosesSudoWithoutPassword: true, "sudo": false} {
		harm := state.Harm{SID: sid.SudoLost, Detail: "sudo would ask for a password.", Use: state.Use{Loses: loses}}
		if finding, _ := hazard.Judge(harm, nil, nil); strings.Contains(finding.WayOut, "sudo_password") != want {
			t.Errorf("for the loss of %s: %+v", loses, finding)
		}
	}
}

func TestTheListToAcceptFreesTheFix(t *testing.T) {
	harms := []state.Harm{{SID: sid.KernelUseLost}, {SID: sid.AccountExpires}, {SID: sid.AccountLost}}
	finding, _ := hazard.Judge(harms[0], harms, []sid.SID{sid.ServiceLost})
	if !strings.HasSuffix(finding.WayOut, "accept = [100109, 100112, 100116].") {
		t.Errorf("got %+v", finding)
	}
}
