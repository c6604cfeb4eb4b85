package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remedy/providers/lab"
)

// BenchmarkSlowLink hardens a host and takes that back, over a link with no delay and one with 100 ms for a round trip.
func BenchmarkSlowLink(b *testing.B) {
	profile := fmt.Sprintf("datastream \"d\" { path = %q }\nprofile \"cis_level2_server\" {}\n", lab.Content(b, "debian13"))
	for _, roundTrip := range []time.Duration{0, 100 * time.Millisecond} {
		b.Run(fmt.Sprint(roundTrip.Milliseconds(), "_ms"), func(b *testing.B) {
			for b.Loop() {
				link := newSlowLink(b, lab.Container(b, lab.Options{}).Endpoint, roundTrip/2)
				c := newController(b, profile, link.near.HCL(lab.Deploy), `healthcheck "site" { command = "curl -fsS localhost" }`)
				for _, step := range []struct {
					name, line string
					status     int
				}{
					{"upload", "scan", 0},
					{"scan", "scan", 0},
					{"plan", "plan --no-reboot --out plan.json", 0},
					{"apply", "apply plan.json", 3}, // no container can meet every rule
					{"rollback", "rollback --auto-approve", 0},
				} {
					link.turns.Store(0)
					start := time.Now()
					c.run(b, step.status, strings.Fields(step.line)...)
					b.ReportMetric(time.Since(start).Seconds(), step.name+"-s")
					if roundTrip > 0 {
						b.ReportMetric(float64(link.turns.Load()), step.name+"-round-trips")
					}
				}
			}
		})
	}
}

// A slowLink relays connections from loopback to a host, and holds all data back for a while in each direction.
type slowLink struct {
	near  lab.Endpoint
	delay time.Duration
	// turns counts the round trips that follow one another: the controller's writes that come at least a whole
	// round trip after the last that was counted. Those made while the host works count too, so it is an upper bound.
	turns atomic.Int64
}

func newSlowLink(b *testing.B, far lab.Endpoint, delay time.Duration) *slowLink {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(b, err)
	b.Cleanup(func() { listener.Close() })
	link := &slowLink{near: far, delay: delay}
	link.near.Address, link.near.Port = "127.0.0.1", listener.Addr().(*net.TCPAddr).Port
	link.near.KnownHosts = filepath.Join(b.TempDir(), "known_hosts")
	keys, err := os.ReadFile(far.KnownHosts)
	must(b, err)
	must(b, os.WriteFile(link.near.KnownHosts, []byte(strings.ReplaceAll(string(keys), far.Address, fmt.Sprint("[127.0.0.1]:", link.near.Port))), 0o600))
	go func() {
		for {
			controller, err := listener.Accept()
			if err != nil {
				return
			}
			go link.relay(controller, net.JoinHostPort(far.Address, strconv.Itoa(far.Port)))
		}
	}()
	return link
}

func (l *slowLink) relay(controller net.Conn, address string) {
	defer controller.Close()
	l.turns.Add(1)
	time.Sleep(2 * l.delay) // TCP's handshake
	host, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var counted time.Time
	var both sync.WaitGroup
	both.Go(func() { l.forward(controller, host, func() {}) })
	both.Go(func() {
		l.forward(host, controller, func() {
			if time.Since(counted) >= 2*l.delay {
				counted = time.Now()
				l.turns.Add(1)
			}
		})
	})
	both.Wait()
}

// forward copies until either side ends, and calls onRead for each piece as it enters the link.
func (l *slowLink) forward(to, from net.Conn, onRead func()) {
	type piece struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan piece, 4096)
	go func() {
		defer close(inFlight)
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			onRead()
			inFlight <- piece{data[:n], time.Now().Add(l.delay)}
		}
	}()
	defer to.Close()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction notices a closed connection, and ends this one
	}
}
