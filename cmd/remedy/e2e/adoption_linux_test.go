package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/providers/lab"
)

const adoptedModule = `
variable "adopted" {
  type    = list(string)
  default = null
}
datastream "ssg" { path = %q }
profile "few" {
  tailoring = "${path.module}/tailoring.xml"
  only      = var.adopted
}
waiver "accounts_password_warn_age_login_defs" {
  tags    = ["database"]
  reason  = "Nobody has a password there."
  expires = "never"
}`

// adoptedRules keep the test short. Each fails on the hosts, and only the first is of high severity.
var adoptedRules = []string{
	"sshd_disable_empty_passwords", "sshd_set_max_auth_tries", "accounts_maximum_age_login_defs", "accounts_password_warn_age_login_defs",
}

func TestTwoTeamsAdoptAProfileAndAnAuditorReadsIt(t *testing.T) {
	t.Parallel()
	const setup = "sed -i 's/^PASS_WARN_AGE.*/PASS_WARN_AGE 1/' /etc/login.defs; echo PermitEmptyPasswords yes >>/etc/ssh/sshd_config"
	web, db := lab.Container(t, lab.Options{Setup: setup}), lab.Container(t, lab.Options{Name: "db1", Setup: setup})
	repository := t.TempDir()
	directory := func(name, hcl string) *controller {
		c := &controller{dir: filepath.Join(repository, name), home: t.TempDir()}
		must(t, os.MkdirAll(c.dir, 0o755))
		c.write(t, "main.hcl", hcl)
		return c
	}
	must(t, os.Mkdir(filepath.Join(repository, ".git"), 0o755))
	var selections string
	for _, rule := range adoptedRules {
		selections += fmt.Sprintf(`<select idref="xccdf_org.ssgproject.content_rule_%s" selected="true"/>`, rule)
	}
	directory("common", fmt.Sprintf(adoptedModule, lab.Content(t, "debian13"))).
		write(t, "tailoring.xml", `<Tailoring><Profile id="few">`+selections+`</Profile></Tailoring>`)
	team := func(name, host, adopted string) *controller {
		return directory(name, fmt.Sprintf("module \"common\" {\nsource = \"../common\"\nadopted = %s\n}\n%s", adopted, host))
	}

	var webTeam *controller
	for _, step := range []struct{ adopted, want string }{
		{`["severity:high"]`, "1 rule: 1 pass"}, {`["severity:high", "cis:5.1"]`, "2 rules: 2 pass"}, {"null", "4 rules: 4 pass"},
	} {
		webTeam = team("web", web.HCL(lab.Deploy), step.adopted)
		webTeam.run(t, 0, "apply", "--auto-approve", "--no-rehearse", "--out", "monday.json")
		requireText(t, webTeam.run(t, 0, "show", "monday.json").stdout(), step.want)
		if aged := web.Run(t, "awk '$1 == \"PASS_WARN_AGE\" { print $2 }' /etc/login.defs"); (aged == "1") != (step.adopted != "null") {
			t.Errorf("having adopted %s, PASS_WARN_AGE is %s", step.adopted, aged)
		}
	}
	requireText(t, web.Run(t, "sshd -T"), "permitemptypasswords no", "maxauthtries 4")
	requireText(t, team("db", db.HCL(lab.Deploy, `tags = ["database"]`), "null").run(t, 0, "scan").stdout(), "4 fail (1 waived)")

	web.Run(t, "sed -i 's/^PASS_MAX_DAYS.*/PASS_MAX_DAYS 9999/' /etc/login.defs")
	webTeam.run(t, 0, "scan", "--out", "tuesday.json")
	drift := webTeam.run(t, 2, "diff", "monday.json", "tuesday.json", "--detailed-exitcode").stdout()
	requireText(t, drift, "accounts_maximum_age_login_defs  pass → fail", "9999", "1 worse")

	read := func(name string) string {
		webTeam.run(t, 0, "report", "--state", "tuesday.json", "--out", name)
		text, err := os.ReadFile(filepath.Join(webTeam.dir, name))
		must(t, err)
		return string(text)
	}
	requireText(t, read("audit.html"), "Debian 13, version ", "By CIS number", "cis:5.1.", "MaxAuthTries 4")
	records, err := csv.NewReader(strings.NewReader(read("audit.csv"))).ReadAll()
	must(t, err)
	var got []string
	for _, record := range records[1:] {
		got = append(got, record[1][:len("cis:5.1")]+" "+record[8])
	}
	if diff := cmp.Diff([]string{"cis:5.1 passing", "cis:5.1 passing", "cis:5.4 failing", "cis:5.4 passing"}, got); diff != "" {
		t.Errorf("the auditor's rows (-want +got):\n%s", diff)
	}
}
