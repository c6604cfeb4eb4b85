#!/bin/bash
# store.sh put|get NAME FILE: keeps a file as a generic package, signed.
# A job on any branch can upload a package, so only the signature shows that a protected one did.
# It covers NAME too, so the plan for one commit cannot stand in for another's.
# Exit status 3 means that nothing is stored under NAME.
set -euo pipefail

verb=$1 name=$2 file=$3
url=$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/$name
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
request() { curl -fsSL --header "JOB-TOKEN: $CI_JOB_TOKEN" "$@"; }

case $verb in
put)
	install -m 600 "$SIGNING_KEY" "$work/key"
	ssh-keygen -q -Y sign -f "$work/key" -n "$name" <"$file" >"$work/signature"
	request --upload-file "$file" "$url"
	request --upload-file "$work/signature" "$url.sig"
	;;
get)
	if ! status=$(request --output "$work/file" --write-out '%{http_code}' "$url"); then
		[[ $status == 404 ]] && exit 3
		exit 1
	fi
	request --output "$work/signature" "$url.sig"
	echo "remedy $SIGNING_PUBLIC_KEY" >"$work/signers"
	ssh-keygen -q -Y verify -f "$work/signers" -I remedy -n "$name" -s "$work/signature" <"$work/file"
	mv "$work/file" "$file"
	;;
*)
	echo "usage: store.sh put|get NAME FILE" >&2
	exit 1
	;;
esac
