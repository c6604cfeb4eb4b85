// Package snapshottest is the contract that every snapshot provider must meet.
package snapshottest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"remedy/providers/journal"
	"remedy/providers/snapshot"
)

// Subject is one machine, and a way to see its state.
type Subject struct {
	// Provider is called for each operation, as if a new controller made it.
	Provider func() snapshot.Provider
	Run      journal.RunID
	// Write and Read reach one byte of the machine that a snapshot covers. They are nil for a simulator, which has none.
	Write func(t *testing.T, value byte)
	Read  func(t *testing.T) byte
	// CannotRestore leaves the restores out, for a simulator that lacks the operation.
	CannotRestore bool
}

// Run checks the contract of [snapshot.Provider]. The machine must have none of
// remedy's snapshots, and is left with none.
func Run(t *testing.T, s Subject) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, Subject, snapshot.Name)
	}{
		{"restore can be repeated", restoreTwice},
		{"a second create keeps the first snapshot", createTwice},
		{"delete keeps the present and can be repeated", deleteTwice},
		{"a name is enough", restoreByName},
		{"a handle survives JSON", restoreFromJSON},
		{"snapshots are independent", twoSnapshots},
		{"a missing snapshot is not restored", restoreMissing},
		{"other names are refused", refuseForeignNames},
		{"a cancelled create takes nothing", createCancelled},
	} {
		t.Run(test.name, func(t *testing.T) {
			s.write(t, before)
			test.run(t, s, snapshot.NewName(s.Run, test.name))
			s.wantListed(t)
		})
	}
}

const before, after, later byte = 1, 2, 3

func restoreTwice(t *testing.T, s Subject, name snapshot.Name) {
	handle := s.create(t, name)
	for _, value := range []byte{after, later} {
		s.write(t, value)
		s.restore(t, handle, before)
	}
	s.wantListed(t, name)
	s.delete(t, handle)
}

func createTwice(t *testing.T, s Subject, name snapshot.Name) {
	first := s.create(t, name)
	s.write(t, after)
	second := s.create(t, name)
	if first.ID != second.ID || !first.Created.Equal(second.Created) {
		t.Errorf("the second handle is %+v, want %+v", second, first)
	}
	s.wantListed(t, name)
	s.restore(t, second, before)
	s.delete(t, second)
}

func deleteTwice(t *testing.T, s Subject, name snapshot.Name) {
	handle := s.create(t, name)
	s.write(t, after)
	s.delete(t, handle)
	s.delete(t, handle)
	s.want(t, after)
}

func restoreByName(t *testing.T, s Subject, name snapshot.Name) {
	s.create(t, name)
	s.write(t, after)
	s.restore(t, snapshot.Handle{Name: name}, before)
	s.delete(t, snapshot.Handle{Name: name})
}

func restoreFromJSON(t *testing.T, s Subject, name snapshot.Name) {
	var handle snapshot.Handle
	saved, err := json.Marshal(s.create(t, name))
	if err := errors.Join(err, json.Unmarshal(saved, &handle)); err != nil {
		t.Fatal(err)
	}
	s.write(t, after)
	s.restore(t, handle, before)
	s.delete(t, handle)
}

func twoSnapshots(t *testing.T, s Subject, _ snapshot.Name) {
	older := s.create(t, snapshot.NewName(s.Run, "z-older"))
	s.write(t, after)
	newer := s.create(t, snapshot.NewName(s.Run, "a-newer"))
	s.write(t, later)
	s.wantListed(t, newer.Name, older.Name)
	s.restore(t, newer, after)
	s.delete(t, newer)
	s.restore(t, older, before)
	s.delete(t, older)
}

func restoreMissing(t *testing.T, s Subject, name snapshot.Name) {
	handle := s.create(t, name)
	s.delete(t, handle)
	s.write(t, after)
	if err := s.Provider().Restore(t.Context(), handle); !errors.Is(err, snapshot.ErrNotFound) {
		t.Errorf("Restore: %v, want ErrNotFound", err)
	}
	s.want(t, after)
}

func refuseForeignNames(t *testing.T, s Subject, name snapshot.Name) {
	for _, foreign := range []snapshot.Name{"", "nightly", name + " x", name + "\n", name + "</name>"} {
		if _, err := s.Provider().Create(t.Context(), foreign); err == nil {
			t.Errorf("Create(%q) succeeded", foreign)
		}
		if s.Provider().Restore(t.Context(), snapshot.Handle{Name: foreign}) == nil {
			t.Errorf("Restore(%q) succeeded", foreign)
		}
		if s.Provider().Delete(t.Context(), snapshot.Handle{Name: foreign}) == nil {
			t.Errorf("Delete(%q) succeeded", foreign)
		}
	}
}

func createCancelled(t *testing.T, s Subject, name snapshot.Name) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Provider().Create(ctx, name); !errors.Is(err, context.Canceled) {
		t.Errorf("Create: %v, want it cancelled", err)
	}
}

func (s Subject) create(t *testing.T, name snapshot.Name) snapshot.Handle {
	t.Helper()
	handle, err := s.Provider().Create(t.Context(), name)
	if err != nil || handle.Name != name {
		t.Fatalf("Create(%s) = %+v, %v", name, handle, err)
	}
	return handle
}

func (s Subject) write(t *testing.T, value byte) {
	t.Helper()
	if s.Write != nil {
		s.Write(t, value)
	}
}

func (s Subject) restore(t *testing.T, handle snapshot.Handle, want byte) {
	t.Helper()
	if s.CannotRestore {
		return
	}
	if err := s.Provider().Restore(t.Context(), handle); err != nil {
		t.Fatal(err)
	}
	s.want(t, want)
}

func (s Subject) delete(t *testing.T, handle snapshot.Handle) {
	t.Helper()
	if err := s.Provider().Delete(t.Context(), handle); err != nil {
		t.Fatal(err)
	}
}

func (s Subject) want(t *testing.T, want byte) {
	t.Helper()
	if s.Read == nil {
		return
	}
	if got := s.Read(t); got != want {
		t.Errorf("the machine holds %d, want %d", got, want)
	}
}

func (s Subject) wantListed(t *testing.T, want ...snapshot.Name) {
	t.Helper()
	handles, err := s.Provider().List(t.Context())
	if err != nil || !slices.EqualFunc(handles, want, func(h snapshot.Handle, name snapshot.Name) bool { return h.Name == name }) {
		t.Errorf("List() = %+v, %v; want %v", handles, err, want)
	}
}
