package rpc

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"remedy/config/base/errcode"
)

var (
	// ErrLost means that the connection is over. A call that gets it may or may not have run. It has no code, since
	// it speaks of this connection alone, and not of one that the server has to its sandbox.
	ErrLost = errors.New("connection to the agent lost")
	// ErrProtocol means that the peer sent something that is not this protocol.
	ErrProtocol = errcode.New("protocol", "the peer does not speak remedy's protocol")
	// ErrVersion means that the two sides are different releases.
	ErrVersion = errcode.New("version", "the agent is another version of remedy")
	// ErrTooLarge means that a value is over MaxMessage, or an answer over MaxAnswer.
	ErrTooLarge = errcode.New("too-large", "message too large")
)

// standardCodes are for the standard library's sentinels.
func standardCodes() map[errcode.Code]error {
	return map[errcode.Code]error{
		"not-exist": fs.ErrNotExist, "exist": fs.ErrExist, "permission": fs.ErrPermission, "unsupported": errors.ErrUnsupported,
		"canceled": context.Canceled, "deadline": context.DeadlineExceeded,
	}
}

// RemoteError is what a handler returned. errors.Is finds the sentinels that it wrapped, if [errcode.New] made them.
type RemoteError struct {
	Message string
	Codes   []errcode.Code
}

func (e *RemoteError) Error() string { return e.Message }

// Is reports whether the handler's error wrapped target.
func (e *RemoteError) Is(target error) bool {
	if coded, ok := target.(*errcode.Error); ok {
		return slices.Contains(e.Codes, coded.Code)
	}
	standard := standardCodes()
	return slices.ContainsFunc(e.Codes, func(code errcode.Code) bool { return standard[code] == target })
}

func toWire(err error, redact func(string) string) RemoteError {
	wire := RemoteError{Message: redact(err.Error()), Codes: codesIn(err)}
	// An errno matches these through its Is method, not by wrapping them.
	for code, standard := range standardCodes() {
		if errors.Is(err, standard) {
			wire.Codes = append(wire.Codes, code)
		}
	}
	return wire
}

func codesIn(err error) (codes []errcode.Code) {
	switch err := err.(type) { //nolint:errorlint // this is the walk of the tree itself
	case *errcode.Error:
		return []errcode.Code{err.Code}
	case *RemoteError:
		return slices.Clone(err.Codes)
	case interface{ Unwrap() error }:
		return codesIn(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			codes = append(codes, codesIn(inner)...)
		}
	}
	return codes
}
