// Package errcode makes errors that keep their identity when they pass from an agent to its controller.
package errcode

// Code names an error on the wire. It stays the same when the error is reworded, and no two errors share one.
type Code string

// Error is a sentinel with a code.
type Error struct {
	Code Code
	text string
}

// New is errors.New for a sentinel that the other end of a connection tells apart with errors.Is.
func New(code Code, text string) error { return &Error{code, text} }

func (e *Error) Error() string { return e.text }
