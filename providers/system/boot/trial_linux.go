package boot

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"remedy/config/base/atomicfile"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

const (
	// dir exists for as long as a trial lasts. It is on the root file system, since a bad fstab can lose any other.
	dir       = "/.remedy-fallback"
	stateFile = dir + "/trial.json"
	unitDir   = "/etc/systemd/system"
	unitName  = "remedy-trial@.service"

	// panicWait is the seconds from a panic to the reboot. No site is likely to have chosen it.
	panicWait = "7"
	panicFile = "/proc/sys/kernel/panic"
)

//go:embed remedy-trial@.service
var unit string

// Trial is what the steps of a trial keep on disk between them.
type Trial struct {
	loaders
	Fallback entry `json:"fallback"`
	// Mounts are the file systems that hold the fallback's kernel and its entry.
	Mounts []string `json:"mounts,omitempty"`
	// Panic is the kernel's setting from before.
	Panic string `json:"panic"`
	// Watchdog says that the trial starts a hardware watchdog that the host does not otherwise use.
	Watchdog bool `json:"watchdog,omitempty"`
}

func read(path string) string {
	text, _ := os.ReadFile(path) // what cannot be read is not set
	return strings.TrimSpace(string(text))
}

func commandLine() string { return read("/proc/cmdline") }

func bootedWith(mark string) bool { return slices.Contains(strings.Fields(commandLine()), mark) }

// FellBack reports whether this boot is a fallback: the trial has had its boot, and was not kept.
func FellBack() bool { return bootedWith(fallbackMark) }

// InTrial reports whether a trial has been prepared, and has not ended.
func InTrial() bool { return fsys.Exists(dir) }

// Describe says whether this host can have a trial boot, and changes nothing.
func Describe(ctx context.Context) state.Boot {
	found, _, err := knownGood(ctx)
	if err != nil {
		return state.Boot{NoTrial: err.Error()}
	}
	return state.Boot{Loader: found.loader().String(), Watchdog: hasWatchdog()}
}

// knownGood finds the loader and the entry of the running kernel, if a trial can be had.
func knownGood(ctx context.Context) (found loaders, running entry, err error) {
	found, err = findLoader(ctx)
	if err == nil && found.SystemdBoot != nil {
		_, err = found.SystemdBoot.configured(ctx)
	}
	if err == nil {
		running, err = runningEntry(ctx, found.loader())
	}
	return found, running, err
}

const watchdogDir = "/sys/class/watchdog/watchdog0"

// hasWatchdog is false for the kernel's own, which hangs with it.
func hasWatchdog() bool {
	return fsys.Exists(watchdogDir) && read(watchdogDir+"/identity") != "Software Watchdog"
}

// watchdogDriver names the watchdog's module. Some drivers do not tell, and udev then loads it a little later.
func watchdogDriver() string {
	module, _ := filepath.EvalSymlinks(watchdogDir + "/device/driver/module")
	return strings.TrimPrefix(filepath.Base(module), ".")
}

