package agent

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"remedy/config/base/redact"
	"remedy/planner/plan"
	"remedy/providers/agent/converge"
)

func checkHealth(ctx context.Context, check plan.Healthcheck) error {
	check.Timeout = cmp.Or(check.Timeout, plan.Duration(30*time.Second))
	switch check.Kind {
	case plan.CommandCheck:
		return checkCommand(ctx, check)
	case plan.ServiceCheck:
		return checkService(ctx, check)
	default:
		return fmt.Errorf("healthcheck %q: %s checks run on the controller", check.Name, check.Kind)
	}
}

func checkCommand(ctx context.Context, check plan.Healthcheck) error {
	step, redactor := plan.Step{Script: check.Target, Timeout: check.Timeout}, redact.From(ctx)
	redactor.Learn(plan.Texts(step))
	ran, err := converge.Shell{}.Run(ctx, &step)
	switch {
	case err != nil:
		return err
	case ran.TimedOut:
		return fmt.Errorf("%w: the command did not end within %s", ErrUnhealthy, check.Timeout)
	case ran.ExitCode != 0 && ran.Output == "":
		return fmt.Errorf("%w: exit status %d", ErrUnhealthy, ran.ExitCode)
	case ran.ExitCode != 0:
		return fmt.Errorf("%w: exit status %d: %s", ErrUnhealthy, ran.ExitCode, redactor.Output(ran.Output))
	}
	return nil
}

func checkService(ctx context.Context, check plan.Healthcheck) error {
	ctx, cancel := context.WithTimeout(ctx, check.Timeout.Std())
	defer cancel()
	out, err := exec.CommandContext(ctx, "systemctl", "is-active", "--", check.Target).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s: %s", ErrUnhealthy, check.Target, cmp.Or(strings.TrimSpace(string(out)), err.Error()))
	}
	return nil
}
