# shellcheck shell=bash
# What the lived-in hosts share. Each defines settle, which moves people in, and try, which tries all that they do.

password=Quiet-Harbour-41-Lamp
keys=/root/lived-in

# person NAME DAYS [OPTION...] adds an account with a key, and a password that was set DAYS ago.
person() {
	useradd --create-home --shell /bin/bash "${@:3}" "$1"
	authorize "$1"
	echo "$1:$password" | chpasswd
	chage --lastday "$(date -d "$2 days ago" +%F)" "$1"
}

authorize() {
	local home
	home=$(getent passwd "$1" | cut -d: -f6)
	if [[ ! -d $keys ]]; then
		mkdir "$keys"
		ssh-keygen -q -t ed25519 -N '' -f "$keys/id"
		echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >"$keys/known_hosts"
		install -m 700 /dev/stdin "$keys/askpass" <<<$'#!/bin/sh\necho '"$password"
	fi
	install -d -m 700 -o "$1" "$home/.ssh"
	install -m 600 -o "$1" "$keys/id.pub" "$home/.ssh/authorized_keys"
}

client=(-o "UserKnownHostsFile=$keys/known_hosts" -o LogLevel=ERROR -o NumberOfPasswordPrompts=1)
by_key() { ssh "${client[@]}" -o BatchMode=yes -i "$keys/id" "$1@127.0.0.1" "${@:2}"; }
by_password() {
	SSH_ASKPASS=$keys/askpass SSH_ASKPASS_REQUIRE=force ssh "${client[@]}" -o PubkeyAuthentication=no "$1@127.0.0.1" "${@:2}"
}

# as_cron USER runs the user's jobs now, as cron would: if PAM lets it, and with PAM's umask.
as_cron() {
	local jobs
	jobs=$(runuser -u "$1" -- crontab -l | grep -v '^#' | cut -d' ' -f6-) && [[ $jobs ]] &&
		systemd-run --quiet --wait --pipe --collect --uid="$1" --property=PAMName=cron sh -ec "$jobs"
}

# works NAME COMMAND... prints a line if the command fails.
works() {
	local said
	said=$("${@:2}" 2>&1 </dev/null) || echo "$1: $(tail -n 1 <<<"$said")"
}

# answers PORT waits for a daemon that has just been started.
answers() { timeout 120 bash -c "until : </dev/tcp/127.0.0.1/$1; do sleep 0.2; done" 2>/dev/null; }
