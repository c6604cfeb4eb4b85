# shellcheck shell=bash
# bash reads this before each fix, and before nothing that the fix starts.
unset BASH_ENV
exec 4<&-
umask 022

# remedy_needs PACKAGE prints what the package needs in order to work, but only recommends.
# It fails for a package that nobody has looked into.
remedy_needs() {
	case $1 in
	libpam-pwquality | libpam-sss | sssd) echo cracklib-runtime wamerican ;; # no password can be set without a dictionary
	rsyslog | rsyslog-gnutls | syslog-ng) echo logrotate ;;
	postfix) echo ca-certificates ssl-cert ;;
	opensc) echo pcscd ;;
	nftables | iptables | iptables-persistent | ufw) echo netbase ;;
	openssh-server) echo libpam-systemd ;;
	aide | aide-common | apparmor | apparmor-utils | audispd-plugins | auditd | bsd-mailx | ca-certificates | chrony | cron) ;;
	libnss-sss | libpam-apparmor | libpam-modules | libpam-runtime | logrotate | ntp | ntpsec | sudo | vlock) ;;
	systemd-journal-remote | systemd-timesyncd) ;;
	*) return 1 ;;
	esac
}

# A hardened host gets the package that a fix names, what that needs, and no more. What an unknown package needs is
# taken from its maintainers' recommendations, unless the fix is the site's own.
if [[ -x /usr/bin/apt-get ]]; then
	apt-get() {
		local apt=(command apt-get -o APT::Install-Recommends=false -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-confold)
		local word needs previous='' installs='' known=() unknown=() options=()
		for word; do
			if [[ $installs && $word != -* && $previous != -[acot] ]]; then
				# shellcheck disable=SC2206 # names of packages
				needs=$(remedy_needs "$word") && known+=("$word" $needs) || unknown+=("$word")
			else
				options+=("$word")
				[[ $word != install ]] || installs=yes
			fi
			previous=$word
		done
		if [[ $REMEDY_FIX_SOURCE == site || ${#unknown[@]} == 0 ]]; then
			"${apt[@]}" "${options[@]}" "${known[@]}" "${unknown[@]}"
		else
			[[ ${#known[@]} == 0 ]] || "${apt[@]}" "${options[@]}" "${known[@]}" || return
			"${apt[@]}" -o APT::Install-Recommends=true "${options[@]}" "${unknown[@]}"
		fi
	}
fi
if [[ -x /usr/bin/dnf ]]; then
	dnf() {
		local weak=True
		[[ $REMEDY_FIX_SOURCE != site ]] || weak=False
		command dnf --setopt=install_weak_deps=$weak "$@"
	}
	# RHEL 8's content calls dnf by its old name.
	yum() { dnf "$@"; }
fi
