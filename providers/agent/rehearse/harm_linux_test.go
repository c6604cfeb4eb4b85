package rehearse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/lab"
)

type harmCase struct {
	id   scap.RuleID
	fix  string
	want []sid.SID
	// says is part of what the reviewer is told.
	says string
}

func harms(s ...sid.SID) []sid.SID { return s }

func sshd(setting string) string {
	return fmt.Sprintf("echo '%s' >/etc/ssh/sshd_config.d/00-test.conf", setting)
}

// checkHarms rehearses all cases at once, so each also shows that the harm before it was taken back.
func checkHarms(t *testing.T, c *controller, cases []harmCase) {
	t.Helper()
	var rules []rule
	for _, tc := range cases {
		rules = append(rules, rule{id: tc.id, fix: tc.fix})
	}
	r := c.rehearse(t, rules...)
	for _, tc := range cases {
		var got []sid.SID
		var said string
		for _, harm := range r.of(t, tc.id).Harms {
			got, said = append(got, harm.SID), said+harm.Detail+"\n"
		}
		slices.Sort(got)
		got = slices.Compact(got)
		if !slices.Equal(got, tc.want) || !strings.Contains(said, tc.says) {
			t.Errorf("%s: harms %v, want %v and %q\n%s%s", tc.id, got, tc.want, tc.says, said, r.of(t, tc.id).Output)
		}
		t.Logf("%s: %s", tc.id, said)
	}
}

func TestHarmToAccess(t *testing.T) {
	h := lab.Container(t, lab.Options{Setup: `chage -d "$(date -d '400 days ago' +%F)" deploy`})
	changed := time.Now().UTC().AddDate(0, 0, -1)
	t.Run("deploy", func(t *testing.T) {
		checkHarms(t, connect(t, h, lab.Deploy, agent.Options{}), []harmCase{
			{"no_root_login", sshd("PermitRootLogin no"), harms(sid.BehaviourChanges), "Root can no longer"},
			{"no_nopasswd", "sed -i 's/^.*NOPASSWD/# &/' /etc/sudoers /etc/sudoers.d/*", harms(sid.SudoLost), `"deploy"`},
			{"reauthenticate", "sed -i 's/NOPASSWD://' /etc/sudoers.d/*", harms(sid.SudoLost), "password"},
			{"sudo_noexec", "echo 'Defaults noexec' >>/etc/sudoers", harms(sid.SudoLost), ""},
			{"sudo_hardened", `printf 'Defaults use_pty,requiretty,logfile=/var/log/sudo.log,umask=077\n' >/etc/sudoers.d/hard`, nil, ""},
			{"sudo_as_another", "echo 'Defaults runas_default=nobody' >/etc/sudoers.d/runas", nil, ""},
			{"sudoers_typo", "echo 'Defaults = nonsense here' >>/etc/sudoers", harms(sid.SudoersInvalid), "/etc/sudoers"},
			{"unknown_mac", sshd("MACs hmac-sha3-1024"), harms(sid.SSHDInvalid), "hmac-sha3-1024"},
			{"no_common_mac", sshd("MACs umac-128@openssh.com\nCiphers aes256-ctr"), harms(sid.LoginLost), "umac-128"},
			{"login_key_type", sshd("PubkeyAcceptedAlgorithms ssh-ed25519"), harms(sid.LoginLost), "ecdsa-sha2-nistp"},
			{"host_keys_replaced", "rm /etc/ssh/ssh_host_*; ssh-keygen -A", harms(sid.LoginLost), "key would change"},
			{"other_users", sshd("AllowUsers alice"), harms(sid.LoginLost), "AllowUsers"},
			{"other_network", sshd("AllowUsers deploy@192.0.2.0/24 deploy@127.0.0.1"), harms(sid.LoginLost), "AllowUsers"},
			{"our_network", sshd("AllowUsers deploy@" + lab.ControllerAddress), nil, ""},
			{"other_port", sshd("Port 2222"), harms(sid.LoginLost), "port 22"},
			{"keys_elsewhere", sshd("AuthorizedKeysFile /etc/ssh/keys/%u"), harms(sid.LoginLost), ""},
			{"home_writable", "chmod 777 ~deploy", harms(sid.LoginLost), "bad ownership or modes"},
			{"no_shell", "usermod -s /usr/sbin/nologin deploy", harms(sid.LoginLost), "not available"},
			{"sshd_disabled", "systemctl disable ssh", harms(sid.LoginLost), "next boot"},
			{"pam_misplaced", "sed -i '1i account requisite pam_deny.so' /etc/pam.d/common-account", harms(sid.LoginLost), "PAM"},
			{"pam_module_missing", "echo 'password required pam_nothing.so' >>/etc/pam.d/passwd", harms(sid.PAMInvalid), "pam_nothing.so"},
			{"pam_typo", "echo 'auth requird pam_unix.so' >>/etc/pam.d/su", harms(sid.PAMInvalid), "requird"},
			{"expired_now", "chage -M 365 deploy", harms(sid.LoginLost), "expired"},
			{"expires_later", "chage -M 60 -d " + changed.Format(time.DateOnly) + " deploy", harms(sid.LoginExpires), changed.AddDate(0, 0, 60).Format(time.DateOnly)},
			{"blameless", "chage -W 9 deploy", nil, ""},
		})
	})
	t.Run("root", func(t *testing.T) {
		checkHarms(t, connect(t, h, lab.Root, agent.Options{}), []harmCase{
			{"no_root_login", sshd("PermitRootLogin no"), harms(sid.LoginLost), "ROOT LOGIN REFUSED"},
			{"no_nopasswd", "sed -i 's/^.*NOPASSWD/# &/' /etc/sudoers /etc/sudoers.d/*", harms(sid.AccountLost), "deploy would lose sudo"},
		})
	})
	t.Run("with a sudo password", func(t *testing.T) {
		h.Run(t, "echo deploy:Correct-horse-7 | chpasswd")
		checkHarms(t, connect(t, h, lab.Deploy, agent.Options{SudoPassword: "Correct-horse-7"}), []harmCase{
			{"reauthenticate", "sed -i 's/NOPASSWD://' /etc/sudoers.d/*", nil, ""},
			{"locked", "passwd -l deploy", harms(sid.SudoLost), ""},
		})
	})
}

