package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

const (
	siteRulesOnly = `
datastream "baseline" { path = "builtin:baseline" }
profile "baseline" { exclude = ["*"] }
`
	webHealthcheck = `
healthcheck "web" {
  command = "curl -fsS -o /dev/null localhost"
  timeout = "3s"
}
`
)

// A trialRule is a site rule. Without a check, it passes once its fix has run.
type trialRule struct {
	id         scap.RuleID
	check, fix string
	// hazard is what the fix does to the host, if anything, and extra is more HCL for the block.
	hazard sid.SID
	extra  string
}

func trialRulesHCL(rules ...trialRule) string {
	var hcl strings.Builder
	for i, r := range rules {
		if r.check == "" {
			r.check, r.fix = fmt.Sprintf("test -e /etc/ran-%s", r.id), fmt.Sprintf("touch /etc/ran-%s\n%s", r.id, r.fix)
		}
		fmt.Fprintf(&hcl, "rule %q {\n sid = %d\n title = %[1]q\n check = %[3]q\n fix = %q\n %s\n}\n", r.id, 1000001+i, r.check, r.fix, r.extra)
	}
	return hcl.String()
}

func sshdSetting(name, line string) string {
	return fmt.Sprintf("echo '%s' >/etc/ssh/sshd_config.d/00-%s.conf", line, name)
}

// planOf saves a live plan as plan.json, and returns its only host and its text.
func planOf(t testing.TB, c *controller, args ...string) (*plan.Host, string) {
	t.Helper()
	text := c.run(t, 0, append([]string{"plan", "--out", "plan.json"}, args...)...).stdout()
	file, err := os.Open(filepath.Join(c.dir, "plan.json"))
	must(t, err)
	defer file.Close()
	p, err := plan.Read(file)
	must(t, err)
	return &p.Hosts[0], text
}

func plannedChange(t testing.TB, h *plan.Host, rule scap.RuleID) plan.Change {
	t.Helper()
	at := slices.IndexFunc(h.Changes, func(c *plan.Change) bool { return c.Rule == rule })
	if at < 0 {
		t.Fatalf("the plan has nothing on %s", rule)
	}
	return *h.Changes[at]
}

// wantHeldExactly requires each rule that has a hazard to be held for it, and the others to be fixed. It returns their outcomes.
func wantHeldExactly(t *testing.T, planned *plan.Host, rules []trialRule) map[scap.RuleID]sid.SID {
	t.Helper()
	fixed := map[scap.RuleID]sid.SID{}
	for _, rule := range rules {
		change := plannedChange(t, planned, rule.id)
		if rule.hazard == 0 && change.Action == plan.Fix {
			fixed[rule.id] = sid.RuleFixed
		} else if change.Action != plan.Hold || !slices.Contains(change.SIDs, rule.hazard) {
			t.Errorf("%s: %s with %v, want hazard %d", rule.id, change.Action, change.Findings, rule.hazard)
		}
	}
	return fixed
}

