package undo

import (
	"errors"
	"fmt"
	"os"

	"remedy/providers/agent/filecalls"
	"remedy/providers/agent/wire"
)

// watch calls run on a thread whose child processes have each change recorded before it happens.
func watch(r *recorder, run func() error) error {
	var refused error
	err := filecalls.Watcher{
		Scope: filecalls.Changes,
		Decide: func(call filecalls.Call) error {
			err := r.recordCall(call)
			if err != nil && refused == nil {
				refused = fmt.Errorf("%w: %w", wire.ErrRefused, err)
			}
			return err
		},
		HandOver: func(listener *os.File) error { return detach(jobRelay, listener) },
	}.Watch(run)
	return errors.Join(err, refused)
}

// relay answers for the daemons of a fix, on an inherited listener.
func relay() {
	const firstInherited = 3
	filecalls.Relay(firstInherited)
}

func (r *recorder) recordCall(call filecalls.Call) error {
	switch {
	case call.Unseen:
		return r.blind()
	case call.Path == "" || call.From != nil && call.From.Path == "":
		return nil // the call is bound to fail
	case call.From == nil:
		return r.record(call.Path, call.Kind)
	case call.Exchange:
		if err := r.recordMove(call.Path, call.From.Path); err != nil {
			return err
		}
	}
	return r.recordMove(call.From.Path, call.Path)
}
