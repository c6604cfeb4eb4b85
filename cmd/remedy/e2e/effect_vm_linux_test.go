//go:build vm

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"remedy/planner/state"
	"remedy/providers/lab"
)

func TestVMKernelSaysWhatIsInEffect(t *testing.T) {
	vm := lab.VM(t, lab.QEMU)
	vm.Run(t, "modprobe udf")
	c := newController(t, vm.HCL(lab.Deploy), fmt.Sprintf(`datastream "d" { path = %q }
		profile "some" {
		  id      = "(default)"
		  include = ["kernel_module_udf_disabled", "audit_rules_dac_modification_*chown", "audit_rules_unsuccessful_file_modification_open",
		    "audit_rules_time_clock_settime", "audit_rules_sysadmin_actions", "audit_rules_privileged_commands_usermod",
		    "audit_rules_suid_auid_privilege_function", "audit_rules_networkconfig_modification", "audit_rules_kernel_module_loading_init"]
		}`, lab.Content(t, "debian13")))
	want := func(file string, audit, module state.Need) {
		t.Helper()
		for rule, r := range savedResults(t, c, file) {
			needs := map[bool]state.Need{true: audit, false: module}[strings.HasPrefix(string(rule), "audit")]
			if r.InEffect == nil || *r.InEffect != (needs == "") || r.Needs != needs {
				t.Errorf("%s: %s: %s, needs %q: %s", file, rule, r.Result, r.Needs, r.Reason)
			}
		}
	}
	requireAll(t, c.run(t, 0, "apply", "--auto-approve", "--no-rehearse", "--out", "applied.json").stdout(), "the module udf is loaded")
	want("applied.json", "", state.NeedsBoot)

	vm.Run(t, "auditctl -D; rmmod udf")
	c.run(t, 2, "scan", "--detailed-exitcode", "--out", "flushed.json")
	want("flushed.json", state.NeedsPerson, "")
}
