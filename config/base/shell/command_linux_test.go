package shell

import (
	"strings"
	"testing"
)

func TestCommandKeepsTheScriptFromOtherProcesses(t *testing.T) {
	for _, shell := range []string{"/bin/sh", "bash"} {
		cmd := Command(t.Context(), shell, ": Zq81xk\nread -r line; echo \"$line\"; cat /proc/$$/cmdline; env; false; echo went on", "-e")
		cmd.Stdin = strings.NewReader("the input\n")
		out, _ := cmd.Output()
		if text := string(out); cmd.ProcessState.ExitCode() != 1 || !strings.HasPrefix(text, "the input\n"+shell) ||
			strings.Contains(text, "Zq81xk") || strings.Contains(text, "went on") {
			t.Errorf("%s: %v: %q", shell, cmd.ProcessState, out)
		}
	}
}
