package image

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"

	"golang.org/x/sys/unix"

	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/converge"
	"remedy/providers/agent/pathhash"
	"remedy/providers/agent/rehearse"
	"remedy/providers/agent/rpc"
	"remedy/providers/agent/sandbox"
	"remedy/providers/journal"
)

const (
	opRehearse rpc.Stream[rehearsal, scap.RuleID, state.Rehearsal] = "image.rehearse"
	opHash     rpc.Op[[]string, map[string]scap.Digest]            = "image.hash"
	opFix      rpc.Op[Fix, converge.Execution]                     = "image.fix"
)

type rehearsal struct {
	Request rehearse.Request
	Checks  *scap.Checks
	Secrets []string
}

// Root is a mounted image, from outside.
type Root struct {
	box *sandbox.Sandbox
	dir *os.File
}

// Open enters the image at dir. Only one Root of an image is open to change it at a time.
func Open(ctx context.Context, dir string, toChange bool) (*Root, error) {
	opened, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if toChange && errors.Is(unix.Flock(int(opened.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("%w: another apply is changing %s", journal.ErrLocked, dir), opened.Close())
	}
	box, err := sandbox.StartImage(ctx, dir)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return &Root{box, opened}, nil
}

// Close ends all that fixes have left running.
func (r *Root) Close() {
	r.box.Close()
	r.dir.Close()
}

// Rehearse is rehearse.Run for the image.
func (r *Root) Rehearse(
	ctx context.Context, req rehearse.Request, checks *scap.Checks, secrets []string, progress func(scap.RuleID),
) (state.Rehearsal, error) {
	return opRehearse.Call(ctx, r.box.RPC, rehearsal{req, checks, secrets}, progress)
}

// Hash is pathhash.Sum for the image.
func (r *Root) Hash(ctx context.Context, paths []string) (map[string]scap.Digest, error) {
	return opHash.Call(ctx, r.box.RPC, paths)
}

// Run runs one fix in the image. As on a host, only its time limit ends it early.
func (r *Root) Run(ctx context.Context, fix Fix) (converge.Execution, error) {
	return opFix.Call(context.WithoutCancel(ctx), r.box.RPC, fix)
}

// Handlers are the part of a Root that runs inside the image.
func Handlers(box *sandbox.Box) []rpc.Handler {
	confine := sync.OnceValue(box.Confine)
	return []rpc.Handler{
		opRehearse.Handle(func(ctx context.Context, r rehearsal, progress func(scap.RuleID)) (state.Rehearsal, error) {
			redact.From(ctx).SetSecrets(r.Secrets)
			return rehearse.Run(ctx, r.Request, r.Checks, r.Secrets, progress)
		}),
		opHash.Handle(func(_ context.Context, paths []string) (map[string]scap.Digest, error) { return pathhash.Sum(paths) }),
		opFix.Handle(func(ctx context.Context, fix Fix) (converge.Execution, error) {
			if err := confine(); err != nil {
				return converge.Execution{}, err
			}
			execution, err := Run(ctx, fix, sandbox.ImagePath)
			return execution, errors.Join(err, askForLabels())
		}),
	}
}

// Run runs one fix on the system that this process sees, and leaves the running kernel and its services alone.
func Run(ctx context.Context, fix Fix, env ...string) (converge.Execution, error) {
	offenders := func(context.Context, scap.RuleID) ([]string, error) {
		if fix.Unlisted != "" {
			return fix.Offenders, errors.New(fix.Unlisted)
		}
		return fix.Offenders, nil
	}
	redact.From(ctx).Learn(plan.Texts(fix.Step))
	return converge.Shell{Env: append(env, "SYSTEMD_OFFLINE=1"), Offenders: offenders, Unbooted: true}.Run(ctx, &fix.Step)
}

var selinuxOn = regexp.MustCompile(`(?m)^\s*SELINUX\s*=\s*"?(enforcing|permissive)`)

// askForLabels has the first boot label the image's files, since the builder's kernel does not know the image's policy.
func askForLabels() error {
	if config, _ := os.ReadFile("/etc/selinux/config"); !selinuxOn.Match(config) {
		return nil
	}
	return os.WriteFile("/.autorelabel", nil, 0o644)
}
