package rollout_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"remedy/config"
	"remedy/executor/rollout"
)

// fleet makes a host of each word, such as "a" or "a:web:eu".
func fleet(words string) []*config.Host {
	var hosts []*config.Host
	for word := range strings.FieldsSeq(words) {
		parts := strings.Split(word, ":")
		h := &config.Host{Name: parts[0]}
		for _, tag := range parts[1:] {
			h.Tags = append(h.Tags, config.Tag(tag))
		}
		hosts = append(hosts, h)
	}
	return hosts
}

func names(hosts []*config.Host) string {
	var all string
	for _, h := range hosts {
		all += h.Name
	}
	return all
}

// Each host is a letter and takes a minute, or ten if it is slow. "a0 b1" says that b started in minute 1.
func TestRun(t *testing.T) {
	for name, tc := range map[string]struct {
		rollout                    config.Rollout
		hosts, slow, failing, dead string
		starts, notStarted         string
	}{
		"canary, then the rest":    {rollout: config.Rollout{Canary: 1, Parallel: 2}, hosts: "a b c d", starts: "a0 b1 c1 d2"},
		"two canaries":             {rollout: config.Rollout{Canary: 2, Parallel: 9}, hosts: "a b c d", slow: "b", starts: "a0 b0 c10 d10"},
		"slow host blocks nobody":  {rollout: config.Rollout{Parallel: 2}, hosts: "a b c d", slow: "a", starts: "a0 b0 c1 d2"},
		"waves wait":               {rollout: config.Rollout{Parallel: 9, Order: []config.Tag{"y", "x"}}, hosts: "a b:x c:x:y d:y", slow: "d", starts: "a11 b10 c0 d0"},
		"canary by tag":            {rollout: config.Rollout{Parallel: 9, CanaryTag: "x"}, hosts: "a b c:x d:x", starts: "a1 b1 c0 d0"},
		"failed canary":            {rollout: config.Rollout{Canary: 1, Parallel: 9}, hosts: "a b c", failing: "a", starts: "a0", notStarted: "bc"},
		"tolerated canary failure": {rollout: config.Rollout{Canary: 1, Parallel: 9, MaxFailures: 1}, hosts: "a b c d", failing: "a", starts: "a0 b1 c2 d2"},
		"dead canary":              {rollout: config.Rollout{Canary: 1, Parallel: 9}, hosts: "a b c d", dead: "a", starts: "a0 b1 c2 d2"},
		"dead tagged canary":       {rollout: config.Rollout{CanaryTag: "x", Parallel: 9}, hosts: "a b c d:x", dead: "d", starts: "a1 b2 c2 d0"},
		"one failure too many":     {rollout: config.Rollout{Parallel: 1, MaxFailures: 1}, hosts: "a b c d", failing: "ac", starts: "a0 b1 c2", notStarted: "d"},
		"running hosts finish":     {rollout: config.Rollout{Parallel: 2}, hosts: "a b c", slow: "a", failing: "b", starts: "a0 b0", notStarted: "c"},
		"last host fails":          {rollout: config.Rollout{Parallel: 1}, hosts: "a b", failing: "b", starts: "a0 b1"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var mu sync.Mutex
				var starts []string
				begin := time.Now()
				left, err := rollout.Run(t.Context(), tc.rollout, fleet(tc.hosts), func(_ context.Context, h *config.Host) rollout.Outcome {
					minute := time.Since(begin) / time.Minute
					time.Sleep(time.Minute)
					if strings.Contains(tc.slow, h.Name) {
						time.Sleep(9 * time.Minute)
					}
					mu.Lock()
					defer mu.Unlock()
					switch starts = append(starts, fmt.Sprintf("%s%d", h.Name, minute)); {
					case strings.Contains(tc.failing, h.Name):
						return rollout.Failed
					case strings.Contains(tc.dead, h.Name):
						return rollout.Untried
					}
					return rollout.Done
				})
				slices.Sort(starts)
				if got := strings.Join(starts, " "); got != tc.starts || names(left) != tc.notStarted {
					t.Errorf("started %q and left %q, want %q and %q", got, names(left), tc.starts, tc.notStarted)
				}
				if errors.Is(err, rollout.ErrTooManyFailures) != (tc.notStarted != "") {
					t.Errorf("error: %v", err)
				}
			})
		})
	}
}

func TestRunStartsNothingAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	left, err := rollout.Run(ctx, config.Rollout{Parallel: 1}, fleet("a b c"), func(context.Context, *config.Host) rollout.Outcome {
		cancel()
		return rollout.Done
	})
	if names(left) != "bc" || !errors.Is(err, context.Canceled) {
		t.Errorf("left %q, %v", names(left), err)
	}
}

func TestGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := rollout.NewGate(config.Rollout{MaxReboots: map[config.Tag]int{"db": 1, "eu": 2}})
		hosts := fleet("a:db b:db:eu c:eu d:eu e:web f:db")
		enter := func(i int) (func(bool), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return gate.Enter(ctx, hosts[i])
		}
		mustEnter := func(i int) func(bool) {
			leave, err := enter(i)
			if err != nil {
				t.Fatalf("%s: %v", hosts[i].Name, err)
			}
			return leave
		}
		leaveA := mustEnter(0)
		if _, err := enter(1); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a second db host: %v", err)
		}
		leaveC := mustEnter(2) // b's wait has taken no place under eu
		mustEnter(3)
		mustEnter(4)

		begin := time.Now()
		time.AfterFunc(time.Second, func() { leaveA(true) })
		time.AfterFunc(2*time.Second, func() { leaveC(true) })
		leaveB := mustEnter(1)
		if waited := time.Since(begin); waited != 2*time.Second {
			t.Errorf("b entered after %s, and must wait for room under both its tags", waited)
		}
		time.AfterFunc(time.Second, func() { leaveB(false) })
		if _, err := enter(5); !errors.Is(err, rollout.ErrHostsLost) {
			t.Errorf("with the other db host lost: %v", err)
		}
	})
}

func TestShard(t *testing.T) {
	limits := config.Rollout{MaxReboots: map[config.Tag]int{"db": 1, "eu": 1}}
	for name, tc := range map[string]struct{ hosts, flags, want string }{
		"from one":            {"a b c d e", "1/3 2/3 3/3", "ad be c"},
		"from zero":           {"a b c d e", "0/3 1/3 2/3", "c ad be"},
		"more than hosts":     {"a b", "1/4 2/4 3/4 4/4", "a b  "},
		"limited tags linked": {"a:db b:eu c:web d:db:eu e:web", "1/2 2/2", "abd ce"},
	} {
		t.Run(name, func(t *testing.T) {
			var parts []string
			for flag := range strings.FieldsSeq(tc.flags) {
				var shard rollout.Shard
				if err := shard.Set(flag); err != nil {
					t.Fatal(err)
				}
				parts = append(parts, names(shard.Select(limits, fleet(tc.hosts))))
			}
			if got := strings.Join(parts, " "); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
	for _, bad := range []string{"", "1", "4/3", "-1/3", "0/0", "a/b", "1/2/3"} {
		if new(rollout.Shard).Set(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
