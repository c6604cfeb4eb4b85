package e2e

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

var (
	//go:embed testdata/publish_deb.sh
	publishDeb string
	//go:embed testdata/publish_rpm.sh
	publishRPM string
)

const (
	securityUpdates = `updates "security" {}`
	// packageLists changes if anything of a package manager's own does.
	packageLists = `find /var/lib/apt /var/cache/apt /var/cache/dnf /var/cache/zypp /var/tmp/remedy* -type f -printf '%p %s %T@\n' 2>/dev/null | sort || true`
	// runsDeletedCode leaves out the tests' own repository, and what is left of remedy's logins.
	runsDeletedCode = `for p in /proc/[0-9]*; do
		! grep -qs 'r-xp.* /usr/.*(deleted)' $p/maps || grep -qs 'suites\|user.slice' $p/cgroup || cat $p/comm; done`
)

// wantUpdates compares with lines of a family, a package, and its advisories or why it is left.
func wantUpdates(t *testing.T, got []state.Update, want ...string) {
	t.Helper()
	var lines []string
	for _, u := range got {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(u.Family, " ", u.Package, " ", strings.Join(u.Advisories, " "), " ", u.Left)), " "))
	}
	if diff := cmp.Diff(want, lines); diff != "" {
		t.Errorf("updates (-want +got):\n%s", diff)
	}
}

func restartsOf(planned *plan.Host, family string) []string {
	return planned.Change(scap.RuleID("updates_" + family)).Updates.Restarts
}

func TestUpdatesGoByFamilyAndOneThatBreaksTheShopIsTakenBack(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	h.Settle(t, lab.Web())
	h.Run(t, publishDeb+`
		publish stable-security nginx 'Fix CVE-2027-1001.' 'test ! -d etc/nginx || echo "# new" | tee -a etc/nginx/nginx.conf etc/nginx/mime.types >/dev/null'
		publish stable-security python3.13 'Fix CVE-2027-1002.' 'f=usr/lib/python3.13/http/server.py; test ! -e $f || echo "raise SystemExit(1)" >>$f'
		publish stable-security openssl 'Fix CVE-2027-1003 and CVE-2027-1004.'
		publish stable-security logrotate 'Fix CVE-2027-1005.'
		publish stable-security less 'Fix CVE-2027-1007.'
		publish stable-security nano 'Fix CVE-2027-1008.'
		publish stable sed 'A point release fixes CVE-2027-1009.'
		publish stable grep 'Mend a typo.'
		apt-mark hold less >/dev/null
		printf 'Package: nano\nPin: version %s\nPin-Priority: 1001\n' "$(dpkg-query -Wf '${Version}' nano)" >/etc/apt/preferences.d/nano
		echo '# mine' >>/etc/nginx/nginx.conf
		apt-mark auto libssl3t64 >/dev/null`)
	c := newController(t, h.HCL(lab.Deploy), `updates "security" { except = ["logr*"] }`)
	lists, automatic := h.Run(t, packageLists), h.Run(t, "apt-mark showauto")
	const started = "systemctl show -p InvocationID --value shop-worker cron"
	bystanders := h.Run(t, started)

	planned, text := planOf(t, c)
	t.Log(text)
	if h.Run(t, packageLists) != lists {
		t.Error("the plan has changed the host's package lists")
	}
	wantUpdates(t, slices.DeleteFunc(slices.Clone(planned.Updates), func(u state.Update) bool { return u.Family == "runtimes" }),
		"web nginx CVE-2027-1001", "web nginx-common CVE-2027-1001", "web nginx-light CVE-2027-1001",
		"cryptography libssl3t64 CVE-2027-1003 CVE-2027-1004",
		"cryptography openssl-provider-legacy CVE-2027-1003 CVE-2027-1004", "other sed CVE-2027-1009")
	wantUpdates(t, planned.UpdatesLeft, "audit logrotate CVE-2027-1005 excepted", "other less CVE-2027-1007 locked", "other nano CVE-2027-1008 locked")
	requireText(t, text, "/etc/nginx/mime.types", "/etc/nginx/nginx.conf (yours is kept", "apt-mark holds it: less")
	if got := restartsOf(planned, "runtimes"); !slices.Equal(got, []string{"shop.service"}) {
		t.Errorf("the update of Python restarts %q", got)
	}

	run := c.run(t, 3, "apply", "plan.json", "--format", "json")
	wantFamilies(t, run, "web family_verified", "runtimes family_health_failed", "cryptography family_verified", "other family_verified")
	if stale := h.Run(t, runsDeletedCode); stale != "" || h.Run(t, started) != bystanders || h.Run(t, "apt-mark showauto") != automatic {
		t.Errorf("a bystander was restarted, a package's mark has changed, or these run deleted code: %s", stale)
	}
	h.Run(t, `dpkg --audit; apt-get check; grep -q mine /etc/nginx/nginx.conf; grep -q new /etc/nginx/mime.types; test -z "$(dpkg -V libpython3.13-stdlib)"`)
	if failing := h.Broken(t, lab.Web()); len(failing) > 0 {
		t.Errorf("after the updates:\n%s", strings.Join(failing, "\n"))
	}
	again, _ := planOf(t, c, "--no-rehearse")
	if len(again.Updates) == 0 || slices.ContainsFunc(again.Updates, func(u state.Update) bool { return u.Family != "runtimes" }) {
		t.Errorf("still pending: %+v", again.Updates)
	}

	// No repository has the old OpenSSL.
	c.run(t, 0, "rollback", "--rule", "updates_cryptography", "--auto-approve")
	if versions := h.Run(t, `dpkg-query -Wf '${Version}\n' libssl3t64 nginx | grep -c lab1; apt-get -qq check; `+runsDeletedCode); versions != "1" {
		t.Errorf("after the rollback of one family: %s", versions)
	}
}

