//go:build long

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remedy/planner/sid"
	"remedy/providers/lab"
)

// hardenAndRollBack applies a whole profile, calls hardened, and requires a rollback byte for byte.
func hardenAndRollBack(t *testing.T, h *lab.Host, product, profile string, hardened func()) {
	t.Helper()
	c := newController(t, h.HCL(lab.Deploy), webHealthcheck,
		fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile %q {}", lab.Content(t, product), profile))
	requireRollback := prepareRollback(t, h, c)
	_, text := planOf(t, c, "--no-reboot")
	// Some fixes need what a container lacks, so they may stay unfixed.
	run := c.start(t, "apply", "plan.json")
	if status := run.status(); status != 0 && status != 3 {
		t.Fatalf("exit status %d: %s", status, run.stderr())
	}
	t.Log(text, run.stdout())
	wantAccess(t, h.Endpoint, lab.Deploy)
	hardened()
	requireRollback()
}

func TestOlderDebiansAreHardenedAndRolledBack(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		release          lab.Release
		product, profile string
	}{{lab.Debian11, "debian11", "anssi_np_nt28_high"}, {lab.Debian12, "debian12", "cis_level2_server"}} {
		t.Run(c.product, func(t *testing.T) {
			h := lab.Behind(t, c.release)
			h.LendOscap(t)
			compare := func() {
				// oscap runs script checks from /tmp.
				if h.Run(t, "findmnt -no OPTIONS /tmp | grep -o noexec || true") != "" {
					h.Run(t, "mount -o remount,exec /tmp")
					defer h.Run(t, "mount -o remount,noexec /tmp")
				}
				requireSubstance(t, requireParity(t, h, c.product, c.profile))
			}
			compare()
			hardenAndRollBack(t, h, c.product, c.profile, compare)
		})
	}
}

func TestUbuntusWays(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	h.TakeUbuntusWays(t)
	requireText(t, h.Run(t, "sudo --version 2>&1; ls -l /usr/bin/stat"), "sudo-rs", "cargo")
	hardenAndRollBack(t, h, "debian13", "cis_level2_server", func() {
		h.Run(t, "systemctl is-active ssh.socket; ! systemctl is-enabled ssh.service")
		if _, err := h.SSH(t.Context(), lab.Root, "true"); err == nil {
			t.Error("root can still log in")
		}
	})
}

func TestSudoRsWithAPassword(t *testing.T) {
	t.Parallel()
	const password = "Kestrel-over-9-fields"
	h := lab.Container(t, lab.Options{})
	h.TakeUbuntusWays(t)
	h.Run(t, "chpasswd <<<deploy:"+password+"; sed -i s/NOPASSWD:// /etc/sudoers.d/deploy")
	rules := []trialRule{{id: "harmless"}, {id: "no_grant", fix: "rm /etc/sudoers.d/deploy", hazard: sid.SudoLost}}
	site := func(attributes ...string) *controller {
		return newController(t, siteRulesOnly, h.HCL(lab.Deploy, attributes...), trialRulesHCL(rules...))
	}
	requireText(t, site().run(t, 1, "scan").stderr(), "set sudo_password")
	requireText(t, site(`sudo_password = "wrong"`).run(t, 1, "scan").stderr(), "the password was not accepted")
	c := site(fmt.Sprintf("sudo_password = %q", password))
	planned, _ := planOf(t, c)
	fixed := wantHeldExactly(t, planned, rules)
	wantRuleOutcomes(t, c.run(t, 0, "apply", "plan.json", "--format", "json"), fixed)
}

// withRHEL8sKernel has all that sshd starts take the kernel for one with no seccomp listener. It also gives /boot some weight.
const withRHEL8sKernel = `sed -i 's/9\.6/8.10/; s/el9/el8/; s/linux:9/linux:8/' /usr/lib/os-release /etc/{redhat-release,system-release-cpe}
	printf 'Name: redhat-release\nVersion: 8.10\nRelease: 1\nSummary: x\nLicense: x\n%%description\nx\n%%files\n' >/run/lab.spec
	rpmbuild --quiet --define '_rpmdir /run/rpms' -bb /run/lab.spec 2>/dev/null
	rpm --upgrade --oldpackage --justdb /run/rpms/*/*.rpm
	ln -sf dnf /usr/bin/yum
	head -c 100M /dev/urandom >/boot/initramfs-0-rescue.img
	mkdir -p /etc/systemd/system/sshd.service.d
	printf '[Service]\nExecStart=\nExecStart=setarch --uname-2.6 /usr/sbin/sshd -D\n' >/etc/systemd/system/sshd.service.d/old.conf
	systemctl daemon-reload; systemctl restart sshd
	install -m 600 /dev/null /var/log/messages # RHEL has it, and no rollback takes a log away`

func TestRHEL8sContentOnAKernelWithoutAListener(t *testing.T) {
	t.Parallel()
	h := lab.EL9(t, lab.Options{Setup: withRHEL8sKernel})
	hardenAndRollBack(t, h, "rhel8", "stig", func() {
		h.Run(t, "rpm --query --quiet aide usbguard && ! rpm --query --quiet vsftpd")
		if release, err := h.SSH(t.Context(), lab.Deploy, "uname -r"); !strings.HasPrefix(release, "2.6") {
			t.Errorf("the agent saw Linux %s, %v", release, err)
		}
		h.Run(t, "test $(du -sm /var/lib/remedy/undo | cut -f1) -lt 100") // so /boot was not copied
	})
}

func TestSLE15sContent(t *testing.T) {
	t.Parallel()
	h := lab.SLE15(t, lab.Options{})
	requireSubstance(t, requireParity(t, h, "sle15", "stig"))
	hardenAndRollBack(t, h, "sle15", "stig", func() { h.Run(t, "rpm --query --quiet aide && ! rpm --query --quiet vsftpd") })
}
