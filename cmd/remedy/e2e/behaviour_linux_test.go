package e2e

import (
	"context"
	"fmt"
	"testing"

	"remedy/providers/lab"
)

// A behaviour is something that a person tries on a hardened host. Its script succeeds if the control works.
type behaviour struct {
	name string
	// rules is a pattern for those that ask for it.
	rules  string
	script string
}

// rootShell runs bash scripts as root on a host, and stops each at its first error.
type rootShell interface {
	Exec(ctx context.Context, script string) (string, error)
}

// person has the functions that the behaviours use. They go through sshd, PAM and the real programs.
const person = `
first='Gq7!fir-Xw29kd#Zp' second='Vt7%plu-Ky48ws&Hb' third='Lm3$oak-Jc65ru@Cn'
as() { setpriv --reuid "$1" --regid "$1" --init-groups --reset-env "${@:2}"; }
# newcomer NAME makes an account whose password is $first, and may be changed today.
newcomer() { (flock 9; useradd -m -s /bin/bash "$1"; chpasswd <<<"$1:$first"; chage --mindays 0 "$1") 9>/run/newcomers; }
# changes NAME OLD NEW has a user change their own password.
changes() { printf '%s\n' "$2" "$3" "$3" | (flock 9; as "$1" passwd) 9>/run/newcomers; }
# logs_in NAME PASSWORD uses SSH.
logs_in() {
	PASSWORD=$2 DISPLAY=none SSH_ASKPASS=/root/askpass SSH_ASKPASS_REQUIRE=force ssh -n -F none -o UserKnownHostsFile=/root/own_host \
		-o PubkeyAuthentication=no -o NumberOfPasswordPrompts=1 "$1@127.0.0.1" true
}
refused() { if "$@"; then echo "allowed: $*"; exit 1; fi; }
`

// livedIn gives the fixes more to get right than a stock host does.
const livedIn = `
printf '#!/bin/sh\necho "$PASSWORD"\n' >/root/askpass; chmod 700 /root/askpass
sed 's/^/127.0.0.1 /' /etc/ssh/ssh_host_*_key.pub >/root/own_host
mkdir -p /etc/ssh/sshd_config.d
{
	! sshd -t -o PerSourcePenalties=no 2>/dev/null || echo PerSourcePenalties no
	printf 'PermitRootLogin yes\nMaxAuthTries 3\nMatch Address 127.0.0.0/8\n  PermitRootLogin yes\n  PasswordAuthentication yes\n'
} >/etc/ssh/sshd_config.d/00-image.conf
sed -i 's/^auth include/auth substack/; $a auth required pam_exec.so quiet /usr/bin/test ! -e /run/token-is-missing' /etc/pam.d/sshd
printf 'export TMOUT=86400\numask 002\nexport EDITOR=vi' >/etc/profile.d/site.sh
useradd -M -d /usr/sbin -s /bin/bash squatter
`

func behaviours(attempts, idleSeconds int, umask string) []behaviour {
	return []behaviour{
		{"a strong password is taken", "*", `newcomer ann; changes ann "$first" "$second"; logs_in ann "$second"`},
		{"a weak password is refused", "accounts_password_pam_minlen", `newcomer bob; refused changes bob "$first" summer2020; refused chpasswd <<<bob:summer2020; logs_in bob "$first"`},
		{"failures lock an account until it is released", "accounts_passwords_pam_faillock_deny", fmt.Sprintf(`newcomer cat
			for _ in $(seq %d); do refused logs_in cat wrong; done
			refused logs_in cat "$first"; faillock --user cat --reset; logs_in cat "$first"`, attempts)},
		{"a login forgives earlier failures", "accounts_passwords_pam_faillock_deny", fmt.Sprintf(`newcomer dan
			for _ in $(seq %d); do refused logs_in dan wrong; done
			logs_in dan "$first"; refused logs_in dan wrong; logs_in dan "$first"`, attempts-1)},
		{"su is refused, but not to root", "use_pam_wheel*_for_su", `newcomer eve; newcomer fay; su fay -c true
			refused as eve su fay -c true <<<"$first"`},
		{"root cannot log in from anywhere", "sshd_disable_root_login", `for from in 127.0.0.1 ` + lab.ControllerAddress + `; do
			sshd -T -C user=root,addr=$from,host=localhost | grep -x 'permitrootlogin no'; done`},
		{"bash times out, and cannot be told not to", "accounts_tmout", fmt.Sprintf(`newcomer gil
			as gil bash -lc 'echo $TMOUT $EDITOR $(umask) $(bash -c "echo \$TMOUT")' 2>&1 | diff - <(echo %d vi %s %[1]d)
			refused as gil bash -lc 'TMOUT=0'`, idleSeconds, umask)},
		{"sh logs in without a complaint", "*", `newcomer hal; as hal sh -lc true 2>&1 | diff - /dev/null`},
		{"a system directory is nobody's home", "*", `[[ $(stat -c %U:%G:%a /usr/sbin) == root:root:[57]55 ]]`},
	}
}

// wantBehaviours tries them side by side, since each refused password costs seconds.
func wantBehaviours(t *testing.T, h rootShell, all []behaviour) {
	t.Run("behaviour", func(t *testing.T) {
		for _, b := range all {
			t.Run(b.name, func(t *testing.T) {
				t.Parallel()
				if _, err := h.Exec(t.Context(), person+b.script); err != nil {
					t.Error(err)
				}
			})
		}
	})
	// This one stops everybody's logins while it lasts.
	_, err := h.Exec(t.Context(), person+`newcomer ida; logs_in ida "$first"
		trap 'rm /run/token-is-missing' EXIT; touch /run/token-is-missing; refused logs_in ida "$first"`)
	must(t, err)
}

func TestControlsWorkOnDebian(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: livedIn})
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf(`datastream "ssg" { path = %q }`, lab.Content(t, "debian13")),
		`profile "cis_level2_server" { exclude = ["sudo_require_authentication", "*nginx*", "*aide*", "*apparmor*"] }`)
	// Some rules cannot be met in a container.
	c.run(t, 3, "apply", "--auto-approve", "--no-rehearse")
	wantBehaviours(t, h, append(behaviours(4, 900, "0027"),
		behaviour{"an old password cannot come back", "*pwhistory*", `newcomer joe; changes joe "$first" "$second"; changes joe "$second" "$third"
			refused changes joe "$third" "$second"`},
		behaviour{"no package's file was edited", "*", `[[ -z $(dpkg --verify systemd linux-sysctl-defaults libpam-runtime libpam-pwquality | grep ' /usr/') ]]`}))

	// Packages run pam-auth-update when they are updated.
	h.Run(t, `stacks() { cat /etc/pam.d/common-* | grep -v '^#' | xargs -n1 | sort; }; before=$(stacks)
		said=$(DEBIAN_FRONTEND=noninteractive pam-auth-update --package 2>&1); [[ -z $said ]]; diff <(echo "$before") <(stacks)`)
}
