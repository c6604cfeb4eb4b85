package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// mountedImage copies the container's own system to /mnt/image, as a builder would have installed it.
const mountedImage = `mkdir /mnt/image; cd /
for part in *; do case $part in mnt | dev | proc | run | sys | tmp) mkdir /mnt/image/$part ;; *) cp -a "$part" /mnt/image ;; esac; done
chmod 1777 /mnt/image/tmp
`

// bootImage gives the container the image's files in place of its own, and boots it.
func bootImage(t *testing.T, h *lab.Host) {
	t.Helper()
	h.Run(t, "cd /mnt/image; mv --exchange boot etc home opt root var usr /")
	h.Reboot(t)
	h.Run(t, "rm -rf /mnt/image; timeout 60 systemctl is-system-running --wait >/dev/null || true")
}

// traces lists what remedy or the builder may not leave in the system at root.
func traces(t *testing.T, h *lab.Host, root string) string {
	t.Helper()
	return h.Run(t, "cd "+root+`; find etc usr var root home tmp -name remedy -o -name .remedy -o -name 'remedy-watchdog*' -o -name 'remedy-journal*' \
		-o -name 'agent-*' -o -name 'aide.db*'`)
}

// copyImageExample puts an example, remedy and the content in the container's /srv/build.
func copyImageExample(t *testing.T, h *lab.Host, example string, files ...string) {
	t.Helper()
	for _, file := range files {
		h.Copy(t, "../../../examples/images/"+example+"/"+file, "/srv/build/"+file)
	}
	h.Copy(t, lab.Binary(t), "/srv/build/remedy")
	h.Copy(t, lab.Content(t, "debian13"), "/srv/build/ssg-debian13-ds.xml")
}

// build runs remedy in the container's /srv/build, and returns all that it printed.
func build(t *testing.T, h *lab.Host, status int, args string) string {
	t.Helper()
	return h.Run(t, fmt.Sprintf("cd /srv/build; status=0; ./remedy %s 2>&1 || status=$?; [[ $status == %d ]]", args, status))
}

func leftForFirstBoot(t *testing.T, h *lab.Host, stateFile string) (rules []scap.RuleID) {
	t.Helper()
	st, err := state.Read(strings.NewReader(h.Run(t, "cat /srv/build/"+stateFile)))
	must(t, err)
	for _, event := range eventList(st.Hosts[0].LastRun.Events).withSID(sid.FirstBoot) {
		rules = append(rules, event.Rule)
	}
	return slices.Sorted(slices.Values(rules))
}

// careless is a fix that acts on the running system, and notes which of its commands worked.
const careless = `
rule "sshd_disable_root_login" {
  fix = <<-EOT
    try() { "$@" >/dev/null 2>&1 && echo "$*"; }
    {
      try hostname other
      try sysctl -w net.ipv4.ip_forward=1
      try mount -t tmpfs none /opt
      try curl -sm 3 http://127.0.0.1/
      try pkill nginx
      try ls /mnt/image
      try true
    } >/opt/worked
    sed -i '1i PermitRootLogin no' /etc/ssh/sshd_config
  EOT
}`

func TestARootIsHardenedAndTheBuilderIsLeftAlone(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: mountedImage + "chmod 666 /mnt/image/etc/issue; sysctl -qw net.ipv4.conf.all.log_martians=0"})
	copyImageExample(t, h, "root", "main.hcl")
	h.WriteFile(t, "/srv/build/careless.hcl", careless, 0o644)
	const some = " --rule package_rsyslog_installed --rule service_rsyslog_enabled --rule sysctl_net_ipv4_conf_all_log_martians" +
		" --rule sshd_disable_root_login --rule sudo_require_authentication --rule file_permissions_unauthorized_world_writable" +
		" --rule permissions_local_var_log --rule file_permissions_etc_issue"
	builder := func() []string {
		return append(describeHost(t, h), h.Run(t, "hostname; sysctl net.ipv4.conf.all.log_martians; findmnt -rno TARGET"))
	}
	before := builder()

	requireText(t, build(t, h, 0, "plan --out plan.json"+some), "PermitRootLogin no", "deploy")
	build(t, h, 0, "apply plan.json --out image.json")
	want := []scap.RuleID{
		"file_permissions_unauthorized_world_writable", "file_permissions_ungroupowned", "no_files_unowned_by_user",
		"service_rsyslog_enabled", "sysctl_net_ipv4_conf_all_log_martians",
	}
	if left := leftForFirstBoot(t, h, "image.json"); !slices.Equal(left, want) {
		t.Errorf("left for the first boot: %v", left)
	}
	if worked := strings.TrimSpace(h.Run(t, "cat /mnt/image/opt/worked")); worked != "true" {
		t.Errorf("these worked:\n%s", worked)
	}
	if left := traces(t, h, "/mnt/image"); left != "" {
		t.Errorf("left in the image:\n%s", left)
	}
	requireText(t, build(t, h, 1, "rollback --auto-approve"), "keeps no journal")
	h.Run(t, "sed -i 's|/mnt/image|/proc/1/root|' /srv/build/main.hcl")
	requireText(t, build(t, h, 1, "apply --auto-approve --no-rehearse"+some), "is a running system")
	if diff := cmp.Diff(before, builder()); diff != "" {
		t.Errorf("the builder has changed (-was +is):\n%s", diff)
	}

	bootImage(t, h)
	h.Run(t, `systemctl is-active --quiet rsyslog; [[ $(sysctl -n net.ipv4.conf.all.log_martians) == 1 && $(stat -c %a /etc/issue) == 644 ]]`)
	wantAccess(t, h.Endpoint, lab.Deploy)
	if _, err := h.SSH(t.Context(), lab.Root, "true"); err == nil {
		t.Error("root can log in")
	}
}

func TestAMachineBecomesAnImage(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`datastream "ssg" { path = %q }`, lab.Content(t, "debian13")),
		`profile "cis_level2_server" { only = ["sshd_disable_root_login", "package_aide_installed", "aide_build_database"] }`)
	const identity = "cat /etc/machine-id /etc/ssh/ssh_host_ed25519_key.pub"
	before, boot := strings.Fields(h.Run(t, identity)), h.BootID(t)

	events := c.run(t, 0, "apply", "--image", "--auto-approve", "--format", "json").events(t)
	if left := events.withSID(sid.FirstBoot); len(left) != 1 || left[0].Rule != "aide_build_database" || h.BootID(t) != boot {
		t.Errorf("left for the first boot: %+v", left)
	}
	if left := traces(t, h, "/"); left != "" {
		t.Errorf("left on the machine:\n%s", left)
	}

	h.Reboot(t)
	after := strings.Fields(h.Run(t, "systemctl is-active --quiet ssh; sshd -T | grep -qx 'permitrootlogin no'; "+identity))
	if len(after) != len(before) || after[0] == before[0] || after[2] == before[2] {
		t.Errorf("the identity was %q, and is %q", before, after)
	}
}
