package platform

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFamily(t *testing.T) {
	for text, want := range map[string]Family{
		"ID=debian\nVERSION_ID=\"13\"\n":                   Debian,
		"ID=linuxmint\r\nID_LIKE=\"ubuntu debian\"\r\n":    Debian,
		"ID='eurolinux'\nID_LIKE=\"rhel centos fedora\"\n": RedHat,
		"ID=opensuse-leap\nID_LIKE=\"suse opensuse\"\n":    SUSE,
		"# ID=debian\nID=alpine\n":                         "",
	} {
		if got := ParseOSRelease(text).Platform().Family(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	want := Platform{ID: "ubuntu", Like: []string{"debian"}, Version: "24.04"}
	if diff := cmp.Diff(want, ParseOSRelease("ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"").Platform()); diff != "" {
		t.Error(diff)
	}
}

func TestTheFamilyOfContent(t *testing.T) {
	for cpe, want := range map[string]Family{
		"cpe:/o:debian:debian_linux:13":                 Debian,
		"cpe:/o:canonical:ubuntu_linux:24.04::~~lts~~~": Debian,
		"cpe:/o:redhat:enterprise_linux:9":              RedHat,
		"#machine":                                      "",
	} {
		content := OfContent([]string{"#kernel", cpe})
		if got := content.Family(); got != want {
			t.Errorf("%s: got %q, want %q", cpe, got, want)
		}
	}
}

func TestClassify(t *testing.T) {
	for path, want := range map[string]Class{
		"/etc/default/grub.d/50-cloud.cfg": Config | DecidesBoot | ReadAtBoot,
		"/etc/systemd/system/a.service":    Config | Systemd | Delegated,
		"/etc/systemd-other":               Config,
		"/etc/shadow-":                     Config | Cache,
		"/boot/grub2/i386-pc/normal.mod":   Software | DecidesBoot | ReadAtBoot | BootLoader,
		"/boot/efi/EFI/debian/grub.cfg":    Software | DecidesBoot | ReadAtBoot,
		"/var/lib/mysql/ibdata1":           0,
		"/etcetera":                        0,
	} {
		if got := Classify(path); got != want {
			t.Errorf("%s: got %b, want %b", path, got, want)
		}
	}
}
