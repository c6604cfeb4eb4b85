package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"remedy/config/base/shell"
	"remedy/planner/plan"
	"remedy/providers/lab"
)

// planter puts random strings in a host's files.
type planter struct {
	*rand.Rand
	secrets []string
}

func (p *planter) secret() string {
	const lower, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	alphabet := []string{lower, digits + "abcdef", lower + strings.ToUpper(lower) + digits}[p.IntN(3)]
	secret := make([]byte, 14+p.IntN(10))
	for i := range secret {
		secret[i] = alphabet[p.IntN(len(alphabet))]
	}
	p.secrets = append(p.secrets, string(secret))
	return string(secret)
}

// A plantedFile is one that fixes edit. Its forms keep it valid, so that the fixes still run.
type plantedFile struct {
	path string
	// line is a line of its own, and value goes at the end of a line that matches.
	line, match, value string
}

func (p *planter) plant(t *testing.T, h *lab.Host, f plantedFile) {
	t.Helper()
	var lines []string
	matches := regexp.MustCompile(f.match)
	for line := range strings.SplitSeq(h.Run(t, "cat "+f.path+" 2>/dev/null || true"), "\n") {
		if f.value != "" && matches.MatchString(line) {
			line += fmt.Sprintf(f.value, p.secret())
		}
		lines = append(lines, line)
	}
	// Fixes most often change the end of a file.
	for _, at := range []int{p.IntN(len(lines)), p.IntN(len(lines)), p.IntN(len(lines)), len(lines) + 3, len(lines) + 4} {
		for at > 0 && at <= len(lines) && strings.HasSuffix(lines[at-1], `\`) {
			at--
		}
		lines = slices.Insert(lines, at, fmt.Sprintf([]string{f.line, f.line, "# ask for %s"}[p.IntN(3)], p.secret()))
	}
	h.Run(t, fmt.Sprintf("mkdir -p %s; printf '%%s\\n' %s >%s", filepath.Dir(f.path), shell.Quote(strings.Join(lines, "\n")), f.path))
}

func plantedFiles() []plantedFile {
	return []plantedFile{
		{"/etc/ssh/sshd_config", "SetEnv TOKEN=%s", `^(X11Forwarding|UsePAM)`, " # %s"},
		{"/etc/login.defs", "MAIL_FILE %s", `^PASS_M`, " # %s"},
		{"/etc/fstab", "//nas/share /mnt/nas cifs noauto,user=backup,pass=%s 0 0", ``, ""},
		{"/etc/profile", "export PGPASSWORD=%s", `^\s*umask`, " # %s"},
		{"/etc/bash.bashrc", "export HOOK=https://hooks.invalid/%s", `^\s*umask`, " # %s"},
		{"/etc/bashrc", "export HOOK=https://hooks.invalid/%s", `^\s*umask`, " # %s"},
		{"/etc/profile.d/site.sh", "TMOUT=99999 # %s", ``, ""},
		{"/etc/sudoers", "Defaults passprompt=%s", `^Defaults\s+env_reset`, ", badpass_message=%s"},
		{"/etc/pam.d/su", "session optional pam_exec.so quiet /bin/true %s", `^auth.*pam_rootok`, " %s"},
		{"/etc/pam.d/common-password", "# %s", `^password.*pam_unix`, " %s"},
		{"/etc/security/pwquality.conf", "badwords = %s", ``, ""},
		{"/etc/security/faillock.conf", "deny = %s", ``, ""},
		{"/etc/sysctl.conf", "kernel.domainname = %s", ``, ""},
		{"/etc/systemd/journald.conf", "Storage=%s", ``, ""},
		{"/etc/audit/auditd.conf", "max_log_file_action = %s", `^space_left_action`, " %s"},
		{"/etc/audit/rules.d/site.rules", "-w /etc/hosts -p wa -k %s", ``, ""},
		{"/etc/default/useradd", "INACTIVE=%s", ``, ""},
		{"/etc/issue", "%s", ``, ""},
	}
}

// A seed gives the same strings on every run. Rules stand for each kind of fix; the long tests take whole profiles.
func TestPlantedSecretsStayOnTheHost(t *testing.T) {
	t.Parallel()
	var rules []string
	for _, pattern := range []string{
		"sshd_set_*", "accounts_maximum_age_login_defs", "mount_option_dev_shm_*", "accounts_umask_etc_*", "accounts_tmout",
		"sudo_require_reauthentication", "use_pam_wheel_*", "accounts_password_pam_minlen", "accounts_passwords_pam_faillock_deny",
		"sysctl_net_ipv4_tcp_syncookies", "auditd_data_retention_*", "audit_rules_usergroup_*", "account_disable_post_pw_expiration",
		"banner_etc_issue*", "no_empty_passwords*",
	} {
		rules = append(rules, "--rule", pattern)
	}
	wantPlantedSecretsKept(t, 1, rules...)
}

func wantPlantedSecretsKept(t *testing.T, seed uint64, selection ...string) {
	for _, tt := range []struct {
		content, profile string
		start            func(testing.TB, lab.Options) *lab.Host
		shown            []string
	}{
		{"debian13", "cis_level2_server", lab.Container, []string{`\+MaxAuthTries 4`, `-PASS_MAX_DAYS\s+99999`, `\+PASS_MAX_DAYS\s+365`}},
		{"rhel9", "stig", lab.EL9, []string{`\+ClientAliveCountMax 1`, `-PASS_MAX_DAYS\s+99999`, `\+PASS_MAX_DAYS\s+60`}},
	} {
		t.Run(tt.profile, func(t *testing.T) {
			h, p := tt.start(t, lab.Options{}), &planter{Rand: rand.New(rand.NewPCG(seed, 0))}
			for _, f := range plantedFiles() {
				p.plant(t, h, f)
			}
			c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf("datastream \"d\" { path = %q }\nprofile %q {}", lab.Content(t, tt.content), tt.profile))
			c.env = []string{"REMEDY_LOG=debug"}
			said := map[string]string{}
			run := func(args ...string) string {
				run := c.start(t, args...)
				if status := run.status(); status != 0 && (args[0] != "apply" || status != 3) {
					t.Fatalf("remedy %s: exit status %d", args[0], status)
				}
				said[fmt.Sprint(len(said), " ", args[0])] = run.stdout() + run.stderr()
				return run.stdout()
			}
			run(append([]string{"scan", "--rehearse", "--out", "before.json"}, selection...)...)
			run(append([]string{"plan", "--state", "before.json", "--format", "markdown"}, selection...)...)
			planned := run(append([]string{"plan", "--state", "before.json", "--out", "plan.json", "--no-reboot", "--format", "json"}, selection...)...)
			run("show", "plan.json")
			run("explain", "*", "--format", "json")
			wantChangesShown(t, planned, append(tt.shown, `-INACTIVE=\[…\]`, `\+INACTIVE=\d+`))
			run("apply", "plan.json", "--out", "after.json")
			run("report", "--state", "before.json", "--format", "html", "--out", "report.html")
			run("history")
			for _, dir := range []string{c.dir, c.home} {
				must(t, filepath.WalkDir(dir, func(name string, _ os.DirEntry, err error) error {
					content, _ := os.ReadFile(name) // a directory has none
					said[name] = string(content)
					return err
				}))
			}
			for where, text := range said {
				for _, secret := range p.secrets {
					if at := strings.Index(strings.ToLower(text), strings.ToLower(secret)); at >= 0 {
						t.Errorf("%s holds %s: %q", where, secret, text[max(0, at-150):at+len(secret)])
					}
				}
			}
		})
	}
}

// wantChangesShown also requires that a reviewer can read something of each line that a fix adds to a file under /etc.
func wantChangesShown(t *testing.T, planJSON string, patterns []string) {
	t.Helper()
	planned, err := plan.Read(strings.NewReader(planJSON))
	must(t, err)
	var all string
	for _, change := range planned.Hosts[0].Changes {
		if change.Rehearsal == nil {
			continue
		}
		for _, file := range change.Rehearsal.Files {
			all += file.Diff
			edited := slices.ContainsFunc(plantedFiles(), func(f plantedFile) bool { return f.path == file.Path })
			if edited && (strings.Contains(file.Diff, "\n+[…]\n") || file.Diff == "" && len(file.Notes) == 0) {
				t.Errorf("%s: the change to %s is not shown:\n%s", change.Rule, file.Path, file.Diff)
			}
		}
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^` + pattern).MatchString(all) {
			t.Errorf("no diff has %s", pattern)
		}
	}
}