// wantRuleOutcomes compares the last SID that an apply gave each rule.
func wantRuleOutcomes(t *testing.T, run *invocation, want map[scap.RuleID]sid.SID) {
	t.Helper()
	got := map[scap.RuleID]sid.SID{}
	for _, event := range run.events(t) {
		if event.Rule != "" && event.SID != 0 {
			got[event.Rule] = event.SID
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("outcomes (-want +got):\n%s", diff)
	}
}

// wantAccess logs in anew with OpenSSH, becomes root and asks nginx for a page.
func wantAccess(t *testing.T, host lab.Endpoint, user lab.User) {
	t.Helper()
	command := "curl -fsS -o /dev/null localhost && " + map[lab.User]string{lab.Deploy: withSudo("id -un"), lab.Root: "id -un"}[user]
	if out, err := host.SSH(t.Context(), user, command); err != nil || !strings.HasSuffix(strings.TrimSpace(strings.ReplaceAll(out, "^@", "")), "root") {
		t.Errorf("%s has lost its login, root or the web server: %q, %v", user, out, err)
	}
}

// withSudo gives the command a terminal, which some profiles make sudo ask for. It may echo the end of input, as ^@, at any point.
func withSudo(command string) string { return "script -qec 'sudo -n " + command + "' /dev/null" }

func dangerousRules(user lab.User) []trialRule {
	noSudo := trialRule{id: "no_nopasswd", fix: "sed -i 's/^.*NOPASSWD/# &/' /etc/sudoers /etc/sudoers.d/*"}
	noRoot := trialRule{id: "no_root_login", fix: sshdSetting("root", "PermitRootLogin no")}
	if user == lab.Root {
		noRoot.hazard, noSudo.hazard = sid.LoginLost, sid.AccountLost
		return []trialRule{noSudo, noRoot, {id: "banner", fix: "echo Keep out >/etc/issue.net"}}
	}
	noSudo.hazard = sid.SudoLost
	return []trialRule{
		noSudo, noRoot,
		{id: "unknown_mac", fix: sshdSetting("mac", "MACs hmac-sha3-1024"), hazard: sid.SSHDInvalid},
		{id: "key_type", fix: sshdSetting("keys", "PubkeyAcceptedAlgorithms rsa-sha2-512"), hazard: sid.LoginLost},
		{id: "password_age", fix: "chage -M 365 deploy", hazard: sid.LoginLost},
		{id: "banner", fix: "echo Keep out >/etc/issue.net"},
		{id: "pam_line", fix: "sed -i '1i account requisite pam_deny.so' /etc/pam.d/sshd", hazard: sid.LoginLost},
		{id: "web_server", fix: "apt-get remove -y nginx", hazard: sid.ServiceLost},
		{id: "fstab_line", fix: "echo 'UUID=0000 /data ext4 defaults 0 2' >>/etc/fstab", hazard: sid.FstabInvalid},
	}
}

const (
	oldPassword = `chage -d "$(date -d '400 days ago' +%F)" deploy`
	// hideOverlay makes a container look like a host on which the module is not loaded.
	hideOverlay        = "grep -v overlay /proc/filesystems >/run/filesystems; mount --bind /run/filesystems /proc/filesystems"
	denyAllPackets     = "nft 'add table inet f; add chain inet f in { type filter hook input priority 0; policy drop; }'"
	denyNewConnections = "nft 'add table inet f; add chain inet f in { type filter hook input priority 0; policy drop; }; add rule inet f in ct state established accept'"
)

func TestPlanHoldsExactlyTheRulesThatWouldLoseTheHost(t *testing.T) {
	t.Parallel()
	for _, user := range []lab.User{lab.Deploy, lab.Root} {
		t.Run(string(user), func(t *testing.T) {
			h, rules := lab.Container(t, lab.Options{Setup: oldPassword}), dangerousRules(user)
			c := newController(t, siteRulesOnly, webHealthcheck, h.HCL(user), trialRulesHCL(rules...))
			planned, text := planOf(t, c)
			fixed := wantHeldExactly(t, planned, rules)
			if !strings.Contains(text, "ecdsa-sha2-nistp256 key") || !strings.Contains(text, "accept = [100102]") {
				t.Errorf("the plan names neither the key nor the way out:\n%s", text)
			}
			wantRuleOutcomes(t, c.run(t, 0, "apply", "plan.json", "--format", "json"), fixed)
			h.Reboot(t)
			wantAccess(t, h.Endpoint, user)
		})
	}
}

func TestGuardUndoesExactlyTheRulesThatHurtTheHost(t *testing.T) {
	for _, user := range []lab.User{lab.Deploy, lab.Root} {
		t.Run(string(user), func(t *testing.T) {
			h, rules := lab.Container(t, lab.Options{Setup: oldPassword}), dangerousRules(user)
			c := newController(t, siteRulesOnly, webHealthcheck, h.HCL(user), trialRulesHCL(rules...))
			want, kept := map[scap.RuleID]sid.SID{}, []string{}
			for _, rule := range rules {
				want[rule.id] = sid.RuleUndone
				if rule.hazard == 0 {
					want[rule.id], kept = sid.RuleFixed, append(kept, "/etc/ran-"+string(rule.id))
				}
			}
			wantRuleOutcomes(t, c.run(t, 3, "apply", "--no-rehearse", "--auto-approve", "--format", "json"), want)
			slices.Sort(kept)
			if !slices.Equal(strings.Fields(h.Run(t, "ls /etc/ran-*")), kept) {
				t.Errorf("on the host: %s", h.Run(t, "ls /etc/ran-*"))
			}
			h.Reboot(t)
			wantAccess(t, h.Endpoint, user)
		})
	}
}

func TestGuardNeverRepeatsAWrongPassword(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "echo deploy:First-pass-1 | chpasswd; sed -i s/NOPASSWD:// /etc/sudoers.d/*"})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy, `sudo_password = "First-pass-1"`),
		trialRulesHCL(trialRule{id: "rotate", fix: "echo deploy:Second-pass-2 | chpasswd"}))
	run := c.run(t, 3, "apply", "--no-rehearse", "--auto-approve", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"rotate": sid.RuleUndone})
	if failures := h.Run(t, "journalctl --sync; journalctl | grep -c 'sudo:auth.*authentication failure'"); failures != "1" {
		t.Errorf("sudo saw %s wrong passwords", failures)
	}
}

