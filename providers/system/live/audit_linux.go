package live

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/providers/system/tool"
)

// AuditLocked is the name of a value that is set while the kernel takes no new audit rules.
const AuditLocked = "immutable"

// AuditRuleList is the name of the value that holds the rules, a line each.
const AuditRuleList = "rules"

const selinuxLabel = "security.selinux"

// auditModes are the kernel's settings that can stop the machine or lose records, by their names in auditctl's status.
// One that has its usual value is left out of the Values, as it is on a host with no auditctl.
var auditModes = map[string]struct{ flag, usual string }{"failure": {"-f", "1"}, "rate_limit": {"-r", "0"}}

func readAudit(ctx context.Context) (Values, error) {
	if tool.Find("auditctl") == "" {
		return Values{}, nil
	}
	rules, err := tool.Output(ctx, "auditctl", "-l")
	status, statusErr := tool.Output(ctx, "auditctl", "-s")
	values := Values{AuditRuleList: strings.TrimPrefix(rules, "No rules\n")}
	if strings.Contains(status, "enabled 2\n") {
		values[AuditLocked] = "yes"
	}
	for line := range strings.Lines(status) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if mode, known := auditModes[name]; known && value != mode.usual {
			values[name] = value
		}
	}
	return values, errors.Join(err, statusErr)
}

func setAudit(ctx context.Context, name, value string) error {
	if mode, known := auditModes[name]; known {
		return tool.Run(ctx, "auditctl", mode.flag, cmp.Or(value, mode.usual))
	}
	if name == AuditLocked {
		return errors.New("only a reboot makes audit rules changeable again")
	}
	// auditctl reads rules from nothing but a file that root owns.
	file, err := os.CreateTemp("/run", "remedy-audit-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	// Under SELinux it runs in a domain of its own, which may read only what is labelled like its configuration.
	label := make([]byte, 256)
	if size, err := unix.Getxattr("/etc/audit", selinuxLabel, label); err == nil {
		_ = unix.Setxattr(file.Name(), selinuxLabel, label[:size], 0) // auditctl will say if it matters
	}
	_, err = file.WriteString("-D\n" + value)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return tool.Run(ctx, "auditctl", "-R", file.Name())
}