// Prepare makes a copy of what the host runs now its default boot. It comes before any change, and may be repeated.
func Prepare(ctx context.Context) error {
	if err := End(ctx); err != nil {
		return err
	}
	found, running, err := knownGood(ctx)
	if err != nil {
		return err
	}
	l := found.loader()
	t := Trial{loaders: found, Fallback: fallbackOf(l, running), Panic: read(panicFile)}
	t.Watchdog = hasWatchdog() && read(watchdogDir+"/state") != "active"
	for _, path := range []string{l.onDisk(running.Kernel), l.home()} {
		m, err := mountOf(path)
		if err != nil {
			return err
		}
		t.Mounts = append(t.Mounts, m.Mountpoint)
	}
	encoded, err := json.Marshal(t)
	if err := errors.Join(err, os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	// The state comes first, so that End finds whatever a power cut leaves of the rest.
	if err := errors.Join(atomicfile.WriteBytes(stateFile, encoded), flush(dir)); err != nil {
		return err
	}
	if err := errors.Join(copyKernel(ctx, l, running, t.Fallback), copySettings(ctx), flush(dir), flush(l.onDisk(running.Kernel))); err != nil {
		return err
	}
	return l.set(ctx, t.Fallback, nil)
}

func load() (t Trial, err error) {
	encoded, err := os.ReadFile(stateFile)
	if err == nil {
		err = json.Unmarshal(encoded, &t)
	}
	return t, err
}

// Start has the next boot, and only that, take what the host is now configured to boot. That boot reboots if it
// panics or ends in an emergency shell, and also after limit unless the unit named keeper is then running.
func Start(ctx context.Context, limit time.Duration, keeper string) error {
	t, err := load()
	if err != nil {
		return err
	}
	l := t.loader()
	trial, err := l.configured(ctx)
	if err != nil {
		return err
	}
	for _, path := range trial.files() {
		if !fsys.Exists(l.onDisk(path)) {
			return fmt.Errorf("the default boot entry needs %s, which is not there", l.onDisk(path))
		}
	}
	// With panic=, initramfs-tools reboots in place of starting a shell. dracut has its own two.
	trial.Arguments += " " + trialMark + " panic=" + panicWait + " rd.shell=0 rd.emergency=reboot systemd.crash_reboot"
	if t.Watchdog {
		trial.Arguments += strings.TrimSuffix(" systemd.watchdog_sec=60 modules_load="+watchdogDriver(), " modules_load=")
	}
	if err := errors.Join(installUnits(limit, keeper), flush(unitDir)); err != nil {
		return err
	}
	return l.set(ctx, t.Fallback, &trial)
}

func installUnits(limit time.Duration, keeper string) error {
	path := filepath.Join(unitDir, unitName)
	err := errors.Join(removeUnits(), os.WriteFile(path, []byte(strings.NewReplacer("@DIR@", dir, "@KEEPER@", keeper).Replace(unit)), 0o644))
	for target, wait := range map[string]time.Duration{"sysinit": limit, "emergency": 0, "rescue": 0} {
		wants := filepath.Join(unitDir, target+".target.wants")
		instance := strings.Replace(unitName, "@", "@"+strconv.Itoa(int(wait.Seconds())), 1)
		err = errors.Join(err, os.MkdirAll(wants, 0o755), os.Symlink(path, filepath.Join(wants, instance)))
	}
	return err
}

func removeUnits() (err error) {
	for _, link := range fsys.Glob(unitDir + "/*.target.wants/remedy-trial@*") {
		err = errors.Join(err, os.Remove(link))
		_ = os.Remove(filepath.Dir(link)) // it stays if it holds others
	}
	return errors.Join(err, os.RemoveAll(filepath.Join(unitDir, unitName)))
}

// End leaves nothing of the trial, if there is one, so that what the host is configured to boot is its default again.
func End(ctx context.Context) error {
	if !InTrial() {
		return nil
	}
	t, err := load()
	if errors.Is(err, os.ErrNotExist) {
		return os.RemoveAll(dir)
	}
	if err == nil {
		err = t.mount(ctx)
	}
	if err == nil {
		err = t.loader().clear(ctx)
	}
	if err := errors.Join(err, Uncover()); err != nil {
		return err
	}
	for _, path := range t.Fallback.copies() {
		err = errors.Join(err, os.RemoveAll(t.loader().onDisk(path)))
	}
	// Once the state has gone, nothing would find what a power cut brings back.
	if err := errors.Join(err, removeUnits(), flush(t.loader().onDisk(t.Fallback.Kernel))); err != nil {
		return err
	}
	t.restoreRunning(ctx)
	return errors.Join(os.Remove(stateFile), os.RemoveAll(dir), flush(dir))
}

// mount makes sure that the loader's files can be reached. Otherwise the fallback would stay the default, and lose its init.
func (t Trial) mount(ctx context.Context) error {
	for _, point := range t.Mounts {
		m, err := mountOf(point)
		if err == nil && m.Mountpoint != point {
			err = tool.Run(ctx, "mount", point)
		}
		if err != nil {
			return fmt.Errorf("the trial cannot end while %s is not mounted: %w", point, err)
		}
	}
	return nil
}

// restoreRunning takes back what the trial's arguments have done to this boot. If that fails, the next boot does.
func (t Trial) restoreRunning(ctx context.Context) {
	if !bootedWith(trialMark) {
		return
	}
	_ = tool.Run(ctx, "systemctl", "stop", "--no-block", "remedy-trial@*")
	if read(panicFile) == panicWait {
		_ = os.WriteFile(panicFile, []byte(t.Panic), 0)
	}
	if t.Watchdog {
		const systemd = "org.freedesktop.systemd1"
		_ = tool.Run(ctx, "busctl", "set-property", systemd, "/org/freedesktop/systemd1", systemd+".Manager", "RuntimeWatchdogUSec", "t", "0")
	}
}
