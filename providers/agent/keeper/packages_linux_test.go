package keeper

import (
	"fmt"
	"testing"

	"remedy/config/scap"
	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/lab"
)

// makeDeb is a shell function that builds /run/NAME-VERSION.deb, with a program and a configuration file.
// Further arguments are lines of its control file. $POSTINST and $POSTRM are its scripts.
const makeDeb = `deb() {
	local d=/run/$1-$2; mkdir -p $d/{DEBIAN,usr/bin,etc/$1}; echo $2 >$d/usr/bin/$1; echo "shipped 1" >$d/etc/$1/conf
	printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: x' 'Description: x' "${@:3}" >$d/DEBIAN/control
	echo /etc/$1/conf >$d/DEBIAN/conffiles
	[ -z "${POSTINST:-}" ] || { printf '#!/bin/sh\n%s\n' "$POSTINST" >$d/DEBIAN/postinst; printf '#!/bin/sh\n%s\n' "$POSTRM" >$d/DEBIAN/postrm; chmod +x $d/DEBIAN/post*; }
	dpkg-deb -Znone -b $d >/dev/null
}; `

func TestPackagesThatOthersHaveTouched(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	sh(t, makeDeb+`touch /var/log/dpkg.log; deb other 1; deb second 1; deb first 1; deb kernel 1; deb kernel 2; deb grub-x 1; deb grub-x 2
		POSTINST='id chime || useradd -r chime; mkdir -p /var/lib/chime; dpkg-statoverride --add chime chime 750 /var/lib/chime || true'
		POSTRM='[ "$1" != purge ] || rm -rf /var/lib/chime /etc/chime'; deb chime 1; deb chime 2`)
	// versions also holds the database against the files.
	versions := func(t *testing.T, names string) string {
		return sh(t, `apt-get check -qq; dpkg --audit; dpkg-statoverride --list >/dev/null; for p in `+names+`; do
			listed=$(dpkg-query -W -f '${db:Status-Status} ${Version}' $p 2>/dev/null | sed -n 's/^installed //p' || true)
			test "$listed" = "$(cat /usr/bin/$p 2>/dev/null)"; echo -n "${listed:--} "; done`)
	}
	t.Run("nothing is purged", func(t *testing.T) {
		run := fixed(t, "dpkg -i /run/chime-1.deb")
		sh(t, "echo 'mine 1' >>/etc/chime/conf; echo data >/var/lib/chime/drift; dpkg -i /run/other-1.deb")
		report := undone(t, run)
		wantBack(t, report)
		same(t, "kept", []string{"/etc/chime", "/etc/chime/conf", "/var/lib/chime"}, names(report.Kept))
		same(t, "versions", "- 1", versions(t, "chime other"))
		same(t, "their files", "shipped 1\nmine 1\ndata", sh(t, "cat /etc/chime/conf /var/lib/chime/drift; rm -r /etc/chime; ! id chime 2>/dev/null"))
	})
	t.Run("updated since", func(t *testing.T) {
		run := fixed(t, "dpkg -i /run/chime-1.deb /run/first-1.deb", "echo 'fix 1' >>/etc/chime/conf")
		sh(t, "dpkg -i /run/chime-2.deb")
		report := undone(t, run)
		same(t, "kept", []string{"chime"}, names(report.Kept))
		same(t, "which rules stay", []bool{true, false}, []bool{report.Rules[0].Stays != "", report.Rules[1].Stays != ""})
		same(t, "versions", "2 -", versions(t, "chime first"))
		same(t, "its configuration", "shipped 1", sh(t, "id chime >/dev/null; cat /etc/chime/conf; dpkg --purge first >/dev/null"))
	})
	t.Run("installed by another while the fix ran", func(t *testing.T) {
		wait := meanwhile(t, "dpkg -i /run/second-1.deb")
		run := fixed(t, "dpkg -i /run/first-1.deb"+pause)
		wait()
		wantBack(t, undone(t, run))
		same(t, "versions", "- 1", versions(t, "first second"))
		sh(t, "test ! -e /etc/first; dpkg --purge second")
	})
	t.Run("one rule of a joint transaction", func(t *testing.T) {
		r := beginAtCheckpoint(t)
		origin := undo.Origin{Rules: []scap.RuleID{"a", "b"}, Installs: map[scap.RuleID][]string{"a": {"first"}, "b": {"second"}}}
		must(t, r.Watch(t.Context(), origin, func(Confinement) error { return bash("dpkg -i /run/{first,second}-1.deb").Run() }))
		must(t, r.Confirm(t.Context(), r.start))
		r.end()
		for i, want := range []string{"- 1", "- -"} {
			wantBack(t, undone(t, r.start.Run, origin.Rules[i]))
			same(t, fmt.Sprint("versions after ", origin.Rules[i]), want, versions(t, "first second"))
		}
	})
	t.Run("a boot loader stays", func(t *testing.T) {
		sh(t, "dpkg -i /run/{kernel,grub-x}-1.deb")
		r := beginAtCheckpoint(t)
		defer r.end()
		r.fix("dpkg -i /run/{kernel,grub-x}-2.deb")
		same(t, "kept", []string{"grub-x"}, names(r.restore(r.start).Kept))
		same(t, "versions", "1 2", versions(t, "kernel grub-x"))
		same(t, "dpkg's sums", "", sh(t, "dpkg --verify kernel grub-x"))
	})
	t.Run("an undo that is taken back", func(t *testing.T) {
		run := fixed(t, "dpkg -r other; apt-get install -y rsyslog")
		files := tree(t, "/etc /usr/bin /usr/sbin /var/lib/dpkg")
		r := beginAtCheckpoint(t)
		defer r.end()
		report, err := r.Undo(t.Context(), wire.Selection{Run: run})
		must(t, err)
		wantBack(t, report)
		sh(t, "! pgrep rsyslogd")
		r.restore(r.start)
		same(t, "files", files, tree(t, "/etc /usr/bin /usr/sbin /var/lib/dpkg"))
		sh(t, "systemctl is-active rsyslog")
	})
}
