# Functions that fill a security suite, and a plain one, with newer builds of what the host has installed.

# publish SUITE SOURCE NOTE [COMMAND] adds the source's packages, with the note in their changelog. The command may
# change the tree of each, in which it runs.
publish() {
	local suite=$1 source=$2 note=$3 change=${4:-true} name old new
	mkdir -p "/srv/suites/$suite"
	dpkg-query -Wf '${source:Package} ${binary:Package} ${Version}\n' | sed -n "s/^$source //p" | while read -r name old; do
		new=${VERSION:-$old+lab1}
		tree=$(mktemp -dp /root)
		mkdir -p "$tree/DEBIAN"
		chmod 755 "$tree" "$tree/DEBIAN"
		dpkg -L "$name" | grep '^/' | grep -v '^/usr/share/\(doc\|man\)/' |
			tar -c --no-recursion --ignore-failed-read -T - 2>/dev/null | tar -xpC "$tree"
		for file in /var/lib/dpkg/info/"$name".{conffiles,p*inst,p*rm,triggers,shlibs,config,templates}; do
			[[ ! -e $file ]] || cp "$file" "$tree/DEBIAN/${file##*.}"
		done
		dpkg -s "$name" | sed -E "/^(Status|Conffiles|Config-Version|Source):/d; /^ \\//d; s/^Version: .*/Version: $new\nSource: $source/;
			s/\(= ${old//+/\\+}\)/(= $new)/g; s/, [^,]*\(<< ${old//+/\\+}[^)]*\)//g" >"$tree/DEBIAN/control"
		printf '%s (%s) stable; urgency=high\n\n  * %s\n\n -- Lab <lab@example.com>  Mon, 04 Jan 2027 00:00:00 +0000\n\n' \
			"$source" "$new" "$note" "$source" "$old" "Fix CVE-2020-0001." | gzip | install -Dm644 /dev/stdin "$tree/usr/share/doc/${name%:*}/changelog.Debian.gz"
		(cd "$tree" && eval "$change")
		dpkg-deb --nocheck -Znone --build "$tree" "/srv/suites/$suite/${name%:*}.deb" >/dev/null
		rm -r "$tree"
	done
	index "$suite"
}

index() {
	(cd "/srv/suites/$1" && rm -f Release && apt-ftparchive packages . >Packages &&
		apt-ftparchive -o "APT::FTPArchive::Release::Suite=$1" release . >../Release && mv ../Release .)
	echo "deb [trusted=yes] http://127.0.0.1:8800/$1 ./" >"/etc/apt/sources.list.d/$1.list"
	systemctl --quiet is-active suites || serve
}

serve() {
	systemd-run --quiet --collect --unit suites python3 -m http.server --bind 127.0.0.1 --directory /srv/suites 8800
	timeout 120 bash -c 'until : </dev/tcp/127.0.0.1/8800; do sleep 0.2; done' 2>/dev/null
}
