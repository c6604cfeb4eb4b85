package rpc

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAServerThatOnlyAnswersPingsLosesTheConnection(t *testing.T) {
	for name, want := range map[string]time.Duration{"the client's limit": time.Hour, "the call's own": 3 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, _ := connect(t, Server{Handlers: []Handler{failing(func(ctx context.Context) error {
					<-ctx.Done()
					return nil
				})}})
				c.Patience = func(string) time.Duration { return time.Hour }
				ctx, start := t.Context(), time.Now()
				if want != time.Hour {
					ctx = WithPatience(ctx, want)
				}
				_, err := opFail.Call(ctx, c, None{})
				if !errors.Is(err, ErrLost) || !strings.Contains(err.Error(), `no answer to "fail"`) || time.Since(start) != want || c.Err() == nil {
					t.Errorf("after %s: %v", time.Since(start), err)
				}
			})
		})
	}
}

func TestEachEventRenewsThePatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := connect(t, Server{Handlers: []Handler{opCount.Handle(func(_ context.Context, n int, emit func(int)) (bool, error) {
			for i := range n {
				time.Sleep(50 * time.Minute)
				emit(i)
			}
			return true, nil
		})}})
		c.Patience = func(string) time.Duration { return time.Hour }
		if done, err := opCount.Call(t.Context(), c, 3, func(int) {}); !done {
			t.Error(err)
		}
	})
}
