package rpc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// tree has every kind of value that can be sent, and its empty elements are large.
type tree struct {
	Children []tree
	Index    map[string]tree
	Pointers []*tree
	Data     []byte
	Name     string
	Flag     *bool
	When     time.Time
	Address  netip.AddrPort
	Signed   time.Duration
	Pair     [2]uint16
	Share    float64
}

const opTree Stream[None, tree, tree] = "tree"

func TestValuesSurviveTheWire(t *testing.T) {
	want := tree{
		Children: []tree{{Name: "not UTF-8: \xff"}, {}}, Index: map[string]tree{"": {Signed: -1 << 63}}, Pointers: []*tree{{Share: -0.25}},
		Data: []byte{0, 1}, Flag: new(false), When: time.Unix(1e9, 7), Address: netip.MustParseAddrPort("[::1]:22"), Signed: 5, Pair: [2]uint16{1, 65535},
	}
	data, err := encode(want)
	if err != nil {
		t.Fatal(err)
	}
	got, err := decode[tree](data, answerLimits())
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.AddrPort{})); diff != "" || err != nil {
		t.Error(err, diff)
	}
	for cut := range data {
		if _, err := decode[tree](data[:cut], answerLimits()); !errors.Is(err, ErrProtocol) {
			t.Errorf("the first %d bytes: %v", cut, err)
		}
	}
	if _, err := decode[struct{ Children []tree }](data, answerLimits()); !errors.Is(err, ErrVersion) {
		t.Errorf("as another type: %v", err)
	}
	if _, err := encode(struct{ Cause error }{}); err == nil {
		t.Error("an interface was encoded")
	}
}

// standIn greets, waits for a call, and then answers. It repeats an event until the client hangs up.
func standIn(t *testing.T, answer []byte) *Client {
	serverIn, clientOut := pipe(t)
	clientIn, serverOut := pipe(t)
	go func() {
		_, _ = io.WriteString(serverOut, Greeting+"\n")
		_, err := readFrame(bufio.NewReader(serverIn))
		for err == nil {
			_, err = serverOut.Write(answer)
			if kind(answer[0]) != kindEvent {
				return
			}
		}
	}()
	c, err := Dial(t.Context(), clientIn, clientOut, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestAHostCannotExhaustMemory(t *testing.T) {
	start := binary.BigEndian.AppendUint64(nil, shapeOf(reflect.TypeFor[tree]()).fingerprint)
	empty, _ := encode(tree{})
	megabyte, _ := encode(tree{Data: make([]byte, 1<<20)})
	many := func(before []byte, each []byte) []byte {
		n := (MaxMessage - 100) / len(each)
		return slices.Concat(start, before, binary.AppendUvarint(nil, uint64(n)), bytes.Repeat(each, n))
	}
	for name, build := range map[string]func() frame{
		"claims a long list":      func() frame { return frame{kindResult, 1, binary.AppendUvarint(start, 1<<40)} },
		"claims a large map":      func() frame { return frame{kindResult, 1, binary.AppendUvarint(append(start, 0), 1<<30)} },
		"many empty elements":     func() frame { return frame{kindResult, 1, many(nil, empty[8:])} },
		"many pointers":           func() frame { return frame{kindResult, 1, many([]byte{0, 0}, append([]byte{1}, empty[8:]...))} },
		"nests without end":       func() frame { return frame{kindResult, 1, append(start, bytes.Repeat([]byte{1}, 1<<20)...)} },
		"endless empty events":    func() frame { return frame{kindEvent, 1, empty} },
		"endless squeezed events": func() frame { return frame{kindEvent, 1, megabyte} },
	} {
		t.Run(name, func(t *testing.T) {
			c := standIn(t, build().marshal())
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			var kept []tree
			_, err := opTree.Call(t.Context(), c, None{}, func(event tree) { kept = append(kept, event) })
			c.Close()
			runtime.ReadMemStats(&after)
			// This counts garbage too.
			if took := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) || took > 4*MaxAnswer {
				t.Errorf("%v, after %d events and %d MiB", err, len(kept), took>>20)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := encode(tree{Children: []tree{{Name: "a"}}, Index: map[string]tree{"b": {}}, Pointers: []*tree{{}}})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := decode[tree](data, &limits{memory: 1 << 20, depth: 50}); err != nil && !errors.Is(err, ErrProtocol) {
			t.Errorf("untyped error: %v", err)
		}
	})
}
