package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"remedy/providers/lab"
)

// registry stands in for GitLab's generic packages, to which any job may write.
type registry struct{ files sync.Map }

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name := strings.TrimPrefix(request.URL.Path, "/projects/1/packages/generic/")
	if request.Method == http.MethodPut {
		body, _ := io.ReadAll(request.Body) // A short body fails the signature.
		r.files.Store(name, body)
	} else if body, ok := r.files.Load(name); ok {
		http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(body.([]byte)))
	} else {
		http.NotFound(w, request)
	}
}

func TestTheGitLabExampleTakesOnlyWhatAProtectedJobSigned(t *testing.T) {
	lab.Require(t)
	dir, packages := t.TempDir(), &registry{}
	server := httptest.NewServer(packages)
	defer server.Close()
	script, err := filepath.Abs("../../examples/ci/gitlab/store.sh")
	if err != nil {
		t.Fatal(err)
	}
	run := func(want int, command string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "bash", "-ec", `SIGNING_PUBLIC_KEY=$(cat protected.pub 2>&1 || true); export SIGNING_PUBLIC_KEY; `+command)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "store=" + script, "CI_API_V4_URL=" + server.URL, "CI_PROJECT_ID=1", "CI_JOB_TOKEN=t"}
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: %v, want %d\n%s", command, cmd.ProcessState, want, out)
		}
	}
	run(0, `for key in protected other; do ssh-keygen -q -t ed25519 -N '' -f $key; done; echo approved >plan; echo forged >forged`)
	run(3, `"$store" get plan/a/plan.json got`)
	run(0, `SIGNING_KEY=protected "$store" put plan/a/plan.json plan; "$store" get plan/a/plan.json got; cmp plan got; rm got`)

	for _, suffix := range []string{"", ".sig"} {
		body, _ := packages.files.Load("plan/a/plan.json" + suffix)
		packages.files.Store("plan/b/plan.json"+suffix, body)
	}
	run(0, `if "$store" get plan/b/plan.json got; then exit 1; fi; test ! -e got`)
	run(0, `SIGNING_KEY=other "$store" put plan/a/plan.json forged; if "$store" get plan/a/plan.json got; then exit 1; fi; test ! -e got`)
}
