#!/bin/sh
# A hook of mmdebstrap. It copies into the tree $1 the signed lists of Debian's security suite, and the packages that
# the tree lacks from it, and makes that copy a source.
set -eu
tree=$1 mirror=/srv/lab/security
suite=$(awk '{print $(NF-1)}' security.list)
in_tree() { chroot "$tree" env -u APT_CONFIG "$@"; }
cp security.list "$tree/etc/apt/sources.list.d"
in_tree apt-get -qq update
mkdir -p "$tree$mirror/dists/$suite/main/binary-amd64"
cp "$tree"/var/lib/apt/lists/*_"$suite"_InRelease "$tree$mirror/dists/$suite/InRelease"
list=dists/$suite/main/binary-amd64/Packages.xz
in_tree /usr/lib/apt/apt-helper -qq download-file "$(awk '{print $(NF-2)}' security.list)/$list" "$mirror/$list"
in_tree apt-get -qq --print-uris --no-install-recommends dist-upgrade >wanted
in_tree apt-get -qq --download-only --no-install-recommends dist-upgrade
while read -r address file _; do
	path=$(echo "$address" | tr -d "'" | sed 's,.*/pool/,pool/,; s/%2[bB]/+/g; s/%7[eE]/~/g')
	install -D -m 644 "$tree/var/cache/apt/archives/$file" "$tree$mirror/$path"
done <wanted
echo "deb [check-valid-until=no lang=none signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] file:$mirror $suite main" \
	>"$tree/etc/apt/sources.list.d/security.list"
