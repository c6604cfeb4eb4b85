package converge

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/procfs"

	"remedy/planner/plan"
	"remedy/providers/lab"
)

func TestShell(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	run := func(t *testing.T, step plan.Step) Execution {
		t.Helper()
		execution, err := Shell{}.Run(t.Context(), &step)
		if err != nil {
			t.Fatal(err)
		}
		return execution
	}
	t.Setenv("FROM_THE_CALLER", "leaked")
	for name, tc := range map[string]struct {
		step plan.Step
		want Execution
	}{
		"both streams and the status are kept": {fix("r", "echo out; echo err >&2; exit 3"), Execution{ExitCode: 3, Output: "out\nerr"}},
		"the surroundings are fixed":           {fix("r", `echo "$(umask) $PWD ${FROM_THE_CALLER-} ${BASH_ENV-}$(cat)."`), Execution{Output: "0022 /  ."}},
		"the script is on no command line":     {fix("r", `tr '\0' ' ' </proc/$$/cmdline`), Execution{Output: "bash /proc/self/fd/3"}},
		"no program inherits the script":       {fix("r", "find /proc/self/fd/ -lname '*memfd*'; echo line $LINENO"), Execution{Output: "line 1"}},
		"a follow-up runs after an exit":       {fix("r", "exit 4", plan.FollowUp{Script: "echo followed\n"}), Execution{ExitCode: 4, Output: "followed"}},
		"a daemon does not hold the fix up":    {fix("r", "setsid sleep 600 & echo started"), Execution{Output: "started"}},
		"a cut line is dropped":                {fix("r", "printf '%9000s\\n' secret; echo last"), Execution{Output: "last"}},
	} {
		t.Run(name, func(t *testing.T) {
			tc.step.Timeout = plan.Duration(time.Minute)
			if diff := cmp.Diff(tc.want, run(t, tc.step)); diff != "" {
				t.Errorf("execution (-want +got):\n%s", diff)
			}
		})
	}

	t.Run("the time limit kills all that the fix started", func(t *testing.T) {
		step := fix("r", "(setsid sleep 1001 &); env -i setsid sleep 1002 & trap '' TERM; sleep 1003")
		step.Timeout = plan.Duration(2 * time.Second)
		if execution := run(t, step); !execution.TimedOut {
			t.Fatalf("not timed out: %+v", execution)
		}
		procs, err := procfs.AllProcs()
		if err != nil {
			t.Fatal(err)
		}
		for _, proc := range procs {
			if args, _ := proc.CmdLine(); len(args) == 2 && strings.HasPrefix(args[1], "100") && !killed(proc) {
				t.Errorf("%q survived", args)
			}
		}
	})
}

// killed also counts a process that has had its signal, and not yet its turn to die.
func killed(proc procfs.Proc) bool {
	status, err := os.ReadFile("/proc/" + strconv.Itoa(proc.PID) + "/status")
	return err != nil || strings.Contains(string(status), "ShdPnd:\t0000000000000100")
}
