package filecalls

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"remedy/providers/lab"
)

// TestMain makes this program a helper when it is given a job, and a watcher when it is given a script.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) == 3 && os.Args[1] == "job":
		err = Do(Job(os.Args[2]), os.NewFile(3, "inherited"))
	case len(os.Args) == 3 && os.Args[1] == "script":
		err = watchScript(os.Args[2])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Println(err)
	}
}

// watchScript refuses a file named "refused", and dies at one named "fatal". It collects garbage all the while.
func watchScript(script string) error {
	helper := func(job Job, file *os.File) error {
		return (&exec.Cmd{Path: "/proc/self/exe", Args: []string{"test", "job", string(job)}, ExtraFiles: []*os.File{file}}).Start()
	}
	decide := func(call Call) error {
		runtime.GC()
		switch filepath.Base(call.Path) {
		case "refused":
			return unix.EROFS
		case "fatal":
			os.Exit(0)
		}
		return nil
	}
	return Watcher{Decide: decide, Helper: helper}.Watch(func() error {
		fmt.Println("own:", os.WriteFile("refused", nil, 0o600))
		cmd := exec.Command("bash", "-c", script)
		cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stdout, []string{"LC_ALL=C"}
		return cmd.Run()
	})
}

func TestWatch(t *testing.T) {
	lab.Require(t) // for root, who may trace its parent
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const ownRefused = "own: open refused: read-only file system\n"
	for kernel, launch := range map[string][]string{"with a listener": {"env"}, "without": {"setarch", "--uname-2.6"}} {
		for _, c := range []struct{ name, script, want string }{
			{"a refused call is not made", `mkdir allowed refused 2>&1 | grep -o 'Read-only.*'; ls`, "Read-only file system\nallowed\n"},
			{"many at once", `for n in {1..300}; do : >$n & done; wait; ls | wc -l`, "300\n"},
			{"signals arrive", `trap 'echo caught' USR1; kill -USR1 $$; exit 3`, "caught\nexit status 3\n"},
			{"a stopped process stays stopped", `(kill -STOP $BASHPID; echo second) & until grep -qi '^State:.t' /proc/$!/status; do :; done
				sleep 0.3; echo first; kill -CONT $!; wait`, "first\nsecond\n"},
			{"a daemon outlives the watcher", `(while kill -0 $PPID 2>&-; do sleep 0.05; done; mkdir refused; ls) &`, "refused\n"},
			{"nothing changes once the watcher has died", `mkdir fatal later 2>&-; ls; echo end`, "end\n"},
		} {
			t.Run(kernel+"/"+c.name, func(t *testing.T) {
				cmd := exec.CommandContext(t.Context(), launch[0], append(launch[1:], self, "script", c.script)...)
				cmd.Dir = t.TempDir()
				if got, err := cmd.CombinedOutput(); err != nil || string(got) != ownRefused+c.want {
					t.Errorf("got %q, %v; want %q", got, err, ownRefused+c.want)
				}
			})
		}
	}
}
