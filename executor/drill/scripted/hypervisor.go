package scripted

import (
	"context"
	"errors"
	"time"

	"remedy/providers/snapshot"
)

type savedImage struct {
	handle snapshot.Handle
	image  image
}

// hypervisor is the snapshot.Backend of one machine.
type hypervisor struct {
	world *World
	host  string
}

func (h hypervisor) do(fault Fault, f func(*machine) error) error {
	h.world.mu.Lock()
	defer h.world.mu.Unlock()
	switch m := h.world.machine(h.host); {
	case h.world.dead:
		return errKilled
	case m.has(fault):
		return errors.New("the hypervisor reports an error")
	default:
		return f(m)
	}
}

func (h hypervisor) Create(_ context.Context, name snapshot.Name) (snapshot.Handle, error) {
	handle := snapshot.Handle{Name: name, Created: h.world.Now()}
	return handle, h.do(CreateFails, func(m *machine) error {
		m.snapshots[name] = savedImage{handle, m.clone()}
		return nil
	})
}

func (h hypervisor) Restore(_ context.Context, handle snapshot.Handle) error {
	return h.do(RestoreFails, func(m *machine) error {
		saved, ok := m.snapshots[handle.Name]
		if !ok {
			return snapshot.ErrNotFound
		}
		m.takeDown("restored", m.world.now)
		if !m.away() {
			m.blame("restored while it answered", m.world.now)
		}
		m.disconnect()
		m.image, m.upAt = saved.image.clone(), time.Time{}
		return nil
	})
}

func (h hypervisor) Delete(_ context.Context, handle snapshot.Handle) error {
	return h.do(DeleteFails, func(m *machine) error {
		delete(m.snapshots, handle.Name)
		return nil
	})
}

func (h hypervisor) List(context.Context) (handles []snapshot.Handle, err error) {
	err = h.do("", func(m *machine) error {
		for _, saved := range m.snapshots {
			handles = append(handles, saved.handle)
		}
		return nil
	})
	return handles, err
}
