#!/bin/bash
# Hardens the throwaway web host whose configuration is in the directory $1.
set -euo pipefail
dir=$1

show() {
	printf '\n$ remedy %s\n' "$*"
	bin/remedy -C "$dir" "$@"
}

show plan --out demo.plan
# Status 3 says that some rules stayed unfixed: a container has no kernel of its own.
show apply demo.plan || (($? == 3))

broken=$(bin/labctl try "$dir")
printf '\nOf all that its people do, from logins and sudo to uploads and cron jobs, this now fails: %s\n' "${broken:-nothing}"
[[ -z $broken ]]
