package state

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxDocument is the size in bytes past which a state or plan file is refused.
const MaxDocument = 1 << 30

// Kind tells a state file from a plan file.
type Kind string

// The kinds of document.
const (
	StateKind Kind = "state"
	PlanKind  Kind = "plan"
)

// Header opens every document.
type Header struct {
	FormatVersion int  `json:"format_version"`
	Kind          Kind `json:"kind,omitempty"`
}

// ErrOtherKind is returned for a plan given as a state, or the reverse.
var ErrOtherKind = errors.New("wrong kind of file")

// Expect checks that a document is of the kind, and of a version up to newest.
func (h Header) Expect(kind Kind, newest int) error {
	switch {
	case h.Kind != "" && h.Kind != kind:
		return fmt.Errorf("%w: this is a %.20s, not a %s", ErrOtherKind, h.Kind, kind)
	case h.FormatVersion < 1:
		return fmt.Errorf("not a remedy %s: it has no format_version", kind)
	case h.FormatVersion > newest:
		return fmt.Errorf("the %s has format version %d, and this remedy reads up to %d: upgrade remedy", kind, h.FormatVersion, newest)
	}
	return nil
}

// Decode reads one JSON document. Like Encode it streams, so a fleet's file is never in memory beside its contents.
// A byte order mark, as PowerShell's redirection writes, selects its encoding.
func Decode[T any](r io.Reader, into *T) error {
	limited := &io.LimitedReader{R: r, N: MaxDocument + 1}
	err := json.UnmarshalRead(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), into)
	switch {
	case limited.N == 0:
		return fmt.Errorf("the file is larger than %d MiB", MaxDocument>>20)
	case err != nil:
		return fmt.Errorf("the file is damaged, or was not written by remedy: %w", err)
	}
	return nil
}

// StartsDocument reports whether a file that begins with head is JSON as Decode takes it.
func StartsDocument(head []byte) bool {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head) // The head may end inside a character.
	return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
}

// Encode writes one JSON document on one line.
func Encode[T any](w io.Writer, document *T) error {
	if err := json.MarshalWrite(w, document, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false)); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}
