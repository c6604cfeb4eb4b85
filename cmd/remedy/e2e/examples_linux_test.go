package e2e

import (
	"os"
	"strings"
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

// securityArchive offers a good update to nginx, and one that breaks a stand-in database.
const securityArchive = `
mkdir -p /srv/security /root/build
cd /root/build
database() {
	mkdir -p "db$1/DEBIAN" "db$1/usr/bin"
	printf 'Package: postgresql-lab\nVersion: %s\nArchitecture: all\nMaintainer: lab\nDescription: stand-in\n' "$1" >"db$1/DEBIAN/control"
	printf '#!/bin/sh\n%s\n' "$2" >"db$1/usr/bin/pg_isready"
	chmod +x "db$1/usr/bin/pg_isready"
	dpkg-deb --build "db$1" "$3"
}
database 1 true installed.deb
database 2 'test -e /run/booted-before-the-update' /srv/security
dpkg --install installed.deb
touch /run/booted-before-the-update

dpkg-deb --raw-extract /srv/lab/apt/nginx_*.deb nginx
sed -i 's/^Version: .*/&+lab1/' nginx/DEBIAN/control
dpkg-deb --build nginx /srv/security

cd /srv/security
apt-ftparchive packages . >Packages
apt-ftparchive -o APT::FTPArchive::Release::Label=Debian-Security release . >/root/build/Release
mv /root/build/Release .
echo 'deb [trusted=yes] file:/srv/security ./' >/etc/apt/sources.list.d/security.list
apt-get -qq update
`

func TestPatchingExample(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := example(t, "patching")
	c.run(t, 0, "validate")
	c.write(t, "hosts.hcl", h.HCL(lab.Deploy, `tags = ["web", "database"]`))

	if scan := c.run(t, 0, "scan", "--format", "json").stdout(); strings.Count(scan, `"result":"error","reason":"the check ended`) != 4 {
		t.Errorf("with no security archive, the scan is:\n%s", scan)
	}

	h.Run(t, securityArchive)
	run := c.run(t, 3, "apply", "--auto-approve", "--format", "json")
	wantFamilies(t, run, "web family_verified", "database family_health_failed")
	versions := h.Run(t, `pg_isready; curl -fsS -o /dev/null localhost; dpkg-query -Wf '${Version} ' nginx postgresql-lab`)
	if !strings.HasSuffix(versions, "+lab1 1") {
		t.Errorf("nginx and the database are at %s, want only nginx updated", versions)
	}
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
