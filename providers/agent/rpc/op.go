// Package rpc carries typed calls over any pair of pipes.
//
// Declare an operation as a constant of type [Op] or [Stream], give its handler to a [Server], and
// call it through the [Client] that [Dial] returns. Calls run concurrently and can be cancelled.
// Values lose their unexported fields, may hold no interface, and an empty slice or map arrives as nil.
// Errors keep their codes: see [RemoteError]. Whatever a server sends, a call takes bounded memory: see [MaxAnswer].
package rpc

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"remedy/config/base/debuglog"
)

// None is the request or response of an operation that has none.
type None struct{}

// Op names an operation with one request and one response.
type Op[Req, Resp any] string

// Stream names an operation that also sends events while it runs.
type Stream[Req, Event, Resp any] string

// Handler is the serving side of one operation.
type Handler struct {
	name string
	run  func(ctx context.Context, request []byte, emit func([]byte)) ([]byte, error)
}

// Handle binds the operation to its implementation. A response that comes with an error is dropped.
func (op Op[Req, Resp]) Handle(f func(context.Context, Req) (Resp, error)) Handler {
	return Stream[Req, None, Resp](op).Handle(func(ctx context.Context, req Req, _ func(None)) (Resp, error) {
		return f(ctx, req)
	})
}

// Call runs the operation on the server.
func (op Op[Req, Resp]) Call(ctx context.Context, c *Client, req Req) (Resp, error) {
	return Stream[Req, None, Resp](op).Call(ctx, c, req, nil)
}

// Handle binds the operation to its implementation. Any goroutine may call emit until f returns.
func (op Stream[Req, Event, Resp]) Handle(f func(ctx context.Context, req Req, emit func(Event)) (Resp, error)) Handler {
	return Handler{string(op), func(ctx context.Context, request []byte, emit func([]byte)) ([]byte, error) {
		req, err := decode[Req](request, requestLimits())
		if err != nil {
			return nil, err
		}
		events, fail := context.WithCancelCause(context.Background())
		defer fail(nil)
		resp, err := f(ctx, req, func(event Event) {
			if data, err := encode(event); err != nil {
				fail(err)
			} else {
				emit(data)
			}
		})
		if err != nil {
			return nil, err
		}
		if err := context.Cause(events); err != nil {
			return nil, err
		}
		return encode(resp)
	}}
}

// Call runs the operation on the server. Events reach onEvent, which may be nil, in order and on
// the caller's goroutine, before Call returns. When ctx ends, Call waits a few seconds for the
// handler to stop, so that the caller does not race with it.
func (op Stream[Req, Event, Resp]) Call(ctx context.Context, c *Client, req Req, onEvent func(Event)) (Resp, error) {
	var none Resp
	request, err := encode(req)
	if err != nil {
		return none, fmt.Errorf("%s: %w", string(op), err)
	}
	allowed := answerLimits()
	start := time.Now()
	slog.DebugContext(c.logs, "call", "op", string(op), "bytes", len(request))
	response, err := c.call(ctx, string(op), request, func(data []byte) error {
		event, err := decode[Event](data, allowed)
		if err == nil && onEvent != nil {
			onEvent(event)
		}
		return err
	})
	slog.DebugContext(c.logs, "call ended", "op", string(op), "bytes", len(response), debuglog.Took(start), "error", err)
	if err != nil {
		return none, err
	}
	return decode[Resp](response, allowed)
}
