//go:build vm

package boot

import (
	"context"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"remedy/config/base/subtree"
	"remedy/providers/agent/filecalls"
	"remedy/providers/lab"
)

// onGuest is where the test's own binary is put. It acts on the boot loader only when it is called by that name.
const onGuest = "/usr/local/bin/trial-steps"

func TestMain(m *testing.M) {
	if self, _ := os.Executable(); self != onGuest {
		os.Exit(m.Run())
	}
	cutAt, _ := strconv.Atoi(os.Getenv("CUT_AT"))
	watcher := filecalls.Watcher{Decide: cutPowerAt(cutAt)}
	if err := watcher.Watch(func() error { return takeSteps(context.Background(), os.Args[1:]) }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func takeSteps(ctx context.Context, steps []string) (err error) {
	for i := 0; i < len(steps) && err == nil; i++ {
		switch steps[i] {
		case "describe":
			fmt.Printf("%+v\n", Describe(ctx))
		case "prepare":
			err = Prepare(ctx)
		case "start":
			err = Start(ctx, time.Hour, "none.service")
		case "end":
			err = End(ctx)
		}
	}
	return err
}

// cutPowerAt resets the machine, with nothing flushed, just before the nth change to what it boots from.
func cutPowerAt(n int) func(filecalls.Call) error {
	last := ""
	return func(call filecalls.Call) error {
		matters := subtree.Within(call.Path, "/boot", "/sys/firmware") && !strings.HasPrefix(path.Base(call.Path), ".partial") || call.Path == stateFile
		if _, missing := os.Lstat(call.Path); !matters || call.Path == last || missing != nil && call.Kind == filecalls.Entry && call.From == nil {
			return nil
		}
		if last, n = call.Path, n-1; n != 0 {
			return nil
		}
		return os.WriteFile("/proc/sysrq-trigger", []byte("b"), 0)
	}
}

// subject is a loader on a machine.
type subject struct {
	name     string
	firmware lab.Firmware
	install  func(*lab.Machine, testing.TB)
	// change gives the configured boot the argument lab.new.
	change string
}

const inMenu, inEntry = `sed -i '/vmlinuz/s/$/ lab.new/' /boot/grub/grub.cfg`, `sed -i '/^options/s/$/ lab.new/' $(find /boot -name lab.conf)`

func subjects() []subject {
	return []subject{
		{"GRUB under BIOS", lab.BIOS, nil, inMenu},
		{"GRUB under UEFI", lab.UEFI, nil, inMenu},
		{"GRUB with BLS", lab.UEFI, (*lab.Machine).BootByBLS, inEntry},
		{"systemd-boot", lab.UEFI, (*lab.Machine).BootBySystemdBoot, inEntry},
	}
}

func (s subject) boot(t *testing.T) *lab.Machine {
	t.Parallel()
	vm := lab.VMWith(t, s.firmware)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	vm.Copy(t, self, onGuest)
	if s.install != nil {
		s.install(vm, t)
	}
	if said := vm.Run(t, "sync; trial-steps describe"); !strings.Contains(said, "Loader:"+strings.Fields(s.name)[0]) {
		t.Fatalf("the loader is %s", said)
	}
	return vm
}

func wantNothingLeft(t *testing.T, vm *lab.Machine) {
	t.Helper()
	const traces = `find /boot /etc/systemd/system -name '*remedy*' -o -name custom.cfg -o -name '.partial*'; ls -d /.remedy* 2>/dev/null || true
		ls /sys/firmware/efi/efivars/LoaderEntry{Default,OneShot}-* 2>/dev/null || true`
	if left := vm.Run(t, traces); left != "" {
		t.Errorf("left of the trial:\n%s", left)
	}
}

func TestVMLoaders(t *testing.T) {
	for _, s := range subjects() {
		t.Run(s.name, func(t *testing.T) {
			vm := s.boot(t)
			nextBoot := func(want string) {
				t.Helper()
				vm.RebootAs(t, lab.Root, func(command string) string { return command })
				if got := vm.Run(t, `grep -o 'lab.new\|remedy.trial\|remedy[.]fallback' /proc/cmdline | xargs`); got != want {
					t.Fatalf("the boot has the arguments %q, want %q", got, want)
				}
			}
			vm.Run(t, "trial-steps prepare; "+s.change+"; trial-steps start")
			nextBoot("lab.new remedy.trial")
			nextBoot("remedy.fallback")
			vm.Run(t, "trial-steps end end")
			wantNothingLeft(t, vm)
			nextBoot("lab.new")
		})
	}
}

func TestVMBootsWhereverThePowerFails(t *testing.T) {
	for _, s := range subjects() {
		t.Run(s.name, func(t *testing.T) {
			vm := s.boot(t)
			for n := 1; ; n++ {
				boot := vm.Run(t, "sync; cat /proc/sys/kernel/random/boot_id")
				vm.Run(t, fmt.Sprintf("rm -f /run/whole; systemd-run --quiet -E CUT_AT=%d sh -c '%s prepare start end && touch /run/whole'", n, onGuest))
				vm.Await(t, "{ test -e /run/whole || ! grep -q "+boot+" /proc/sys/kernel/random/boot_id; }")
				if vm.Run(t, "ls /run/whole 2>/dev/null || true") != "" {
					t.Logf("the power failed at each of %d steps", n-1)
					if n < 8 {
						t.Error("those are too few to be all")
					}
					return
				}
				vm.Run(t, "trial-steps end")
				wantNothingLeft(t, vm)
			}
		})
	}
}
