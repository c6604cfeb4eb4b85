package rpc

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

// recordedSession makes calls, and returns all that the server was sent.
func recordedSession(t *testing.T, calls func(*Client)) []byte {
	t.Helper()
	serverIn, clientOut := pipe(t)
	clientIn, serverOut := pipe(t)
	var input bytes.Buffer
	served := make(chan error, 1)
	go func() {
		served <- Server{Handlers: []Handler{echo()}}.Serve(t.Context(), io.TeeReader(serverIn, &input), serverOut)
	}()
	c, err := Dial(t.Context(), clientIn, clientOut, "")
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	calls(c)
	if err := errors.Join(c.Goodbye(t.Context()), <-served); err != nil {
		t.Fatal(err)
	}
	return input.Bytes()
}

func TestSealedCalls(t *testing.T) {
	long := strings.Repeat("a long secret ", 100_000)
	input := recordedSession(t, func(c *Client) {
		say := func(text string) {
			if got, err := opEcho.Call(t.Context(), c, text); got != text || err != nil {
				t.Fatalf("%.20q came back as %.20q: %v", text, got, err)
			}
		}
		say("in the open")
		if err := c.Seal(t.Context()); err != nil {
			t.Fatal(err)
		}
		say("a short secret")
		say(long)
	})
	if !bytes.Contains(input, []byte("in the open")) || bytes.Contains(input, []byte("secret")) {
		t.Errorf("the record should show only what was sent before Seal: %.300q", input)
	}
	if len(input) > len(long)/10 {
		t.Errorf("%d bytes of repeated text took %d", len(long), len(input))
	}

	err := Server{Handlers: []Handler{echo()}}.Serve(t.Context(), bytes.NewReader(input), io.Discard)
	if !errors.Is(err, ErrProtocol) {
		t.Errorf("another server should not open the record: %v", err)
	}
}