func TestWhatProgramsPrintIsElided(t *testing.T) {
	t.Parallel()
	const secret = "Vb7qLw20xRt"
	h := lab.Container(t, lab.Options{Setup: "echo 'listen 8080 " + secret + "' >/etc/app.conf"})
	c := newController(t, h.HCL(lab.Deploy), `
		rule "prints" {
		  sid   = 1000001
		  check = "cat /etc/app.conf; false"
		  fix   = "cat /etc/app.conf /etc/absent; update-grub $(cat /etc/app.conf); false"
		}
		rule "breaks_nginx" {
		  sid   = 1000002
		  check = "test -e /etc/nginx/conf.d/app.conf"
		  fix   = "echo $(cut -d' ' -f3 /etc/app.conf) 'on;' >/etc/nginx/conf.d/app.conf"
		}
		rule "breaks_health" {
		  sid   = 1000003
		  check = "test -e /etc/sick"
		  fix   = "touch /etc/sick"
		}
		healthcheck "app" {
		  command = "! test -e /etc/sick || ! cat /etc/app.conf"
		  timeout = "1s"
		}`)
	c.env = []string{"REMEDY_LOG=debug"}
	for _, tt := range []struct {
		args   string
		wanted []string
	}{
		{"explain prints", []string{"listen 8080 […]"}},
		{"plan", []string{"update-grub listen 8080 […]", `unknown directive "[…]"`, "would fail: listen 8080 […]"}},
		{"apply --auto-approve --no-rehearse", []string{"/etc/absent: No such file or directory", `unknown directive "[…]"`, "listen 8080 […]"}},
		{"history", nil},
	} {
		run := c.start(t, strings.Fields(tt.args)...)
		if run.status() == 1 || strings.Contains(run.stdout()+run.stderr(), secret) {
			t.Errorf("remedy %s failed, or shows the secret", tt.args)
		}
		requireAll(t, run.stdout(), tt.wanted...)
	}
}

