package e2e

import (
	"strings"
	"testing"

	"remedy/providers/lab"
)

func TestWhatAPersonIsToldBeforeApproving(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, h.HCL(lab.Deploy), `
datastream "builtin" { path = "builtin:baseline" }
profile "baseline" {
  id      = "(default)"
  include = ["accounts_tmout", "accounts_no_uid_except_zero", "encrypt_partitions", "grub2_audit_argument", "sshd_disable_root_login"]
}
waiver "sshd_disable_root_login" {
  reason  = "Backups."
  expires = "2999-12-31"
}
attest "encrypt_partitions" {
  status   = "pass"
  evidence = "The storage array does it."
  by       = "ISSO"
  expires  = "2999-12-31"
}
family "shell" { rules = ["accounts_tmout"] }
window "past" {
  start    = "2020-01-01T00:00:00Z"
  duration = "1h"
}`)
	says := func(output string, wants ...string) {
		t.Helper()
		for _, want := range wants {
			if !strings.Contains(output, want) {
				t.Errorf("no %q in:\n%s", want, output)
			}
		}
	}
	says(c.run(t, 0, "scan", "--rule", "accounts_*", "--rule", "sshd_*", "--rule", "encrypt_*").stdout(),
		"fail           accounts_tmout  medium  End idle shell sessions", "pass           accounts_no_uid_except_zero",
		"sshd_disable_root_login  waived", "encrypt_partitions  attested: pass", "1 pass, 2 fail (1 waived), 1 notchecked.")

	asked := c.run(t, 1, "apply", "--no-reboot", "--no-rehearse")
	beforeQuestion, _, _ := strings.Cut(asked.stderr(), "Apply this plan?")
	says(asked.stdout(), "the host is not rebooted", "accounts_tmout, grub2_audit_argument")
	says(beforeQuestion, "apply will refuse "+h.Name+".")
}