func TestUpdatesAreNeverGuessed(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, h.HCL(lab.Deploy), securityUpdates)
	wantUnknown := func(why string) {
		t.Helper()
		out := c.run(t, 2, "scan", "--detailed-exitcode").stdout()
		requireText(t, out, why, " 0 pass")
		wantSIDsIn(t, out, sid.UpdatesUnknown)
	}
	wantUnknown("is a security suite")
	h.Run(t, publishDeb+`publish stable-security sed 'Fix CVE-2027-1001.'; publish stable-security less 'Fix CVE-2027-1002.'`)
	planOf(t, c, "--no-rehearse")

	h.Run(t, "systemctl stop suites")
	wantUnknown("at 127.0.0.1:8800 could not be read")
	wantSIDsIn(t, c.run(t, 1, "apply", "plan.json").stdout(), sid.UpdatesUnavailable)

	// A newer version has taken the place of the planned one.
	h.Run(t, publishDeb+`VERSION=99 publish stable-security sed 'Fix CVE-2027-1001.'`)
	wantSIDsIn(t, c.run(t, 1, "apply", "plan.json").stdout(), sid.UpdatesUnavailable)
	h.Run(t, `test -z "$(dpkg-query -Wf '${Version}\n' sed less | grep 'lab1\|^99')"`)

	c.write(t, "waivers.hcl", "waiver \"cve-2027-1002\" {\nreason = \"No pager is used.\"\nexpires = \"never\"\n}")
	planned, _ := planOf(t, c, "--no-rehearse")
	wantUpdates(t, planned.UpdatesLeft, "other less CVE-2027-1002 waived")
	c.run(t, 0, "apply", "plan.json", "--out", "after.json")
	requireText(t, c.run(t, 0, "scan", "--detailed-exitcode").stdout(), "11 pass")
	for format, want := range map[string]string{
		"html": "<code>CVE-2027-1002</code>", "csv": ",CVE-2027-1002,CVE-2027-1002,unknown,waived,", "sarif": `"ruleId":"CVE-2027-1002"`,
		"openmetrics": `remedy_advisory_open{host="web1",advisory="CVE-2027-1002",severity="unknown",fix="pending",status="waived"} 1`,
		"xccdf":       "updates_other",
	} {
		requireText(t, c.run(t, 0, "report", "--state", "after.json", "--format", format, "--out", "/dev/stdout").stdout(), want)
	}
}

// updateRPMs needs a host on which publishRPM has run, and that locks unbound.
func updateRPMs(t *testing.T, h *lab.Host) {
	c := newController(t, h.HCL(lab.Deploy), securityUpdates)
	lists := h.Run(t, packageLists)
	planned, text := planOf(t, c)
	t.Log(text)
	if h.Run(t, packageLists) != lists {
		t.Error("the plan has changed the host's package lists")
	}
	wantUpdates(t, planned.Updates, "web haproxy CVE-2027-1001 RLSA-2027:1", "web libnew", "runtimes tcl CVE-2027-1002 RLSA-2027:2")
	wantUpdates(t, planned.UpdatesLeft, "database redis CVE-2027-1003 RLSA-2027:3 held", "network unbound CVE-2027-1004 RLSA-2027:4 locked")
	requireText(t, text, "/etc/haproxy.conf (yours is kept", "Restarts: haproxy")
	wantSIDsIn(t, text, sid.UpdateMigratesData)

	c.write(t, "accept.hcl", fmt.Sprintf(`family "database" { accept = [%d] }`, sid.UpdateMigratesData))
	run := c.run(t, 3, "apply", "--auto-approve", "--format", "json")
	wantFamilies(t, run, "web family_verified", "runtimes family_health_failed", "database family_verified")
	const state = `rm /run/*.version; sleep 2; rpm -q --qf '%{VERSION} ' haproxy tcl redis unbound sl; cat /run/{haproxy,tcl}.version | xargs; rpm -V tcl`
	if got := h.Run(t, state); got != "2 1 2 1 1 2 1" {
		t.Errorf("the packages, and then the running services, are at %s", got)
	}
	c.run(t, 0, "rollback", "--auto-approve")
	if got := h.Run(t, state+"; ! rpm -q libnew >/dev/null"); got != "1 1 1 1 1 1 1" {
		t.Errorf("after the rollback they are at %s", got)
	}
}

func TestUpdatesWithDNF(t *testing.T) {
	t.Parallel()
	updateRPMs(t, lab.EL9(t, lab.Options{Setup: "COMPRESSION=xz REPOSITORIES=/etc/yum.repos.d\n" + publishRPM + "echo exclude=unbound >>/etc/dnf/dnf.conf"}))
}

func TestUpdatesWithZypper(t *testing.T) {
	t.Parallel()
	h := lab.SLE15(t, lab.Options{})
	h.Run(t, "COMPRESSION=gz REPOSITORIES=/etc/zypp/repos.d\n"+publishRPM+"zypper --quiet addlock unbound")
	updateRPMs(t, h)
}
