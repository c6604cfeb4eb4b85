package oldcode

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"remedy/providers/system/live"
)

// Systemd stands for the first process among a Renewal's Restarts.
const Systemd = "systemd"

// Renewal is what it takes to end some processes' old code. Each list is sorted.
type Renewal struct {
	// Restarts and Reboot name units: those that can be restarted, and those that cannot.
	Restarts, Reboot []string
	// Lingering names the programs of sessions and jobs, which would lose someone's work.
	Lingering []string
}

// Plan sorts the holders by how each can be renewed.
func Plan(ctx context.Context, holders []Holder) (r Renewal) {
	units := map[string]live.Values{}
	for _, h := range holders {
		if h.Unit != "" && units[h.Unit] == nil {
			// Of a unit that has just gone nothing is known, so its process lingers.
			units[h.Unit], _ = live.UnitProperties(ctx, h.Unit, "Type", "SubState", "Transient", "KillMode", "MainPID", "RefuseManualStop", "TriggeredBy")
		}
		switch unit := units[h.Unit]; {
		case h.PID == 1 && live.HasSystemd():
			r.Restarts = append(r.Restarts, Systemd)
		case isPassing(h, unit) && isLoginsOwn(h):
		case isPassing(h, unit):
			r.Lingering = append(r.Lingering, h.Program)
		case needsReboot(h.Unit, unit):
			r.Reboot = append(r.Reboot, h.Unit)
		default:
			r.Restarts = append(r.Restarts, h.Unit)
		}
	}
	for _, list := range []*[]string{&r.Restarts, &r.Reboot, &r.Lingering} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return r
}

// isPassing reports whether the process is part of a login or a job, and not of a service as such.
func isPassing(h Holder, unit live.Values) bool {
	template, _, isInstance := strings.Cut(h.Unit, "@")
	switch {
	case unit["Type"] == "" || unit["Transient"] == "yes" || strings.HasPrefix(h.Unit, "remedy-"):
		return true
	case isInstance && strings.HasSuffix(template, "getty"):
		return h.Program != "agetty"
	case isInstance && (template == "user" || strings.Contains(unit["TriggeredBy"], ".socket") && !strings.HasPrefix(template, "systemd-")):
		return true
	case unit["Type"] == "oneshot":
		return unit["SubState"] != live.Exited
	case strings.Contains(unit["TriggeredBy"], ".timer"):
		return true
	}
	// A restart of sshd or cron leaves their sessions and jobs as they are.
	return unit["KillMode"] == "process" && unit["MainPID"] != "0" && unit["MainPID"] != strconv.Itoa(h.PID)
}

// isLoginsOwn reports whether the process only carries a login, as remedy's own does, and so is not worth naming.
func isLoginsOwn(h Holder) bool {
	return slices.Contains([]string{"sshd", "sshd-session", "sudo", "(sd-pam)", "systemd"}, h.Program)
}

// needsReboot is true of the units whose restart takes the bus, the network or every graphical session with it.
func needsReboot(name string, unit live.Values) bool {
	vital := []string{"dbus", "dbus-broker", "gdm", "gdm3", "lightdm", "sddm", "networking", "network"}
	return slices.Contains(vital, strings.TrimSuffix(name, ".service")) || strings.HasPrefix(name, "ifup@") ||
		unit["RefuseManualStop"] == "yes" && name != auditd
}

const auditd = "auditd.service"

// Restart goes on after a failure. run runs a program to its end.
func (r Renewal) Restart(ctx context.Context, run func(ctx context.Context, args ...string) error) (err error) {
	units := slices.DeleteFunc(slices.Clone(r.Restarts), func(unit string) bool { return unit == Systemd })
	if len(units) < len(r.Restarts) {
		err = run(ctx, "systemctl", "daemon-reexec")
	}
	if slices.Contains(units, auditd) {
		// Red Hat's refuses systemctl, so that the audit trail names who restarted it.
		if refuses, _ := live.UnitProperty(ctx, auditd, "RefuseManualStop"); refuses == "yes" {
			units = slices.DeleteFunc(units, func(unit string) bool { return unit == auditd })
			err = errors.Join(err, run(ctx, "service", "auditd", "restart"))
		}
	}
	if len(units) == 0 {
		return err
	}
	// Several families in a row would trip a unit's limit on starts. In one call, systemd keeps their order.
	return errors.Join(err, run(ctx, append([]string{"systemctl", "reset-failed", "--"}, units...)...),
		run(ctx, append([]string{"systemctl", "try-restart", "--"}, units...)...))
}
