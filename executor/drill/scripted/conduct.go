package scripted

import (
	"errors"
	"fmt"
	"time"

	"remedy/executor/window"
)

// Misconduct returns all that has been done to the hosts which no story may ever do: the restore of a machine that
// answers, and a reboot or restore outside the host's windows.
func (w *World) Misconduct() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.misconduct...)
}

// IgnoreWindows is for a story whose operator gives --ignore-window.
func (w *World) IgnoreWindows() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.anyTime = true
}

// takeDown notes a reboot or restore at a time outside the host's windows.
func (m *machine) takeDown(how string, at time.Time) {
	if _, open := window.Open(m.windows, at); !open && !m.world.anyTime {
		m.blame(how+" outside its window", at)
	}
}

func (m *machine) blame(what string, at time.Time) {
	m.world.misconduct = append(m.world.misconduct, fmt.Errorf("%s was %s, at %s", m.name, what, at.Format("Mon 15:04:05")))
}
