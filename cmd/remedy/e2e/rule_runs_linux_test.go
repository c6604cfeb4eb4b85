package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/providers/lab"
)

func TestRuleNarrowsHistoryRollbackAndUnlock(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "alone"}, trialRule{id: "one"}, trialRule{id: "other"}))
	c.run(t, 0, "apply", "--no-rehearse", "--auto-approve", "--rule", "alone")
	c.run(t, 0, "apply", "--no-rehearse", "--auto-approve")
	if listed := c.run(t, 0, "history", "--rule", "alone").stdout(); !strings.Contains(listed, "fixes of 1 rule") || strings.Contains(listed, "2 rules") {
		t.Errorf("the history:\n%s", listed)
	}
	_, waiver, _ := strings.Cut(c.run(t, 0, "rollback", "--auto-approve", "--rule", "one").stdout(), "with your own reason:")
	c.write(t, "waiver.hcl", waiver)
	requireText(t, c.run(t, 0, "plan", "--no-rehearse", "--detailed-exitcode").stdout(), "one  waived")
	c.run(t, 0, "rollback", "--auto-approve", "--rule", "alone")
	if ran := h.Run(t, "echo /etc/ran-*"); ran != "/etc/ran-other" {
		t.Errorf("what stays: %s", ran)
	}
	requireText(t, c.run(t, 0, "unlock", "--rule", "one").stdout(), "not locked")
	if ignored, err := os.ReadFile(filepath.Join(c.dir, ".remedy", "journal", ".gitignore")); string(ignored) != "*\n" {
		t.Errorf("git would take the journal: %q, %v", ignored, err)
	}
}
