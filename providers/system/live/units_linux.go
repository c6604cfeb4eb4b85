package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

// The values of an active unit.
const (
	Running = "active"
	Exited  = "exited" // it has done its work, and counts as active without a process
)

// Units lists the running units that someone chose to run.
func Units(ctx context.Context) (Values, error) {
	if !HasSystemd() {
		return nil, errors.New("no systemd")
	}
	list, err := tool.Output(ctx, "systemctl", "list-units", "--type=service,socket,timer,path", "--plain", "--no-legend", "--full")
	units := Values{}
	for line := range strings.Lines(list) {
		fields := strings.Fields(line) // unit, load, active, sub, description
		if len(fields) > 3 && (fields[2] == "active" || fields[2] == "reloading" || fields[3] == "auto-restart") && !onDemand(fields[0]) {
			units[fields[0]] = Running
			if fields[3] == Exited {
				units[fields[0]] = Exited
			}
		}
	}
	return units, err
}

// onDemand units start and stop by themselves, or carry remedy's own connection.
func onDemand(unit string) bool {
	name, _, instance := strings.Cut(strings.TrimSuffix(unit, filepath.Ext(unit)), "@")
	if instance {
		return slices.Contains([]string{"user", "user-runtime-dir", "getty", "serial-getty", "container-getty", "ssh", "sshd",
			"systemd-coredump", "systemd-fsck"}, name)
	}
	return strings.HasPrefix(unit, "remedy-watchdog.") || fsys.Taken("/run/systemd/transient/"+unit) ||
		slices.Contains([]string{"dbus", "dbus-broker", "polkit", "packagekit", "fwupd", "NetworkManager-dispatcher",
			"systemd-hostnamed", "systemd-timedated", "systemd-localed", "systemd-logind", "systemd-userdbd"}, name)
}

func setUnit(ctx context.Context, unit, value string) error {
	if value != "" {
		return StartUnit(ctx, "start", unit)
	}
	if strings.HasPrefix(unit, "ssh.") || strings.HasPrefix(unit, "sshd.") {
		return errors.New("remedy never stops sshd")
	}
	err := tool.Run(ctx, "systemctl", "stop", "--", unit)
	if err != nil && unit == "auditd.service" { // it refuses systemctl, so that the audit trail names who stopped it
		return tool.Run(ctx, "auditctl", "--signal", "TERM")
	}
	return err
}

// StartUnit runs a systemctl verb that may start the unit, which repeated restores must not
// trip systemd's start limit with.
func StartUnit(ctx context.Context, verb, unit string) error {
	_ = tool.Run(ctx, "systemctl", "reset-failed", "--", unit) // fails for a unit that is not loaded
	return tool.Run(ctx, "systemctl", verb, "--", unit)
}

// Invocations has an id for each running service, which changes when it restarts.
func Invocations() Values {
	const prefix = "/run/systemd/units/invocation:"
	invocations := Values{}
	links, _ := filepath.Glob(prefix + "*.service") // the pattern is valid
	for _, link := range links {
		invocations[strings.TrimPrefix(link, prefix)], _ = os.Readlink(link) // the unit may just have stopped
	}
	return invocations
}

// UnitProperty asks systemd for one property of a unit.
func UnitProperty(ctx context.Context, unit, name string) (string, error) {
	value, err := tool.Output(ctx, "systemctl", "show", "--property="+name, "--value", "--", unit)
	return strings.TrimSpace(value), err
}

// UnitProperties is UnitProperty for several. A list, such as that of Wants, has spaces between its words.
func UnitProperties(ctx context.Context, unit string, names ...string) (Values, error) {
	text, err := tool.Output(ctx, "systemctl", "show", "--property="+strings.Join(names, ","), "--", unit)
	values := Values{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[name] = value
	}
	return values, err
}

// EndedByItself reports whether a unit that is not running has failed or exited, as against having been told to stop.
// systemd soon forgets how a unit ended that is neither failed nor enabled, and that one counts as told to stop.
func EndedByItself(ctx context.Context, unit string) bool {
	const exitedAt, inactiveAt = "ExecMainExitTimestampMonotonic", "ActiveExitTimestampMonotonic"
	values, _ := UnitProperties(ctx, unit, "SubState", exitedAt, inactiveAt) // if systemd cannot be asked, nothing is known
	exited, _ := strconv.ParseUint(values[exitedAt], 10, 64)
	inactive, _ := strconv.ParseUint(values[inactiveAt], 10, 64)
	state := values["SubState"]
	return state == "failed" || state == "auto-restart" || state == "dead" && exited != 0 && exited <= inactive && !isOneShot(ctx, unit)
}

// isOneShot units are active long after their process has exited.
func isOneShot(ctx context.Context, unit string) bool {
	remains, _ := UnitProperty(ctx, unit, "RemainAfterExit") // asked only of a unit that systemd has just described
	return remains == "yes"
}

// UnitOf names the service that a process belongs to. It is empty if there is none.
func UnitOf(pid int) string {
	groups, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cgroup") // the process may have gone
	for _, part := range strings.FieldsFunc(string(groups), func(r rune) bool { return r == '/' || r == '\n' }) {
		if strings.HasSuffix(part, ".service") {
			return part
		}
	}
	return ""
}
