package e2e

import (
	"os"
	"testing"

	"remedy/config"
	"remedy/providers/lab"
)

// example returns a controller with a copy of an example's directory.
func example(t *testing.T, name string) *controller {
	t.Helper()
	c := &controller{dir: t.TempDir(), home: t.TempDir()}
	must(t, os.CopyFS(c.dir, os.DirFS("../../../examples/"+name)))
	return c
}

func TestPatchingExample(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: publishDeb + "publish stable-security nginx 'Fix CVE-2027-1001.'"})
	c := example(t, "patching")
	c.run(t, 0, "validate")
	c.write(t, "hosts.hcl", h.HCL(lab.Deploy, `tags = ["web"]`)+`host "db1" {
  address = "192.0.2.1"
  tags    = ["database"]
}`)
	wantFamilies(t, c.run(t, 0, "apply", "--tag", "web", "--auto-approve", "--format", "json"), "web family_verified")
	h.Run(t, `curl -fsS -o /dev/null localhost; dpkg-query -W nginx | grep -q lab1`)
}

func TestSTIGExampleHasAFamilyForEachRebootRule(t *testing.T) {
	t.Parallel()
	options := config.Options{Vars: []string{"datastream=" + lab.Content(t, "rhel9")}}
	cfg, diags := config.Load(t.Context(), "../../../examples/rhel9-stig", options)
	if len(diags) > 0 {
		t.Fatal(diags)
	}
	covered := 0
	for _, rule := range cfg.Host("web1").Rules {
		switch {
		case rule.Family != nil:
			covered++
		case rule.Reboot != nil:
			t.Errorf("%s needs a reboot, and is in no family", rule.ID)
		}
	}
	if covered == 0 {
		t.Error("no rule is in a family")
	}
}
