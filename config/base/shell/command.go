package shell

import (
	"context"
	"os/exec"
)

// Command prepares a shell to run a script that may hold secrets. Every user can read a command line, so the script
// goes in the environment, which only its owner can read, and the programs that it starts do not inherit it.
// To add to the environment, append to the command's Env.
func Command(ctx context.Context, shell, script string, options ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, shell, append(options, "-c", `eval "unset REMEDY_SCRIPT; $REMEDY_SCRIPT"`)...)
	cmd.Env = append(cmd.Environ(), "REMEDY_SCRIPT="+script)
	return cmd
}