func TestHarmToServices(t *testing.T) {
	h := lab.Container(t, lab.Options{Setup: "mkdir -p /etc/audit; touch /etc/app.conf"})
	c := connect(t, h, lab.Deploy, agent.Options{})
	c.request.Healthchecks = []plan.Healthcheck{
		{Name: "site", Kind: plan.HTTPCheck, Target: "http://" + h.Address + "/"},
		{Name: "scheduler", Kind: plan.ServiceCheck, Target: "cron"},
		{Name: "local", Kind: plan.CommandCheck, Target: "curl -fsS localhost"},
		{Name: "configured", Kind: plan.CommandCheck, Target: "test -f /etc/app.conf"},
	}
	const dropAll = `nft add table inet f; nft 'add chain inet f in { type filter hook input priority 0; policy drop; }'
		nft add rule inet f in ct state established accept; `
	checkHarms(t, c, []harmCase{
		{"web_removed", "apt-get remove -y nginx", harms(sid.ServiceLost, sid.HealthcheckBroken), "nginx.service, which listens on port 80/tcp, would be removed"},
		{"web_stopped", "systemctl stop nginx", harms(sid.ServiceLost, sid.HealthcheckBroken), "stopped"},
		{"web_misconfigured", "echo 'nonsense on;' >/etc/nginx/conf.d/test.conf", harms(sid.ServiceLost), "nonsense"},
		{"web_restarted", "systemctl stop nginx; systemctl start nginx", nil, ""},
		{"web_signalled", "systemctl kill --kill-whom main -s HUP nginx", nil, ""},
		{"web_killed", "systemctl kill nginx", harms(sid.ServiceLost, sid.HealthcheckBroken), "stopped"},
		{"cron_masked", "systemctl mask cron", harms(sid.ServiceLost, sid.HealthcheckBroken), `"scheduler"`},
		{"curl_removed", "rm /usr/bin/curl", harms(sid.HealthcheckBroken), `"local"`},
		{"config_removed", "rm /etc/app.conf", harms(sid.HealthcheckBroken), `"configured"`},
		{"fstab_fields", "echo /dev/shm >>/etc/fstab", harms(sid.FstabInvalid), "form"},
		{"fstab_device", "echo 'UUID=0000 /data ext4 defaults 0 2' >>/etc/fstab", harms(sid.FstabInvalid), "UUID=0000"},
		{"fstab_option", "echo 'tmpfs /dev/shm tmpfs noexce 0 0' >>/etc/fstab", harms(sid.FstabInvalid), "noexce"},
		{"fstab_type", "echo 'none /dev/shm tempfs defaults 0 0' >>/etc/fstab", harms(sid.FstabInvalid), "tempfs"},
		{"fstab_good", "printf 'tmpfs /dev/shm tmpfs rw,noexec,size=1G 0 0\nUUID=0000 /data ext4 nofail\n' >>/etc/fstab", nil, ""},
		{"halt", "echo 'disk_full_action = HALT' >>/etc/audit/auditd.conf", harms(sid.HaltOnFullDisk), "disk_full_action"},
		{"deny_all", dropAll, harms(sid.FirewallShutsOut, sid.PortClosed), "remedy's connections to port 22"},
		{"deny_web", dropAll + "nft add rule inet f in tcp dport ssh accept", harms(sid.FirewallShutsOut, sid.PortClosed), `"site" to port 80`},
		{"deny_at_boot", "echo 'table inet f { chain in { type filter hook input priority 0; policy drop; }; }' >/etc/nftables.conf; systemctl enable nftables",
			harms(sid.FirewallShutsOut, sid.PortClosed), "next boot"},
		{"deny_others", dropAll + "nft add rule inet f in tcp dport '{ 22, 80 }' accept", nil, ""},
		{"ufw_installed", "apt-get install -y ufw", nil, ""},
		{"ufw_enabled", "ufw --force enable", harms(sid.FirewallShutsOut, sid.PortClosed), "port 22"},
		{"ufw_opened", "ufw allow 22/tcp; ufw allow 80/tcp; ufw --force enable", nil, ""},
	})
}