// Each command fails if its secret is on the command line of any process, and leaves a mark to show that it ran.
func TestSensitiveVariablesAreOnNoCommandLine(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, strings.Replace(h.HCL(lab.Deploy), "{", "{\nsudo_password_command = \"${local.look}; touch password; echo unused\"", 1), `
		variable "token" { sensitive = true }
		locals {
		  look = "echo ${var.token} | grep -aqsf - /proc/[0-9]*/cmdline && exit 9"
		}
		rule "one" {
		  sid   = 1000001
		  check = "${local.look}; test -e /etc/one"
		  fix   = "${local.look}; touch /etc/one"
		}
		healthcheck "db" { command = "(${local.look}; true) || ! test -e /etc/one" }
		rollout {
		  before = "${local.look}; touch before"
		  after  = "${local.look}; touch after"
		}`)
	// The search covers every process of this machine, so no other test may know the secret.
	secret := fmt.Sprint("Jm4Tz", time.Now().UnixNano())
	c.env = []string{"REMEDY_VAR_token=" + secret, "REMEDY_LOG=debug"}
	run := c.run(t, 0, "apply", "--auto-approve")
	h.Run(t, "test -e /etc/one")
	for _, mark := range []string{"password", "before", "after"} {
		_, err := os.Stat(filepath.Join(c.dir, mark))
		must(t, err)
	}
	if strings.Contains(run.stdout()+run.stderr(), secret) {
		t.Error("the secret was printed")
	}
}

func TestDebugLog(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := newController(t, h.HCL(lab.Deploy), `
		variable "token" { sensitive = true }
		rule "breaks_sshd" {
		  sid   = 1000001
		  check = "test -e /etc/ssh/sshd_config.d/bad.conf"
		  fix   = "echo Nonsense ${var.token} | tee /etc/ssh/sshd_config.d/bad.conf"
		}`)
	const secret = "Jm4Tz81pQe"
	logOf := func(level string, status int, args ...string) string {
		c.env = []string{"REMEDY_LOG=" + level}
		run := c.run(t, status, append(args, "--var", "token="+secret)...)
		if strings.Contains(run.stdout(), "level=DEBUG") || strings.Contains(run.stderr(), secret) {
			t.Errorf("remedy %s logs to standard output, or logs the secret", args[0])
		}
		return run.stderr()
	}
	log := logOf("DEBUG", 0, "plan") + logOf("debug", 3, "apply", "--auto-approve", "--no-rehearse")
	for _, line := range []string{
		`msg="ssh login" host=web1 .*took=`,
		`msg="agent launched" host=web1 sudo=true`,
		`msg="call ended" host=web1 op=scan .*took=`,
		`msg=fix host=web1 from=sandbox rule=breaks_sshd .*output="Nonsense \(sensitive\)"`,
		`msg=fix host=web1 from=agent rule=breaks_sshd run=1 status=0 .*verdict=pass took=`,
		`msg=settled host=web1 from=agent .*Bad configuration option: Nonsense`,
		`msg=undo host=web1 from=agent undone=[1-9]`,
	} {
		if !regexp.MustCompile(line).MatchString(log) {
			t.Errorf("the log has no %s", line)
		}
	}
	if log := logOf("", 0, "scan"); strings.Contains(log, "DEBUG") {
		t.Errorf("a log that nobody asked for: %s", log)
	}
	requireAll(t, logOf("loud", 1, "scan"), "set it to debug")
}
