package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"remedy/providers/lab"
)

// TestGettingStarted follows the page from top to bottom, on a few of the profile's rules.
func TestGettingStarted(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := &controller{dir: t.TempDir(), home: t.TempDir()}
	must(t, os.Symlink(lab.Content(t, "debian13"), filepath.Join(c.dir, "ssg-debian13-ds.xml")))
	page, err := os.ReadFile("../../../docs/getting-started.md")
	must(t, err)

	const inspect = "cat /etc/profile.d/tmout.sh 2>/dev/null || true; stat -c %a /etc/cron.d; systemctl is-active nginx"
	before, applied := h.Run(t, inspect), ""
	for i, block := range regexp.MustCompile("(?s)```(sh|hcl)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "hcl" {
			c.write(t, fmt.Sprintf("page%d.hcl", i), block[2])
			continue
		}
		for line := range strings.Lines(strings.ReplaceAll(block[2], "web1.example.com", h.Address)) {
			args := strings.Fields(line)[1:]
			if line == "remedy rollback\n" {
				args = append(args, "--auto-approve")
			}
			c.run(t, 0, args...)
			switch args[0] {
			case "init":
				adaptStarter(t, c, h, "accounts_tmout", "file_permissions_cron_d", "package_nginx_removed", "sshd_disable_root_login")
			case "apply":
				applied = h.Run(t, inspect)
			}
		}
	}
	if got, want := strings.TrimSpace(applied), "typeset -xr TMOUT=600\n700\nactive"; got != want {
		t.Errorf("after apply:\n%s\nwant:\n%s", got, want)
	}
	if after := h.Run(t, inspect); after != before {
		t.Errorf("after rollback:\n%s\nwant:\n%s", after, before)
	}
}

// adaptStarter gives what init wrote the lab's keys, and makes its profile select only the given rules.
func adaptStarter(t *testing.T, c *controller, h *lab.Host, rules ...string) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(c.dir, "main.hcl"))
	must(t, err)
	starter := string(content)
	for comment, arguments := range map[string]string{
		`# exclude = ["partition_for_*"]`:   "id = \"(default)\"\ninclude = [\"" + strings.Join(rules, `", "`) + `"]`,
		`# snapshot = snapshot.libvirt.kvm`: fmt.Sprintf("identity_file = %q\nknown_hosts = %q", h.IdentityFile, h.KnownHosts),
	} {
		if !strings.Contains(starter, comment) {
			t.Fatalf("no %s in:\n%s", comment, starter)
		}
		starter = strings.Replace(starter, comment, arguments, 1)
	}
	c.write(t, "main.hcl", starter)
}
