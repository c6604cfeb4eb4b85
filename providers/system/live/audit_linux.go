package live

import (
	"context"
	"errors"
	"os"
	"strings"

	"remedy/providers/system/tool"
)

// AuditLocked is the name of a value that is set while the kernel takes no new audit rules.
const AuditLocked = "immutable"

func readAudit(ctx context.Context) (Values, error) {
	if tool.Find("auditctl") == "" {
		return Values{}, nil
	}
	rules, err := tool.Output(ctx, "auditctl", "-l")
	status, statusErr := tool.Output(ctx, "auditctl", "-s")
	values := Values{"rules": strings.TrimPrefix(rules, "No rules\n")}
	if strings.Contains(status, "enabled 2\n") {
		values[AuditLocked] = "yes"
	}
	return values, errors.Join(err, statusErr)
}

func setAudit(ctx context.Context, name, rules string) error {
	if name == AuditLocked {
		return errors.New("only a reboot makes audit rules changeable again")
	}
	// auditctl reads rules from nothing but a file that root owns.
	file, err := os.CreateTemp("/run", "remedy-audit-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString("-D\n" + rules)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return tool.Run(ctx, "auditctl", "-R", file.Name())
}
