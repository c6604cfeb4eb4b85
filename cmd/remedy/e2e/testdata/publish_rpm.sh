# Installs three small packages, and fills a repository with newer builds and their advisories.
cd /root
build() { # NAME VERSION PROGRAM
	mkdir -p "payload-$1$2"
	printf '#!/bin/bash\n%s\n' "$3" >"payload-$1$2/program"
	cat >"$1.spec" <<-END
		Name: $1
		Version: $2
		Release: 1
		Summary: x
		License: x
		BuildArch: noarch
		AutoReqProv: no
		${NEEDS:+Requires: $NEEDS}
		%description
		x
		%install
		install -D /root/payload-$1$2/program %{buildroot}/usr/bin/$1
		install -D -m 644 /dev/stdin %{buildroot}/etc/$1.conf <<X
		version $2
		X
		%files
		/usr/bin/$1
		%config(noreplace) /etc/$1.conf
	END
	rpmbuild --quiet --define "_rpmdir /root/v$2" --define '__os_install_post %{nil}' -bb "$1.spec" 2>/dev/null
}
loop='while sleep 0.2; do echo $version >/run/${0##*/}.version; done'
for name in haproxy redis unbound sl tcl; do build $name 1 "version=1; $loop"; done
NEEDS=libnew build haproxy 2 "version=2; $loop"
build libnew 2 true
build tcl 2 'exit 1'
for name in redis unbound sl; do build $name 2 "version=2; $loop"; done
rpm -i v1/noarch/*.rpm
echo mine >>/etc/haproxy.conf
for name in haproxy tcl; do
	printf '[Service]\nExecStart=/usr/bin/%s\n[Install]\nWantedBy=multi-user.target\n' $name >/etc/systemd/system/$name.service
	systemctl --quiet enable --now $name
done

mkdir /srv/errata
mv v2/noarch/*.rpm /srv/errata
notice() { # TYPE ID PACKAGE CVE
	cat <<-END
		<update type="$1" status="final" from="lab" version="1"><id>$2</id><title>$3 update</title><severity>Important</severity>
		<references><reference type="cve" id="$4" href="https://example.com"/></references>
		<pkglist><collection><package name="$3" epoch="0" version="2" release="1" arch="noarch"><filename>$3-2-1.noarch.rpm</filename></package></collection></pkglist></update>
	END
}
{
	echo '<?xml version="1.0" encoding="UTF-8"?><updates>'
	notice security RLSA-2027:1 haproxy CVE-2027-1001
	notice security RLSA-2027:2 tcl CVE-2027-1002
	notice security RLSA-2027:3 redis CVE-2027-1003
	notice security RLSA-2027:4 unbound CVE-2027-1004
	notice bugfix RLBA-2027:5 sl none
	echo '</updates>'
} >updateinfo.xml
createrepo_c --quiet /srv/errata
modifyrepo_c --compress-type="$COMPRESSION" updateinfo.xml /srv/errata/repodata
systemd-run --quiet --collect --unit errata python3 -m http.server --bind 127.0.0.1 --directory /srv/errata 8800
timeout 120 bash -c 'until : </dev/tcp/127.0.0.1/8800; do sleep 0.2; done' 2>/dev/null
printf '[errata]\nname=errata\nbaseurl=http://127.0.0.1:8800\ngpgcheck=0\nenabled=1\n' >"$REPOSITORIES/errata.repo"