func TestHarmByFirewalld(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	h.Install(t, "firewalld")
	h.Run(t, "systemctl disable firewalld; systemctl disable --now nginx")
	const closeSSH = "firewall-cmd --permanent --zone=public --remove-service=ssh"
	checkHarms(t, connect(t, h, lab.Deploy, agent.Options{}), []harmCase{
		{"enabled_shut", "sed -i s/^DefaultZone=.*/DefaultZone=drop/ /etc/firewalld/firewalld.conf; systemctl enable firewalld", harms(sid.FirewallShutsOut), "port 22"},
		{"closed_while_down", closeSSH, nil, ""},
		{"started", "systemctl start firewalld", nil, ""},
		{"closed", closeSSH, harms(sid.FirewallShutsOut), "firewalld"},
		{"default_shut", "firewall-cmd --set-default-zone=drop", harms(sid.FirewallShutsOut), "firewalld"},
		{"default_opened", "firewall-cmd --permanent --zone=drop --add-port=22/tcp; firewall-cmd --set-default-zone=drop", nil, ""},
	})
}

func TestAcceptedHarmIsKeptAndBlamedOnce(t *testing.T) {
	c := connect(t, lab.Container(t, lab.Options{}), lab.Root, agent.Options{})
	const setting = "/etc/ssh/sshd_config.d/00-test.conf"
	for _, accept := range [][]sid.SID{nil, {sid.LoginLost}} {
		r := c.rehearse(t, rule{id: "first", fix: sshd("PermitRootLogin no"), accept: accept}, rule{id: "second", fix: "echo '#' >>/etc/ssh/sshd_config"})
		if first := r.of(t, "first"); len(first.Harms) != 1 || len(first.Files) != 1 || len(r.of(t, "second").Harms) != 0 {
			t.Errorf("accept %v: first %+v, second %+v", accept, first, r.of(t, "second"))
		}
		if _, expected := r.After.Map()[setting]; expected != (accept != nil) {
			t.Errorf("accept %v: the files expected after apply are %v", accept, r.After)
		}
	}
}

func TestHarmIsFoundWhereRootLacksCapabilities(t *testing.T) {
	h := lab.Container(t, lab.Options{Setup: `mkdir /etc/systemd/system/ssh.service.d
		printf '[Service]\nCapabilityBoundingSet=~CAP_NET_ADMIN CAP_NET_RAW CAP_MKNOD CAP_SYS_PTRACE CAP_SYS_RESOURCE CAP_SETFCAP CAP_DAC_READ_SEARCH\n' \
			>/etc/systemd/system/ssh.service.d/test.conf
		systemctl daemon-reload; systemctl restart ssh`})
	c := connect(t, h, lab.Deploy, agent.Options{})
	c.untried = "CAP_NET_ADMIN"
	checkHarms(t, c, []harmCase{
		{"other_users", sshd("AllowUsers alice"), harms(sid.LoginLost), "AllowUsers"},
		{"no_nopasswd", "sed -i 's/NOPASSWD://' /etc/sudoers.d/*", harms(sid.SudoLost), "password"},
		{"web_stopped", "systemctl stop nginx", harms(sid.ServiceLost), "stopped"},
		{"blameless", "chage -W 9 deploy", nil, ""},
	})
}
