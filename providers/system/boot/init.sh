#!/bin/sh
# The first process of a fallback boot. It shows the system its settings as they were, before anything is mounted.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
dir=${0%/*}
while read -r path; do
	[ ! -e "$path" ] || mount --no-mtab --bind "$dir/files$path" "$path"
done <"$dir/covered"
read -r init <"$dir/next"
exec "$init" "$@"
