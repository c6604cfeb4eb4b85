package rpc

import (
	"context"
	"fmt"
	"time"
)

type patienceKey struct{}

// WithPatience gives the calls made with ctx their own limit, in place of Client.Patience.
func WithPatience(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, limit)
}

// watchCall ends the connection if a call goes without an event or an answer for too long. Pings show only that the
// server's process lives, and a stuck one must not hold back the host's watchdog.
func (c *Client) watchCall(ctx context.Context, name string) (heard, stop func()) {
	limit, given := ctx.Value(patienceKey{}).(time.Duration)
	if !given && c.Patience != nil {
		limit = c.Patience(name)
	}
	if limit <= 0 {
		return func() {}, func() {}
	}
	timer := time.AfterFunc(limit, func() { c.wire.fail(fmt.Errorf("it is stuck: no answer to %q within %s", name, limit)) })
	return func() { timer.Reset(limit) }, func() { timer.Stop() }
}
