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
	"remedy/providers/system/live"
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
	GRUB     grub  `json:"grub"`
	Fallback entry `json:"fallback"`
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
func Describe() state.Boot {
	g, _, err := knownGood()
	if err != nil {
		return state.Boot{NoTrial: err.Error()}
	}
	return state.Boot{Loader: "GRUB in " + string(g), Watchdog: watchdogDriver() != ""}
}

// knownGood finds the entry of the running kernel, if a trial can be had.
func knownGood() (grub, entry, error) {
	g, err := findGRUB()
	if err != nil {
		return g, entry{}, err
	}
	m, err := g.menu()
	if err == nil {
		_, err = m.defaultEntry()
	}
	if err == nil && !live.HasSystemd() {
		err = errors.New("it does not run systemd")
	}
	release := read("/proc/sys/kernel/osrelease")
	i := slices.IndexFunc(m.entries, func(e entry) bool { return strings.HasSuffix(e.Kernel, "-"+release) && fsys.Exists(onDisk(e.Kernel)) })
	if err != nil {
		return g, entry{}, err
	} else if i < 0 {
		return g, entry{}, fmt.Errorf("GRUB has no entry for the running kernel, %s", release)
	}
	return g, m.entries[i], checkRoom(m.entries[i])
}

// watchdogDriver names the module of the hardware watchdog, or is empty.
func watchdogDriver() string {
	module, _ := filepath.EvalSymlinks("/sys/class/watchdog/watchdog0/device/driver") // empty without one
	if module == "" {
		return ""
	}
	if own, err := filepath.EvalSymlinks(module + "/module"); err == nil {
		module = own
	}
	return filepath.Base(module)
}

// Prepare makes a copy of what the host runs now its default boot. It comes before any change, and may be repeated.
func Prepare(ctx context.Context) error {
	if err := End(ctx); err != nil {
		return err
	}
	g, running, err := knownGood()
	if err != nil {
		return err
	}
	t := Trial{GRUB: g, Fallback: fallbackOf(running), Panic: read(panicFile)}
	t.Watchdog = watchdogDriver() != "" && read("/sys/class/watchdog/watchdog0/state") != "active"
	encoded, err := json.Marshal(t)
	if err := errors.Join(err, os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	// The state comes first, so that End finds whatever a power cut leaves of the rest.
	if err := errors.Join(atomicfile.WriteBytes(stateFile, encoded), flush(dir)); err != nil {
		return err
	}
	if err := errors.Join(copyKernel(ctx, running, t.Fallback), copySettings(ctx), flush(dir), flush("/boot")); err != nil {
		return err
	}
	return g.set(t.Fallback, nil)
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
func Start(limit time.Duration, keeper string) error {
	t, err := load()
	if err != nil {
		return err
	}
	m, err := t.GRUB.menu()
	if err != nil {
		return err
	}
	trial, err := m.defaultEntry()
	if err != nil {
		return err
	}
	if m.locked && !trial.unrestricted {
		return errors.New("GRUB's default entry would wait for a password at each boot")
	}
	for _, path := range append([]string{trial.Kernel}, trial.Initrds...) {
		if !strings.Contains(path, "$") && !fsys.Exists(onDisk(path)) {
			return fmt.Errorf("GRUB's default entry needs %s, which is not there", onDisk(path))
		}
	}
	// With panic=, initramfs-tools reboots in place of starting a shell. dracut has its own two.
	trial.Arguments += " " + trialMark + " panic=" + panicWait + " rd.shell=0 rd.emergency=reboot systemd.crash_reboot"
	if t.Watchdog {
		trial.Arguments += " systemd.watchdog_sec=60 modules_load=" + watchdogDriver()
	}
	if err := errors.Join(installUnits(limit, keeper), flush(unitDir)); err != nil {
		return err
	}
	return t.GRUB.set(t.Fallback, &trial)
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
		err = t.GRUB.clear()
	}
	if err := errors.Join(err, Uncover()); err != nil {
		return err
	}
	for _, path := range t.Fallback.copies() {
		err = errors.Join(err, os.RemoveAll(onDisk(path)))
	}
	if err := errors.Join(err, removeUnits()); err != nil {
		return err
	}
	t.restoreRunning(ctx)
	return errors.Join(os.Remove(stateFile), os.RemoveAll(dir), flush(dir))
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
