package boot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const twoKernels = `
function load_video {
  insmod all_video
}
if [ "${next_entry}" ] ; then
   set default="${next_entry}"
else
   set default="DEFAULT"
fi
menuentry 'Linux' --class os $menuentry_id_option 'simple' {
	savedefault
	if [ x = y ]; then insmod xzio; fi
	linux	/vmlinuz-2 root=/dev/vda ro  quiet
	initrd	/ucode.img /initrd.img-2
}
submenu 'More' $menuentry_id_option 'more' {
	menuentry 'Linux 2' $menuentry_id_option 'two' {
		linux	/vmlinuz-2 ro
	}
	menuentry "Linux 1" --unrestricted --id one {
		linuxefi	/vmlinuz-1 ro
	}
}
menuentry 'Firmware' {
	fwsetup
}
`

func TestTheDefaultEntry(t *testing.T) {
	for chosen, want := range map[string]string{
		"0": "/vmlinuz-2", "gone": "/vmlinuz-2", "1>1": "/vmlinuz-1", "more>one": "/vmlinuz-1", "More>Linux 1": "/vmlinuz-1",
		"${saved_entry}": "/vmlinuz-1", "2": "",
	} {
		e, err := readMenu(strings.Replace(twoKernels, "DEFAULT", chosen, 1), map[string]string{"saved_entry": "1>one"}, "").defaultEntry()
		if e.Kernel != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", chosen, e.Kernel, err)
		}
	}
}

func TestAnEntryIsCopiedWithoutItsSaving(t *testing.T) {
	e, _ := readMenu(twoKernels, nil, "").defaultEntry()
	want := "menuentry x --id x --unrestricted {\n\tif [ x = y ]; then insmod xzio; fi\n\tlinux /vmlinuz-2 root=/dev/vda ro  quiet\n" +
		"\tinitrd /ucode.img /initrd.img-2\n}\n"
	if diff := cmp.Diff(want, e.menu("x")); diff != "" {
		t.Error(diff)
	}
}

func TestAPasswordThatStopsABoot(t *testing.T) {
	const password = "password_pbkdf2 admin grub.pbkdf2.x\n"
	for start, stops := range map[string]bool{
		"": false, password: true, password + `menuentry_id_option="--unrestricted $menuentry_id_option"`: false,
		"password_pbkdf2 root ${GRUB2_PASSWORD}": false,
	} {
		if m := readMenu(start+twoKernels, nil, ""); (m.locked && !m.entries[0].unrestricted) != stops {
			t.Errorf("%q: %+v", start, m)
		}
	}
}

func TestBLSEntriesComeNewestFirst(t *testing.T) {
	dir := t.TempDir()
	for _, version := range []string{"5.14.0-70", "5.14.0-427", "0-rescue"} {
		text := "title Linux " + version + "\nlinux /vmlinuz-" + version + "\ninitrd /initramfs.img $tuned_initrd\noptions ro\noptions quiet\n"
		if err := os.WriteFile(filepath.Join(dir, "id-"+version+".conf"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for saved, want := range map[string]string{"": "5.14.0-427", "id-5.14.0-70": "5.14.0-70", "2": "0-rescue"} {
		e, err := readMenu("set default=\"${saved_entry}\"\nblscfg\n", map[string]string{"saved_entry": saved}, dir).defaultEntry()
		if err != nil || e.Kernel != "/vmlinuz-"+want || e.Arguments != "ro quiet" || len(e.Initrds) != 2 {
			t.Errorf("%q: %+v, %v", saved, e, err)
		}
	}
}

func TestAnEarlierTrialsArgumentsAreNotKept(t *testing.T) {
	got := ownArguments(`BOOT_IMAGE=/vmlinuz ro acpi_osi="Windows 2020" panic=30 remedy.trial panic=7`)
	if diff := cmp.Diff([]string{"ro", "acpi_osi=Windows 2020", "panic=30"}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzReadMenu(f *testing.F) {
	f.Add(twoKernels)
	f.Fuzz(func(t *testing.T, config string) {
		if e, err := readMenu(config, nil, t.TempDir()).defaultEntry(); err == nil && !strings.Contains(config, e.Kernel) {
			t.Errorf("the kernel %q is made up", e.Kernel)
		}
	})
}
