package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"syscall"
	"time"
)

const (
	clientVersion = "SSH-2.0-remedy"
	// A spare connection is tried every hedgeEvery, and gets hedgeLife to be accepted.
	hedgeEvery = 500 * time.Millisecond
	hedgeLife  = 2 * time.Second
	// silentEvery is the pace once one was accepted and is silent. That is a forwarder, which hands the
	// host all such connections when it returns, even abandoned ones, and sshd's MaxStartups is 10.
	silentEvery = 10 * time.Second
)

// dialFunc opens one TCP connection.
type dialFunc func(context.Context) (net.Conn, error)

// dialHedged returns the first connection on which a server speaks. While the first one hangs it
// opens others, since TCP's back-off would hide for many seconds that the host is back. Only the
// first connection's failure is final.
func dialHedged(ctx context.Context, dial dialFunc) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, 1)
	hedge := time.NewTicker(hedgeEvery)
	defer hedge.Stop()
	try := func(limit context.Context) error {
		conn, err := dial(limit)
		if err != nil {
			return err
		}
		hedge.Reset(silentEvery)
		conn, err = greet(ctx, conn)
		if err != nil {
			return err
		}
		select {
		case won <- conn:
		case <-ctx.Done():
			_ = conn.Close()
		}
		return ctx.Err()
	}
	go func() {
		if err := try(ctx); err != nil {
			failed <- err
		}
	}()
	for {
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			return nil, err
		case <-hedge.C:
			go func() {
				limit, cancel := context.WithTimeout(ctx, hedgeLife)
				defer cancel()
				_ = try(limit)
			}()
		}
	}
}

// greet waits for the server's first bytes. It sends our version at once, which saves a round trip,
// and some port multiplexers wait for it.
func greet(ctx context.Context, conn net.Conn) (_ net.Conn, err error) {
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	first := make([]byte, 1)
	_, err = io.WriteString(conn, clientVersion+"\r\n")
	if err == nil {
		_, err = io.ReadFull(conn, first)
	}
	if !keep() {
		return nil, ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, errors.New("the connection closed before the login")
	}
	return &greeted{conn, io.MultiReader(bytes.NewReader(first), conn), len(clientVersion + "\r\n")}, nil
}

// greeted makes a connection that greet has used look new.
type greeted struct {
	net.Conn
	in io.Reader
	// sent is how much of what will be written has gone out already.
	sent int
}

func (g *greeted) Read(p []byte) (int, error) { return g.in.Read(p) }

func (g *greeted) Write(p []byte) (int, error) {
	skip := min(g.sent, len(p))
	g.sent -= skip
	n, err := g.Conn.Write(p[skip:])
	return skip + n, err
}

// ourFault reports whether a failed connection says nothing about the host.
func ourFault(err error) bool {
	_, lookup := errors.AsType[*net.DNSError](err)
	return lookup || errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.ENETDOWN) || errors.Is(err, syscall.EADDRNOTAVAIL)
}

// noRoute adds ErrNoRoute to an error, and leaves its text alone.
type noRoute struct{ error }

func (e noRoute) Unwrap() []error { return []error{e.error, ErrNoRoute} }