func TestAcceptedLockOutIsAppliedLast(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, webHealthcheck, h.HCL(lab.Root), trialRulesHCL(
		trialRule{id: "no_root_login", fix: sshdSetting("root", "PermitRootLogin no"), extra: "accept = [100102]"},
		trialRule{id: "banner", fix: "echo Keep out >/etc/issue.net"},
	))
	run := c.run(t, 0, "apply", "--auto-approve", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"no_root_login": sid.RuleFixed, "banner": sid.RuleFixed})
	if _, err := h.SSH(t.Context(), lab.Root, "true"); err == nil {
		t.Error("root still logs in")
	}
	wantAccess(t, h.Endpoint, lab.Deploy)
}

func TestGuardKeepsServicesThatHaveNoHealthcheck(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: `
		systemd-run --unit files python3 -m http.server 8080
		systemd-run --unit waiting --socket-property=ListenStream=8081 true
		until curl -so /dev/null localhost:8080; do sleep 0.1; done`})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "web_server", fix: "systemctl disable --now nginx"},
		trialRule{id: "file_server", fix: "systemctl stop files waiting.socket", extra: "accept = [100109]"},
		trialRule{id: "banner", fix: "echo Keep out >/etc/issue.net"},
	))
	run := c.run(t, 3, "apply", "--no-rehearse", "--auto-approve", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"web_server": sid.RuleUndone, "file_server": sid.RuleFixed, "banner": sid.RuleFixed})
	requireText(t, run.stdout(), "nginx.service, which listened on port 80/tcp, has stopped")
	wantAccess(t, h.Endpoint, lab.Deploy)
	h.Run(t, "! ss -Hltn | grep -e :8080 -e :8081")
}

func TestAcceptedInvalidConfigurationStays(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, siteRulesOnly, webHealthcheck, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "fstab_line", fix: "echo 'UUID=0000 /data ext4 defaults 0 2' >>/etc/fstab", extra: "accept = [100107]"},
		trialRule{id: "sudoers_typo", fix: "echo 'Defaults use_pty(' >/etc/sudoers.d/typo", extra: "accept = [100105]"},
		trialRule{id: "unknown_mac", fix: sshdSetting("mac", "MACs hmac-sha3-1024"), extra: "accept = [100104]"},
	))
	run := c.run(t, 0, "apply", "--auto-approve", "--format", "json")
	wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{"fstab_line": sid.RuleFixed, "sudoers_typo": sid.RuleFixed, "unknown_mac": sid.RuleFixed})
	h.Run(t, "! sshd -t && systemctl is-active ssh")
}

func TestUnhealthyHostIsLeftAlone(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "systemctl stop nginx"})
	c := newController(t, siteRulesOnly, webHealthcheck, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: "any"}))
	if run := c.run(t, 1, "apply", "--auto-approve", "--format", "json"); len(run.events(t).withSID(sid.HostUnhealthy)) != 1 {
		t.Error("the refusal is missing")
	}
	h.Run(t, "! test -e /etc/ran-any")
}

