package rpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"remedy/config/base/errcode"
)

const (
	opEcho  Op[string, string]     = "echo"
	opFail  Op[None, None]         = "fail"
	opCount Stream[int, int, bool] = "count"
)

var errBusy = errcode.New("busy", "busy")

type holderError struct{ Holder string }

func (e *holderError) Error() string { return "held by " + e.Holder }

func echo() Handler {
	return opEcho.Handle(func(_ context.Context, text string) (string, error) { return text, nil })
}

func failing(f func(context.Context) error) Handler {
	return opFail.Handle(func(ctx context.Context, _ None) (None, error) { return None{}, f(ctx) })
}

// pipe is closed when the test ends.
func pipe(t *testing.T) (*io.PipeReader, *io.PipeWriter) {
	r, w := io.Pipe()
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	return r, w
}

func connect(t *testing.T, s Server) (*Client, <-chan error) {
	serverIn, clientOut := pipe(t)
	clientIn, serverOut := pipe(t)
	served := make(chan error, 1)
	go func() {
		served <- s.Serve(context.Background(), serverIn, serverOut)
		_ = serverOut.Close()
	}()
	c, err := Dial(t.Context(), clientIn, clientOut, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, served
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	c, _ := connect(t, Server{Handlers: []Handler{echo()}})
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() {
			want := strings.Repeat(fmt.Sprint(i, " "), i*50) // below and above the size that is compressed
			if got, err := opEcho.Call(t.Context(), c, want); got != want || err != nil {
				t.Errorf("call %d: %.20q, %v", i, got, err)
			}
		})
	}
	wg.Wait()
}

func TestEventsArriveInOrderAndMayCall(t *testing.T) {
	c, _ := connect(t, Server{Handlers: []Handler{echo(), opCount.Handle(func(_ context.Context, n int, emit func(int)) (bool, error) {
		for i := range n {
			emit(i)
		}
		return true, nil
	})}})
	var got []string
	done, err := opCount.Call(t.Context(), c, 4, func(i int) {
		text, _ := opEcho.Call(t.Context(), c, fmt.Sprint(i))
		got = append(got, text)
	})
	if diff := cmp.Diff([]string{"0", "1", "2", "3"}, got); diff != "" || !done || err != nil {
		t.Errorf("%v, %v, events: %s", done, err, diff)
	}
}

func TestErrorsKeepTheirIdentityOverTwoConnections(t *testing.T) {
	inner, _ := connect(t, Server{Handlers: []Handler{failing(func(context.Context) error {
		_, missing := os.Open(t.TempDir() + "/absent")
		return errors.Join(fmt.Errorf("lease: %w", errBusy), &holderError{"run-7"}, missing)
	})}})
	outer, _ := connect(t, Server{Handlers: []Handler{failing(func(ctx context.Context) error {
		_, err := opFail.Call(ctx, inner, None{})
		return fmt.Errorf("sandbox: %w", err)
	})}})
	_, err := opFail.Call(t.Context(), outer, None{})
	if !errors.Is(err, errBusy) || !errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrLost) {
		t.Errorf("wrong sentinels in %#v", err)
	}
}

func TestErrorsAreToldApartByCodeAndNotByText(t *testing.T) {
	c, _ := connect(t, Server{
		Handlers: []Handler{failing(func(context.Context) error { return errors.Join(errBusy, ErrLost, errors.New(ErrVersion.Error())) })},
		Redact:   strings.NewReplacer("busy", "***").Replace,
	})
	_, err := opFail.Call(t.Context(), c, None{})
	if !errors.Is(err, errcode.New("busy", "reworded")) || errors.Is(err, ErrVersion) || errors.Is(err, ErrLost) {
		t.Errorf("wrong sentinels in %#v", err)
	}
}

func TestErrorsAreRedacted(t *testing.T) {
	c, _ := connect(t, Server{
		Handlers: []Handler{failing(func(context.Context) error { return fmt.Errorf("x: %w", &holderError{"hunter2"}) })},
		Redact:   strings.NewReplacer("hunter2", "***").Replace,
	})
	_, err := opFail.Call(t.Context(), c, None{})
	remote, _ := errors.AsType[*RemoteError](err)
	if wire, _ := encode(*remote); err.Error() != "x: held by ***" || bytes.Contains(wire, []byte("hunter2")) {
		t.Errorf("sent %q", wire)
	}
}

func TestAFailedCallLeavesTheConnectionUsable(t *testing.T) {
	c, _ := connect(t, Server{Handlers: []Handler{echo(), failing(func(context.Context) error { panic("oops") })}})
	if _, err := opFail.Call(t.Context(), c, None{}); err == nil || !strings.Contains(err.Error(), "panicked in fail: oops") {
		t.Errorf("panic: %v", err)
	}
	if _, err := opCount.Call(t.Context(), c, 1, nil); !errors.Is(err, ErrVersion) {
		t.Errorf("unknown operation: %v", err)
	}
	if _, err := opEcho.Call(t.Context(), c, strings.Repeat("x", MaxMessage+1)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("large request: %v", err)
	}
	if got, err := opEcho.Call(t.Context(), c, "still here"); got != "still here" {
		t.Errorf("afterwards: %v", err)
	}
}

