package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/providers/lab"
)

func TestSTIGPlansAndAppliesOnTheEL9Host(t *testing.T) {
	t.Parallel()
	h := lab.EL9(t, lab.Options{Setup: livedIn})
	c := newController(t, h.HCL(lab.Deploy),
		fmt.Sprintf(`datastream "el9" { path = %q }`, lab.Content(t, "rhel9")),
		`profile "stig" {}`,
		`healthcheck "site" { command = "curl -fsS localhost" }`)
	planned, text := planOf(t, c, "--no-reboot")
	if strings.Contains(text, "include if") {
		t.Errorf("the overview shows authselect's templates:\n%s", text)
	}
	// Some fixes need what a container lacks, so they stay unfixed.
	c.run(t, 3, "apply", "plan.json")

	if _, err := h.SSH(t.Context(), lab.Deploy, "sudo -n curl -fsS localhost"); err != nil {
		t.Errorf("login, sudo or the site is gone: %v", err)
	}
	h.Run(t, "rpm --query --quiet aide usbguard && ! rpm --query --quiet vsftpd")
	// oscap runs script checks from /tmp.
	h.Run(t, "findmnt -no OPTIONS /tmp | grep noexec; mount -o remount,exec /tmp")
	after := requireParity(t, h, "rhel9", "stig")
	due, fixed := 0, 0
	for _, change := range planned.Changes {
		if change.Action == plan.Fix {
			due++
			if after[change.Rule] == scap.Pass {
				fixed++
			}
		}
	}
	t.Logf("%d of %d planned fixes worked", fixed, due)
	if due == 0 || fixed < due*3/4 {
		t.Error("too few fixes worked")
	}
	h.Run(t, "authselect check")
	wantBehaviours(t, h, behaviours(3, 600, "0077"))
}

func TestTheBootPasswordGoesWhereGRUBReadsIt(t *testing.T) {
	t.Parallel()
	const hash = "grub.pbkdf2.sha512.10000.0F1E2D3C.4B5A6978"
	h := lab.EL9(t, lab.Options{Setup: `mkdir -p /boot/efi/EFI/{redhat,stub}; echo 'set superusers="bootadmin"' >>/boot/grub2/grub.cfg
		echo 'source ${prefix}/user.cfg' >/boot/efi/EFI/redhat/grub.cfg; echo 'configfile $prefix/grub.cfg' >/boot/efi/EFI/stub/grub.cfg`})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`datastream "el9" { path = %q }`, lab.Content(t, "rhel9")),
		fmt.Sprintf("profile \"stig\" {\n only = [\"grub2_password\"]\n values = { remedy_boot_password_hash = %q }\n}", hash))
	c.run(t, 0, applyAtOnce()...)
	h.Run(t, "grep -qx GRUB2_PASSWORD="+hash+" /boot/efi/EFI/redhat/user.cfg; test ! -e /boot/efi/EFI/stub/user.cfg")
}

// The real grub-mkconfig finds no disk in a container, so a stand-in runs the one script that matters.
func TestTheBootPasswordOnSLES(t *testing.T) {
	t.Parallel()
	h := lab.SLE15(t, lab.Options{Setup: `printf '#!/bin/sh\n/etc/grub.d/09_* >"$2"\n' | install /dev/stdin /usr/sbin/grub2-mkconfig
		sed -i 's/^Name.*/Name: grub2/' /run/lab.spec; rpmbuild --quiet --define '_rpmdir /run/rpms' -bb /run/lab.spec 2>/dev/null
		rpm --install --justdb /run/rpms/*/grub2-*.rpm`})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`datastream "sle" { path = %q }`, lab.Content(t, "sle15")), `profile "stig" {
		  only   = ["grub2_password", "grub2_uefi_password"]
		  values = { remedy_boot_password_hash = "grub.pbkdf2.sha512.10000.0F1E2D3C.4B5A6978", remedy_boot_user = "keeper" }
		}`)
	c.run(t, 0, applyAtOnce()...)
	h.Run(t, "grep -q '^password_pbkdf2 keeper ' /boot/grub2/grub.cfg; test ! -e /boot/grub2/user.cfg")
}
