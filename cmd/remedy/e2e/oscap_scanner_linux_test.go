package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// OpenSCAP takes a held package for absent, which shows whose verdict a result is.
func TestOscapAsTheScanner(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "apt-mark hold nginx; sed -i 's|^PASS_MAX_DAYS.*|PASS_MAX_DAYS 100|' /etc/login.defs"})
	controlling := func(scanner string) *controller {
		return newController(t, h.HCL(lab.Deploy, fmt.Sprintf("scanner = %q", scanner)), fmt.Sprintf(`
			datastream "ssg" { path = %q }
			profile "cis_level2_server" {
			  values = { var_accounts_maximum_age_login_defs = 70 }
			}
			rule "own" {
			  sid   = 1000001
			  title = "A rule that OpenSCAP does not know"
			  check = "true"
			}`, lab.Content(t, "debian13")))
	}
	rules := []string{"--rule=package_nginx_removed", "--rule=accounts_maximum_age_login_defs", "--rule=own"}

	t.Run("cross-check", func(t *testing.T) {
		output := controlling("native").run(t, 3, append([]string{"scan", "--cross-check"}, rules...)...).stdout()
		requireAll(t, output, "package_nginx_removed: oscap gives pass, remedy's own scanner fail")
		if n := strings.Count(output, "oscap gives"); n != 1 {
			t.Errorf("%d disagreements, want 1", n)
		}
	})
	c := controlling("oscap")
	t.Run("scan", func(t *testing.T) {
		st, err := state.Read(strings.NewReader(c.run(t, 0, append([]string{"scan", "--format=json"}, rules...)...).stdout()))
		must(t, err)
		// The age fails only by the site's value.
		want := state.Verdicts{"package_nginx_removed": scap.Pass, "accounts_maximum_age_login_defs": scap.Fail, "own": scap.Pass}
		if diff := cmp.Diff(want, state.VerdictsOf(st.Hosts[0].Results)); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("apply", func(t *testing.T) {
		c.run(t, 0, append([]string{"apply", "--auto-approve"}, rules...)...)
		h.Run(t, "grep -Eq '^PASS_MAX_DAYS\\s+70$' /etc/login.defs; test -x /usr/sbin/nginx; ! ls -d /tmp/remedy-oscap-*")
	})
	t.Run("a rule that fails by oscap alone", func(t *testing.T) {
		const rule = "--rule=package_aide_installed"
		h.Run(t, "apt-get -qq install aide; apt-mark hold aide")
		c.write(t, "own.hcl", `rule "package_aide_installed" { fix = "apt-mark unhold aide" }`+"\n"+familyOf("package_aide_installed"))
		wantFamilies(t, c.run(t, 0, "apply", "--auto-approve", "--format=json", rule), "package_aide_installed family_verified")
		wantFamilies(t, c.run(t, 0, "apply", "--auto-approve", "--format=json", rule))
	})
	t.Run("not installed", func(t *testing.T) {
		h.Run(t, "rm /usr/bin/oscap")
		requireAll(t, c.run(t, 1, append([]string{"scan"}, rules...)...).stderr(), "install the package openscap-scanner")
	})
}
