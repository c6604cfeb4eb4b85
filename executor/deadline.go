package executor

import (
	"context"
	"errors"
	"strconv"
	"time"

	"remedy/config"
	"remedy/executor/window"
	"remedy/planner"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// enterWindow refuses while the host's change window is closed.
func (s *session) enterWindow() error {
	if s.opts.IgnoreWindow != "" {
		return nil
	}
	now := s.World.Now()
	if opening, open := window.Open(s.host.Windows, now); open {
		s.closes = opening.Closes
		return nil
	}
	next, ever := window.Next(s.host.Windows, now)
	switch {
	case !ever:
		return sid.OutsideWindow.Findingf("the host is outside its change window, and none will open again").
			WithWayOut("Add a window, or use --ignore-window REASON.")
	case s.opts.Wait:
		return sid.OutsideWindow.Findingf("the change window closed before the host's turn: %s", describeOpening(next))
	}
	return sid.OutsideWindow.Findingf("the host is outside its change window: %s", describeOpening(next)).
		WithWayOut("Use --wait, or --ignore-window REASON.")
}

// mayReboot says why a recovery must not take the host down now, for as long as need.
func (s *session) mayReboot(need time.Duration) error {
	switch {
	case s.opts.NoReboot:
		return errors.New("--no-reboot forbids that")
	case s.host.Local:
		return errors.New("remedy does not reboot the machine that it runs on")
	}
	if err := s.enterWindow(); err != nil {
		return errors.New(findingOf(err).Detail + " (--ignore-window REASON goes ahead)")
	}
	if !s.closes.IsZero() && s.World.Now().Add(need).After(s.closes) {
		return errors.New("that could outlast the window, which closes at " + s.closes.Format("15:04 MST"))
	}
	return nil
}

func describeOpening(next window.Opening) string {
	return "window " + strconv.Quote(next.Window) + " next opens " + next.Opens.Format("Mon 2006-01-02 15:04 MST")
}

// awaitWindow waits until some of the hosts may be changed, and parts them from those whose window is still to
// come. A host whose window will never open is due at once, to be refused.
func (e *Executor) awaitWindow(ctx context.Context, hosts []*config.Host, stop <-chan struct{}) (due, later []*config.Host, err error) {
	for {
		var first window.Opening
		var firstHost string
		now, later := e.World.Now(), []*config.Host(nil)
		for _, host := range hosts {
			_, open := window.Open(host.Windows, now)
			next, ever := window.Next(host.Windows, now)
			if open || !ever {
				due = append(due, host)
				continue
			}
			later = append(later, host)
			if firstHost == "" || next.Opens.Before(first.Opens) {
				first, firstHost = next, host.Name
			}
		}
		if len(due) > 0 || len(later) == 0 {
			return due, later, nil
		}
		e.progress(firstHost, state.Event{Kind: state.Waiting, Detail: describeOpening(first)})
		if err := e.World.Sleep(ctx, first.Opens.Sub(now), stop); err != nil {
			return nil, hosts, err
		}
		if closed(stop) {
			return nil, hosts, sid.RunInterrupted.Findingf("stopped while waiting for the window")
		}
	}
}

func hostsOf(targets []planner.Target) []*config.Host {
	hosts := make([]*config.Host, len(targets))
	for i, target := range targets {
		hosts[i] = target.Host
	}
	return hosts
}

// budget is the time that fixes may take, if reserve must be left before the window closes. Zero is no limit.
func (r *hostRun) budget(reserve time.Duration) time.Duration {
	const none = time.Nanosecond
	switch {
	case closed(r.opts.Stop):
		return none
	case r.closes.IsZero():
		return 0
	default:
		return max(r.closes.Sub(r.World.Now())-reserve, none)
	}
}

// notStarted is the reason why something that was due was not started.
func (r *hostRun) notStarted() sid.Finding {
	if closed(r.opts.Stop) {
		return sid.RunInterrupted.Findingf("left for next time: the run was stopped")
	}
	return sid.WindowClosing.Findingf("left for next time: it and its rollback could outlast the window, which closes at %s",
		r.closes.Format("15:04 MST"))
}
