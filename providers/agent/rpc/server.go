package rpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"remedy/config/base/debuglog"
)

// Server is the serving end of a connection.
type Server struct {
	Version  Version
	Handlers []Handler
	// Redact, if set, is applied to the text of errors before they are sent.
	Redact func(string) string
	// StartLog, if set, is called when the client asks for the debug log, with the way to send it a line.
	StartLog func(send func(debuglog.Line))
}

// Serve answers calls, each on its own goroutine, until the client closes r, falls silent or ctx
// ends. It then cancels the calls that are still running and waits for them. A client that closes
// r is no error.
func (s Server) Serve(ctx context.Context, r io.Reader, w io.Writer) error {
	c := &serving{redact: s.Redact, startLog: s.StartLog, handlers: map[string]Handler{}, running: map[callID]context.CancelFunc{}}
	if c.redact == nil {
		c.redact = func(text string) string { return text }
	}
	sealed := newUnsealer()
	for _, h := range append([]Handler{sealed.handler()}, s.Handlers...) {
		if _, taken := c.handlers[h.name]; taken {
			return fmt.Errorf("two operations are named %q", h.name)
		}
		c.handlers[h.name] = h
	}
	if _, err := w.Write(s.Version.greeting()); err != nil {
		return err
	}
	c.wire = newWire(r, w)
	defer context.AfterFunc(ctx, func() { c.wire.fail(ctx.Err()) })()
	calls, cancel := context.WithCancel(ctx)
	go c.wire.read(func(f frame) error {
		opened, err := sealed.open(f)
		if err != nil {
			return err
		}
		return c.dispatch(calls, opened)
	})

	<-c.wire.life.Done()
	c.mu.Lock()
	cancel()
	c.mu.Unlock()
	c.calls.Wait()
	if err := context.Cause(c.wire.life); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

type serving struct {
	wire     *wire
	redact   func(string) string
	startLog func(send func(debuglog.Line))
	handlers map[string]Handler
	calls    sync.WaitGroup

	mu      sync.Mutex
	running map[callID]context.CancelFunc
}

func (c *serving) dispatch(ctx context.Context, f frame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	cancel := c.running[f.id]
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case f.kind == kindGoodbye:
		return io.EOF
	case f.kind == kindLog:
		if c.startLog != nil {
			c.startLog(c.sendLog)
		}
	case f.kind == kindCancel:
		if cancel != nil {
			cancel()
		}
	case f.kind == kindCall && cancel == nil:
		ctx, c.running[f.id] = context.WithCancel(ctx)
		c.calls.Go(func() { c.answer(ctx, f) })
	default:
		return fmt.Errorf("%w: unexpected message for call %d", ErrProtocol, f.id)
	}
	return nil
}

// sendLog drops the line rather than wait long, since a controller that has gone must not hold up a fix or an undo.
func (c *serving) sendLog(line debuglog.Line) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if payload, err := encode(line); err == nil {
		_ = c.wire.send(ctx, frame{kind: kindLog, payload: payload}.marshal())
	}
}

func (c *serving) answer(ctx context.Context, call frame) {
	// A failed send means that the connection is over, which cancels ctx in turn.
	reply := func(k kind, payload []byte) {
		_ = c.wire.send(context.Background(), frame{k, call.id, payload}.marshal())
	}
	response, err := c.run(ctx, call.payload, func(event []byte) { reply(kindEvent, event) })
	c.mu.Lock()
	c.running[call.id]()
	delete(c.running, call.id)
	c.mu.Unlock()
	if err == nil {
		reply(kindResult, response)
		return
	}
	payload, err := encode(toWire(err, c.redact))
	if err != nil {
		payload, _ = encode(toWire(err, c.redact)) // this one is short
	}
	reply(kindError, payload)
}

func (c *serving) run(ctx context.Context, payload []byte, emit func([]byte)) (response []byte, err error) {
	name, request, _ := bytes.Cut(payload, []byte{0})
	h, ok := c.handlers[string(name)]
	if !ok {
		return nil, fmt.Errorf("%w: it has no operation %.80q", ErrVersion, name)
	}
	// A panic must not take down the calls that would undo its damage.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the agent panicked in %s: %v\n%s", name, p, debug.Stack())
		}
	}()
	return h.run(ctx, request, emit)
}
