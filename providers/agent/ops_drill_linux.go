package agent

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"remedy/planner/plan"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/exercise"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
)

const (
	// maxSandboxes bounds the memory that drills take from a host with many cores.
	maxSandboxes = 8
	maxDetected  = 16 << 20
)

func (s *session) drillOps() []rpc.Handler {
	slots := semaphore.NewWeighted(int64(min(runtime.NumCPU(), maxSandboxes)))
	survey := sync.OnceValues(func() (*sandbox.Host, error) { return sandbox.Survey(context.Background()) })
	return []rpc.Handler{
		opDrill.Handle(func(ctx context.Context, d exercise.Drill) (exercise.Outcome, error) {
			host, err := survey()
			if err != nil {
				return exercise.Outcome{Status: exercise.Unjudged, Detail: err.Error()}, nil
			}
			if err := slots.Acquire(ctx, 1); err != nil {
				return exercise.Outcome{}, err
			}
			defer slots.Release(1)
			s.redactor().Learn(d.Texts())
			outcome, err := exercise.InSandbox(ctx, host, d)
			outcome.Detail, outcome.Output = s.redactor().String(outcome.Detail), s.redactor().Output(outcome.Output)
			return outcome, err
		}),
		opProvoke.Handle(func(ctx context.Context, step plan.Step) (converge.Execution, error) {
			execution, err := s.runFix(ctx, &step)
			execution.Output = s.redactor().Output(execution.Output)
			return execution, err
		}),
		opDetect.Handle(s.detect),
	}
}

func (s *session) detect(ctx context.Context, req detectRequest) (Detection, error) {
	s.redactor().Learn(plan.Texts(req.Step))
	found := Detection{Since: req.Since}
	if found.Since.IsZero() {
		found.Since = time.Now()
	}
	stdout, far, err := os.Pipe()
	if err != nil {
		return Detection{}, err
	}
	printed := make(chan []byte, 1)
	go func() {
		defer stdout.Close()
		text, _ := io.ReadAll(io.LimitReader(stdout, maxDetected+1))
		printed <- text
	}()
	// Shell mixes the two streams and keeps only their end, so standard output goes to our own pipe.
	req.Step.Script = fmt.Sprintf("exec >/proc/%d/fd/%d; %s", os.Getpid(), far.Fd(), req.Step.Script)
	found.Execution, err = converge.Shell{Env: []string{fmt.Sprint("REMEDY_SINCE=", found.Since.Unix())}}.Run(ctx, &req.Step)
	// The deadline is for a process that the command left behind with the pipe open.
	_, _ = far.Close(), stdout.SetReadDeadline(time.Now().Add(time.Second))
	text := <-printed
	if len(text) > maxDetected {
		text, found.Malformed = nil, fmt.Sprintf("over %d MiB", maxDetected>>20)
	}
	found.parse(string(text), s.redactor())
	return found, err
}
