package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"remedy/config/base/errcode"
	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/state"
	"remedy/providers/agent/pathhash"
	"remedy/providers/agent/rpc"
	"remedy/providers/system/live"
)

const (
	opSecrets  rpc.Op[[]string, rpc.None]               = "secrets"
	opFacts    rpc.Op[string, state.Facts]              = "facts"
	opHash     rpc.Op[[]string, map[string]scap.Digest] = "hash"
	opHealth   rpc.Op[plan.Healthcheck, rpc.None]       = "health"
	opReboot   rpc.Op[rpc.None, rpc.None]               = "reboot"
	opReadFile rpc.Op[filePart, []byte]                 = "read-file"
)

// filePart asks for the next filePartSize bytes of a file.
type filePart struct {
	Path   string
	Offset int64
}

const filePartSize = 32 << 20

// ErrUnhealthy means that a healthcheck ran and failed.
var ErrUnhealthy = errcode.New("unhealthy", "unhealthy")

func (s *session) hostOps() []rpc.Handler {
	return []rpc.Handler{
		opSecrets.Handle(func(_ context.Context, values []string) (rpc.None, error) {
			s.secrets.Store(&values)
			s.redactor().SetSecrets(values)
			return rpc.None{}, nil
		}),
		opFacts.Handle(gatherFacts),
		opHash.Handle(func(_ context.Context, paths []string) (map[string]scap.Digest, error) { return pathhash.Sum(paths) }),
		opHealth.Handle(func(ctx context.Context, check plan.Healthcheck) (rpc.None, error) {
			return rpc.None{}, checkHealth(ctx, check)
		}),
		opReboot.Handle(reboot),
		opReadFile.Handle(sendFile),
	}
}

// Facts identifies the running host. The boot id is a real one, or there is an error.
func (c *Client) Facts(ctx context.Context) (state.Facts, error) { return c.FactsOf(ctx, "") }

// FactsOf is Facts for an offline root, or for the running host if root is empty.
func (c *Client) FactsOf(ctx context.Context, root string) (state.Facts, error) {
	return opFacts.Call(ctx, c.rpc, root)
}

// HashFiles fingerprints paths on the host, as pathhash.Sum does.
func (c *Client) HashFiles(ctx context.Context, paths []string) (map[string]scap.Digest, error) {
	return opHash.Call(ctx, c.rpc, paths)
}

// Health tries a command or service healthcheck once. If it fails, the error wraps ErrUnhealthy.
func (c *Client) Health(ctx context.Context, check plan.Healthcheck) error {
	_, err := opHealth.Call(rpc.WithPatience(ctx, check.Timeout.Std()+briefPatience), c.rpc, check)
	return err
}

// Reboot orders a reboot. Losing the connection after the order has gone out is no error: only a
// new boot id proves anything.
func (c *Client) Reboot(ctx context.Context) error {
	if err := c.Err(); err != nil {
		return err
	}
	if _, err := opReboot.Call(ctx, c.rpc, rpc.None{}); !errors.Is(err, ErrLost) {
		return err
	}
	return nil
}

func reboot(ctx context.Context, _ rpc.None) (rpc.None, error) {
	args := []string{"/sbin/shutdown", "-r", "now"}
	if live.HasSystemd() {
		args = []string{"systemctl", "--no-block", "reboot"}
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), args[0], args[1:]...)
	// From version 255 systemctl prefers these where they are prepared, and neither goes through the boot loader.
	cmd.Env = append(cmd.Environ(), "SYSTEMCTL_SKIP_AUTO_KEXEC=1", "SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1")
	out, err := cmd.CombinedOutput()
	// The shutdown itself may be what ended the command.
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.Exited()) && !goingDown(ctx, string(out)) {
		return rpc.None{}, fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, redact.From(ctx).Output(strings.TrimSpace(string(out))))
	}
	return rpc.None{}, nil
}

// goingDown reports whether an order to reboot was refused because an earlier one is being carried out.
func goingDown(ctx context.Context, refusal string) bool {
	state, _ := exec.CommandContext(ctx, "systemctl", "is-system-running").Output() // fails unless "running"
	return strings.Contains(refusal, "already in progress") || string(state) == "stopping\n"
}

// ReadFile fetches a datastream of at most scap.MaxSize bytes. It refuses a file whose contents
// redact.Withheld keeps on the host.
func (c *Client) ReadFile(ctx context.Context, path string) ([]byte, error) {
	var content []byte
	for {
		part, err := opReadFile.Call(ctx, c.rpc, filePart{path, int64(len(content))})
		if err != nil {
			return nil, err
		}
		if len(content)+len(part) > scap.MaxSize {
			return nil, fmt.Errorf("%s is over %d MiB", path, scap.MaxSize>>20)
		}
		content = append(content, part...)
		if len(part) < filePartSize {
			return content, nil
		}
	}
}

func sendFile(_ context.Context, part filePart) ([]byte, error) {
	info, err := os.Stat(part.Path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", part.Path)
	case redact.Withheld(part.Path, info.Mode()):
		return nil, fmt.Errorf("%s may hold secrets, since not everyone may read it, so it stays on the host", part.Path)
	}
	f, err := os.Open(part.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, part.Offset, filePartSize))
}
