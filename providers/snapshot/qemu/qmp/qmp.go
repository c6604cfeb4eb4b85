// Package qmp is a small client for the QEMU Machine Protocol. Start with [Session].
package qmp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"strings"
)

// Monitor is one connection to QEMU.
type Monitor struct {
	encoder *json.Encoder
	decoder *json.Decoder
}

// Session runs do on a new connection to a Unix socket. QEMU serves one client
// at a time, so sessions should be short.
func Session(ctx context.Context, socket string, do func(*Monitor) error) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	m := &Monitor{json.NewEncoder(conn), json.NewDecoder(conn)}
	if err := m.Do("qmp_capabilities", nil); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return fmt.Errorf("%s does not answer as a QMP socket (-qmp) that no other client holds: %w", socket, err)
	}
	err = do(m)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Arguments are those of a command.
type Arguments map[string]string

type request struct {
	Execute   string    `json:"execute"`
	Arguments Arguments `json:"arguments,omitempty"`
	ID        string    `json:"id"`
}

type response struct {
	ID     json.RawMessage `json:"id"`
	Return json.RawMessage `json:"return"`
	Error  *struct {
		Description string `json:"desc"`
	} `json:"error"`
}

// Query runs a command and decodes its result.
func Query[Result any](m *Monitor, command string, arguments Arguments) (result Result, err error) {
	id := rand.Text()
	if err := m.encoder.Encode(request{command, arguments, id}); err != nil {
		return result, fmt.Errorf("%s: %w", command, err)
	}
	for {
		var reply response
		switch err := m.decoder.Decode(&reply); {
		case err != nil:
			return result, fmt.Errorf("%s: %w", command, err)
		case string(reply.ID) != `"`+id+`"`:
			// The greeting, an event, or the answer to a client that has died.
		case reply.Error != nil:
			return result, fmt.Errorf("%s: %s", command, reply.Error.Description)
		default:
			err := json.Unmarshal(reply.Return, &result)
			return result, err
		}
	}
}

// Do runs a command that has no result.
func (m *Monitor) Do(command string, arguments Arguments) error {
	_, err := Query[struct{}](m, command, arguments)
	return err
}

// Human runs a command of the human monitor that prints nothing but warnings
// unless it fails.
func (m *Monitor) Human(line string) error {
	printed, err := Query[string](m, "human-monitor-command", Arguments{"command-line": line})
	for message := range strings.Lines(printed) {
		message = strings.TrimSpace(message)
		if message != "" && !strings.HasPrefix(message, "warning:") {
			return fmt.Errorf("QEMU: %s", strings.TrimPrefix(strings.TrimSpace(printed), "Error: "))
		}
	}
	return err
}

// RunState is what the machine is doing.
type RunState string

// The states that callers tell apart.
const (
	Running       RunState = "running"
	Shutdown      RunState = "shutdown"
	GuestPanicked RunState = "guest-panicked"
	InternalError RunState = "internal-error"
)

// State asks what the machine is doing.
func (m *Monitor) State() (RunState, error) {
	info, err := Query[struct {
		Status RunState `json:"status"`
	}](m, "query-status", nil)
	return info.Status, err
}
