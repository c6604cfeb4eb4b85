//go:build long

package e2e

import (
	"net"
	"strings"
	"testing"
	"time"

	"remedy/providers/lab"
)

func TestAllThatWorkedOnALivedInHostStillWorks(t *testing.T) {
	for _, life := range []lab.Life{lab.Web(), lab.Database(), lab.Office()} {
		t.Run(life.Name, func(t *testing.T) {
			h := lab.Container(t, lab.Options{})
			h.Settle(t, life)
			hardenLivedIn(t, referenceController(t, h, lab.Deploy), func() []string { return h.Broken(t, life) }, func() { h.Reboot(t) })
		})
	}
}

func TestAMailServerIsHardenedPatchedAndGetsOneRuleBack(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	h.Settle(t, lab.Mail())
	broken := func() []string {
		failing := h.Broken(t, lab.Mail())
		for _, port := range []string{"25", "587", "993"} {
			if conn, err := net.DialTimeout("tcp", net.JoinHostPort(h.Address, port), 10*time.Second); err != nil {
				failing = append(failing, err.Error())
			} else {
				conn.Close()
			}
		}
		return failing
	}
	c := referenceController(t, h, lab.Deploy)
	hardenLivedIn(t, c, broken, func() { h.Reboot(t) })

	h.Run(t, "umask 022\n"+publishDeb+`
		publish stable-security postfix 'Fix CVE-2027-1001.'
		publish stable-security dovecot 'Fix CVE-2027-1002.'
		publish stable-security openssl 'Fix CVE-2027-1003.'`)
	newController(t, h.HCL(lab.Deploy), securityUpdates).run(t, 0, "apply", "--auto-approve")
	if stale := h.Run(t, "dpkg-query -W postfix dovecot-core libssl3t64 | grep -v lab1 || true\n"+runsDeletedCode); stale != "" {
		t.Errorf("not updated, or not restarted:\n%s", stale)
	}
	h.Reboot(t)

	const timesOut = `runuser -l maria -c 'test -n "$TMOUT"'`
	h.Run(t, timesOut)
	c.run(t, 0, rollBackAtOnce("--rule", "accounts_tmout")...)
	h.Run(t, "! "+timesOut)
	if failing := broken(); len(failing) > 0 {
		t.Errorf("after the updates, a reboot and the rollback:\n%s", strings.Join(failing, "\n"))
	}
}
