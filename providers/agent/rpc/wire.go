package rpc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

const (
	pingEvery = 5 * time.Second
	// Silence is how long either side bears with a peer that sends nothing at all, pings included.
	Silence = 60 * time.Second
)

// wire is one end of a connection. It writes from a goroutine of its own, so that a peer that has
// stopped reading blocks no caller past its context.
type wire struct {
	in    *bufio.Reader
	out   chan []byte
	heard atomic.Bool
	// life ends, with the reason as its cause, when the connection does.
	life context.Context
	end  context.CancelCauseFunc
}

func newWire(r io.Reader, w io.Writer) *wire {
	c := &wire{out: make(chan []byte)}
	c.in = bufio.NewReaderSize(&listener{r, &c.heard}, 64<<10)
	c.life, c.end = context.WithCancelCause(context.Background())
	go c.write(w)
	go c.watch()
	return c
}

func (c *wire) fail(cause error) { c.end(fmt.Errorf("%w: %w", ErrLost, cause)) }

func (c *wire) send(ctx context.Context, data []byte) error {
	select {
	case c.out <- data:
		return nil
	case <-c.life.Done():
		return context.Cause(c.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *wire) write(w io.Writer) {
	for {
		select {
		case data := <-c.out:
			if _, err := w.Write(data); err != nil {
				c.fail(err)
				return
			}
		case <-c.life.Done():
			return
		}
	}
}

// read hands each frame to handle until the connection ends.
func (c *wire) read(handle func(frame) error) {
	for c.life.Err() == nil {
		f, err := readFrame(c.in)
		if err == nil && f.kind != kindPing {
			err = handle(f)
		}
		if err != nil {
			c.fail(err)
		}
	}
}

// watch counts ticks rather than reading a clock, so that a process that was itself suspended does
// not blame its peer.
func (c *wire) watch() {
	ticker := time.NewTicker(pingEvery)
	defer ticker.Stop()
	for quiet := time.Duration(0); quiet < Silence; {
		select {
		case <-ticker.C:
		case <-c.life.Done():
			return
		}
		quiet += pingEvery
		if c.heard.Swap(false) {
			quiet = 0
		}
		select {
		case c.out <- frame{kind: kindPing}.marshal():
		default: // a write is under way, which tells the peer as much
		}
	}
	c.fail(fmt.Errorf("nothing heard for %s", Silence))
}

// listener notes any arriving byte, since one large frame may take longer than Silence.
type listener struct {
	io.Reader
	heard *atomic.Bool
}

func (l *listener) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if n > 0 {
		l.heard.Store(true)
	}
	return n, err
}
