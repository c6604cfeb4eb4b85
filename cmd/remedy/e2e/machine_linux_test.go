package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/planner/sid"
	"remedy/providers/lab"
)

// fewRulesHCL selects none of the baseline's rules but those named, since an emulated host is slow.
func fewRulesHCL(healthTimeout string, rules ...string) string {
	return fmt.Sprintf(`
datastream "baseline" { path = "builtin:baseline" }

profile "baseline" {
  id      = "(default)"
  include = compact(split(" ", %q))
}

healthcheck "site" {
  command = "curl -fsS -o /dev/null localhost"
  timeout = %q
}
`, strings.Join(rules, " "), healthTimeout)
}

const auditFamily = `
family "kernel-cmdline" {
  rules  = ["grub2_audit_argument"]
  verify = "grep -qw audit=1 /proc/cmdline"
  wait   = "10m"
}
`

// argumentFamily adds a kernel argument by a site rule.
func argumentFamily(name string, id sid.SID, argument, wait string) string {
	return fmt.Sprintf(`
rule "%[1]s_argument" {
  sid   = %[2]d
  title = "The kernel is given %[3]s"
  check = "grep -q ' %[3]s' /boot/grub/grub.cfg"
  fix   = <<-EOT
    mkdir -p /etc/default/grub.d
    echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX %[3]s"' >/etc/default/grub.d/%[1]s.cfg
    update-grub
  EOT
}

family %[1]q {
  rules  = ["%[1]s_argument"]
  verify = "grep -q ' %[3]s' /proc/cmdline"
  wait   = %[4]q
}
`, name, id, argument, wait)
}

// unbootableFamily names a boot device that is not there, as a careless switch to FIPS mode does.
func unbootableFamily(wait string) string {
	return argumentFamily("unbootable", 1000001, "boot=/dev/vdz", wait)
}

// wantFamilies checks how each family ended, in order, as "family outcome".
func wantFamilies(t *testing.T, run *invocation, want ...string) {
	t.Helper()
	var got []string
	for _, event := range run.events(t) {
		if entry, _ := sid.Lookup(event.SID); entry.Engine == sid.Family {
			got = append(got, event.Family+" "+event.SID.Name())
		}
	}
	if diff := cmp.Diff(want, slices.Compact(got)); diff != "" {
		t.Errorf("family outcomes (-want +got):\n%s", diff)
	}
}

// wantRecovered checks that the machine serves, has the given kernel arguments
// now and at its next boot, and bears no trace of the unbootable family.
func wantRecovered(t *testing.T, vm *lab.Machine, arguments ...string) {
	t.Helper()
	vm.Run(t, "curl -fsS localhost; test ! -e /etc/default/grub.d/unbootable.cfg")
	for _, file := range []string{"/proc/cmdline", "/boot/grub/grub.cfg"} {
		words := strings.Fields(vm.Run(t, "grep vmlinuz "+file))
		for _, argument := range arguments {
			if !slices.Contains(words, argument) {
				t.Errorf("%s lacks %s: %v", file, argument, words)
			}
		}
		if slices.Contains(words, "boot=/dev/vdz") {
			t.Errorf("%s has the bad argument: %v", file, words)
		}
	}
	if left := vm.Snapshots(t); len(left) > 0 {
		t.Errorf("snapshots are left: %v", left)
	}
}
