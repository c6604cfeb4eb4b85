package rpc

import (
	"context"
	"crypto/hpke"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"remedy/config/base/debuglog"
)

// cancelGrace is how long a cancelled call waits for its handler to stop.
const cancelGrace = 5 * time.Second

// maxLogLine bounds a line of the server's debug log.
const maxLogLine = 64 << 10

// Client is the calling end of a connection. It is safe for concurrent use, and trusts nothing that
// the server sends.
type Client struct {
	// Patience, if set before the first call, says how long each operation may go without an event or an answer.
	Patience func(op string) time.Duration

	wire *wire
	// logs is the context of this connection's log lines. It is never cancelled.
	logs context.Context
	// sealTo is nil until Seal.
	sealTo atomic.Pointer[hpke.PublicKey]

	mu      sync.Mutex
	lastID  callID
	pending map[callID]*inbox
}

// inbox queues a call's frames, so that a slow caller holds up no other.
type inbox struct {
	frames []frame
	// received counts all the bytes that the call was sent, whether or not they are still queued.
	received int
	ready    chan struct{}
}

// Dial shakes hands with a server that writes to r and reads from w. ctx limits the handshake only.
// The caller closes r and w when it is done with the client, or when Dial fails.
func Dial(ctx context.Context, r io.Reader, w io.Writer, version Version) (*Client, error) {
	c := &Client{wire: newWire(r, w), logs: context.WithoutCancel(ctx), pending: map[callID]*inbox{}}
	greeted := make(chan struct{})
	go func() {
		if err := version.checkGreeting(c.wire.in); err != nil {
			c.wire.fail(err)
			return
		}
		close(greeted)
		c.wire.read(c.deliver)
	}()
	select {
	case <-greeted:
		if debuglog.On(ctx) {
			_ = c.wire.send(ctx, frame{kind: kindLog}.marshal()) // if it fails, so does the first call
		}
		return c, nil
	case <-c.Done():
		return nil, c.Err()
	case <-ctx.Done():
		c.Close()
		return nil, ctx.Err()
	}
}

// Goodbye asks the server to stop, as closing its input would. Done is closed once it has.
func (c *Client) Goodbye(ctx context.Context) error {
	return c.wire.send(ctx, frame{kind: kindGoodbye}.marshal())
}

// Close fails all calls, now and later, with ErrLost.
func (c *Client) Close() { c.wire.fail(errors.New("closed")) }

// Done is closed when the connection is over.
func (c *Client) Done() <-chan struct{} { return c.wire.life.Done() }

// Err says why the connection is over. It is nil until then.
func (c *Client) Err() error { return context.Cause(c.wire.life) }

func (c *Client) deliver(f frame) error {
	if f.kind == kindLog {
		line, err := decode[debuglog.Line](f.payload, &limits{memory: maxLogLine, depth: 8})
		if err == nil {
			line.Log(c.logs)
		}
		return nil // a line that is too long is not worth the connection
	}
	if f.kind != kindEvent && f.kind != kindResult && f.kind != kindError {
		return fmt.Errorf("%w: a server may not make calls", ErrProtocol)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	box := c.pending[f.id]
	if box == nil {
		return nil // its caller has given up
	}
	box.received += len(f.payload) + messageCost
	if box.received > MaxAnswer {
		return fmt.Errorf("%w: one call was answered with over %d MiB", ErrTooLarge, MaxAnswer>>20)
	}
	box.frames = append(box.frames, f)
	select {
	case box.ready <- struct{}{}:
	default:
	}
	return nil
}

func (c *Client) open() (callID, *inbox) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	box := &inbox{ready: make(chan struct{}, 1)}
	c.pending[c.lastID] = box
	return c.lastID, box
}

func (c *Client) forget(id callID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pending, id)
}

func (c *Client) take(box *inbox) []frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	frames := box.frames
	box.frames = nil
	return frames
}

func (c *Client) call(ctx context.Context, name string, request []byte, onEvent func([]byte) error) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	id, box := c.open()
	defer c.forget(id)
	heard, unwatch := c.watchCall(ctx, name)
	defer unwatch()
	data, err := c.marshalCall(frame{kindCall, id, slices.Concat([]byte(name), []byte{0}, request)})
	if err != nil {
		return nil, err
	}
	if err := c.wire.send(ctx, data); err != nil {
		return nil, err
	}
	response, answered, err := c.await(ctx, box, func(event []byte) error {
		heard()
		return onEvent(event)
	})
	if answered || ctx.Err() == nil {
		return response, err
	}
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelGrace)
	defer stop()
	if c.wire.send(grace, frame{kind: kindCancel, id: id}.marshal()) == nil {
		_, _, _ = c.await(grace, box, onEvent)
	}
	return nil, ctx.Err()
}

func (c *Client) await(ctx context.Context, box *inbox, onEvent func([]byte) error) (response []byte, answered bool, err error) {
	for {
		// Read before the frames are taken: an answer that came just before the end still counts.
		lost := c.Err()
		for _, f := range c.take(box) {
			switch f.kind {
			case kindResult:
				return f.payload, true, nil
			case kindError:
				return nil, true, fromWire(f.payload)
			default:
				if err := onEvent(f.payload); err != nil {
					c.wire.fail(err)
					return nil, false, c.Err()
				}
			}
		}
		if lost != nil {
			return nil, false, lost
		}
		select {
		case <-box.ready:
		case <-c.Done():
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
	}
}

func fromWire(payload []byte) error {
	remote, err := decode[RemoteError](payload, answerLimits())
	if err != nil {
		return err
	}
	return &remote
}