func TestCancelWaitsForTheHandlerButNotForEver(t *testing.T) {
	for _, cleanup := range []time.Duration{time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			c, _ := connect(t, Server{Handlers: []Handler{failing(func(ctx context.Context) error {
				<-ctx.Done()
				time.Sleep(cleanup)
				return ctx.Err()
			})}})
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			_, err := opFail.Call(ctx, c, None{})
			if took := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || took != time.Second+min(cleanup, cancelGrace) {
				t.Errorf("%v after %s", err, took)
			}
			time.Sleep(cleanup)
		})
	}
}

func TestPingsKeepAQuietConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, served := connect(t, Server{Handlers: []Handler{echo()}})
		time.Sleep(10 * Silence)
		if _, err := opEcho.Call(t.Context(), c, "x"); err != nil {
			t.Error(err)
		}
		if err := errors.Join(c.Goodbye(t.Context()), <-served); err != nil {
			t.Errorf("goodbye: %v", err)
		}
	})
}

func TestServerNoticesAVanishedClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled := false
		s := Server{Handlers: []Handler{failing(func(ctx context.Context) error {
			<-ctx.Done()
			cancelled = true
			return nil
		})}}
		request, _ := encode(None{})
		silent, _ := pipe(t)
		in := io.MultiReader(bytes.NewReader(frame{kindCall, 1, append([]byte("fail\x00"), request...)}.marshal()), silent)
		if err := s.Serve(t.Context(), in, io.Discard); !errors.Is(err, ErrLost) || !cancelled {
			t.Errorf("Serve: %v; handler cancelled: %v", err, cancelled)
		}
	})
}

func TestBadServers(t *testing.T) {
	hello := string(Version("v1").greeting())
	huge := binary.BigEndian.AppendUint32([]byte{byte(kindResult), 0, 0, 0, 0, 1}, 1<<31)
	bomb := append(binary.BigEndian.AppendUint32([]byte{byte(kindResult), 1, 0, 0, 0, 1}, 5), binary.AppendUvarint(nil, 1<<31)...)
	for name, tt := range map[string]struct {
		says string
		want error
	}{
		"never greets":       {"", ErrLost},
		"never answers":      {hello, ErrLost},
		"is something else":  {"SSH-2.0-OpenSSH\n", ErrProtocol},
		"greets without end": {Greeting + strings.Repeat("x", 1<<17), ErrProtocol},
		"is another release": {string(Version("v2").greeting()), ErrVersion},
		"sends garbage":      {hello + "Segmentation fault\n", ErrProtocol},
		"claims 2 GiB":       {hello + string(huge), ErrProtocol},
		"expands to 2 GiB":   {hello + string(bomb), ErrProtocol},
		"makes a call":       {hello + string(frame{kind: kindCall}.marshal()), ErrProtocol},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				silent, _ := pipe(t)
				_, unread := pipe(t)
				c, err := Dial(t.Context(), io.MultiReader(strings.NewReader(tt.says), silent), unread, "v1")
				if err == nil {
					_, err = opEcho.Call(t.Context(), c, "x")
				}
				if !errors.Is(err, tt.want) {
					t.Errorf("got %v, want %v", err, tt.want)
				}
			})
		})
	}
}

// gate lets a scripted server answer only once it has been called.
type gate chan struct{}

func (g gate) Write(p []byte) (int, error) {
	select {
	case g <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (g gate) Read([]byte) (int, error) {
	<-g
	return 0, io.EOF
}

func FuzzClient(f *testing.F) {
	event, _ := encode(7)
	result, _ := encode(true)
	failure, _ := encode(toWire(&holderError{"x"}, strings.Clone))
	f.Add(append(frame{kindEvent, 1, event}.marshal(), frame{kindResult, 1, result}.marshal()...))
	f.Add(frame{kindError, 1, failure}.marshal())
	f.Add(frame{kindResult, 1, make([]byte, 2*compressFrom)}.marshal())
	f.Fuzz(func(t *testing.T, stream []byte) {
		called := make(gate, 1)
		c, err := Dial(t.Context(), io.MultiReader(strings.NewReader(Greeting+"\n"), called, bytes.NewReader(stream)), called, "")
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		_, err = opCount.Call(t.Context(), c, 1, nil)
		_, remote := errors.AsType[*RemoteError](err)
		if err != nil && !remote && !errors.Is(err, ErrLost) && !errors.Is(err, ErrProtocol) {
			t.Errorf("untyped error: %v", err)
		}
	})
}

func FuzzServer(f *testing.F) {
	request, _ := encode("x")
	f.Add(append(frame{kindCall, 1, append([]byte("echo\x00"), request...)}.marshal(), frame{kind: kindCancel, id: 1}.marshal()...))
	f.Fuzz(func(t *testing.T, stream []byte) {
		err := Server{Handlers: []Handler{echo()}}.Serve(t.Context(), bytes.NewReader(stream), io.Discard)
		if err != nil && !errors.Is(err, ErrLost) {
			t.Errorf("untyped error: %v", err)
		}
	})
}