func TestHardenedHostIsRehearsedAndApplied(t *testing.T) {
	t.Parallel()
	changed := time.Now().UTC().AddDate(0, 0, -1)
	h := lab.Container(t, lab.Options{Setup: hideOverlay + `
		for dir in /tmp /var /home; do mountpoint -q $dir || mount --bind $dir $dir; mount -o remount,bind,noexec $dir; done
		sed -i '1i umask 077' ~deploy/.bashrc
		echo 'Defaults use_pty,umask=077,logfile=/var/log/sudo.log' >/etc/sudoers.d/hardened
		chage -d ` + changed.Format(time.DateOnly) + ` deploy`})
	rules := map[scap.RuleID]sid.SID{"ageing": sid.RuleFixed, "package": sid.RuleFixed}
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "ageing", fix: "chage -M 60 deploy"},
		trialRule{id: "package", check: "test -x /usr/bin/time", fix: "apt-get install -y time; echo verbose >/etc/time.conf"},
	))
	planned, text := planOf(t, c)
	for _, want := range []string{"expire on " + changed.AddDate(0, 0, 60).Format(time.DateOnly), "+verbose"} {
		if !strings.Contains(text, want) || len(planned.Findings) > 0 {
			t.Errorf("the plan lacks %q, or has reservations:\n%s", want, text)
		}
	}
	run := c.run(t, 0, "apply", "plan.json", "--format", "json")
	wantRuleOutcomes(t, run, rules)
	if differences := run.events(t).withSID(sid.RehearsalDiffers); len(differences) > 0 {
		t.Errorf("%v, of %v", differences, planned.Basis.Expected.Paths())
	}
}

// The next agent is uploaded to another place, and the watchdog must start from there.
func TestApplyGoesOnAfterAFixHasMadeVarNoexec(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: "mount --bind /var /var; " + aptRemountsVar})
	rules := []trialRule{{id: "noexec", fix: "mount -o remount,bind,noexec /var; systemctl daemon-reload"}, {id: "next"}}
	for i, rule := range rules {
		run := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(rules[:i+1]...)).run(t, 0, applyAtOnce()...)
		wantRuleOutcomes(t, run, map[scap.RuleID]sid.SID{rule.id: sid.RuleFixed})
	}
}

const littleMemory = `
sed 's/^MemAvailable.*/MemAvailable: 700000 kB/' /proc/meminfo >/run/meminfo; mount --bind /run/meminfo /proc/meminfo
`

func TestPackagesAreRehearsedOnRHELsLayoutsWithoutAnOverlay(t *testing.T) {
	t.Parallel()
	for name, layout := range map[string]string{
		"a separate /var": `for n in {1..150}; do head -c 1M /dev/zero >/home/deploy/$n; done; mount --bind /home /home; mount --bind /var /var`,
		"the database in /usr": `mkdir -p /usr/lib/sysimage; mv /var/lib/rpm /usr/lib/sysimage; ln -s ../../usr/lib/sysimage/rpm /var/lib
			echo '%_dbpath /usr/lib/sysimage/rpm' >/etc/rpm/macros`,
	} {
		t.Run(name, func(t *testing.T) {
			h := lab.EL9(t, lab.Options{Setup: hideOverlay + littleMemory + layout})
			rule := trialRule{id: "package", check: "rpm --query --quiet tmux", fix: "yum install -y tmux"}
			planned, text := planOf(t, newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(rule)))
			if installs := plannedChange(t, planned, rule.id).Rehearsal; installs == nil || len(installs.Installed) != 1 {
				t.Errorf("the package was not rehearsed:\n%s", text)
			}
			h.Run(t, "! "+rule.check)
		})
	}
}

func TestHostWithLittleMemoryAndNoOverlayIsRehearsedInPart(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: hideOverlay + littleMemory + "useradd -M -d /usr/sbin -s /bin/bash squatter"})
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "package", check: "test -x /usr/bin/time", fix: "apt-get install -y time"},
		trialRule{id: "web_server", fix: "apt-get remove -y nginx"},
		trialRule{id: "passes", check: "true", fix: "true"},
	))
	planned, text := planOf(t, c)
	if installs := plannedChange(t, planned, "package").Rehearsal; installs == nil || len(installs.Installed) != 1 || !strings.Contains(text, "larger files of /usr") {
		t.Errorf("the package was not rehearsed, or the plan does not say what was left out:\n%s", text)
	}
	if plannedChange(t, planned, "web_server").Action != plan.Hold || plannedChange(t, planned, "passes").Action != plan.Conditional {
		t.Error(text)
	}

	// A fix that only spares its items would otherwise be in every plan.
	const homes = "file_ownership_home_directories"
	planned, text = planOf(t, referenceController(t, h, lab.Deploy), "--rule", homes)
	if plannedChange(t, planned, homes).Action != plan.Hold {
		t.Error(text)
	}
}
