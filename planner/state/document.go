package state

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxDocument is the size in bytes past which a state or plan file is refused.
const MaxDocument int64 = 4 << 30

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

// Check says what is wrong with a document that should be of the kind. undecoded is the error of Decode, which
// is no news for a file of another kind or of a later version.
func (h Header) Check(undecoded error, kind Kind) error {
	const newest = CompactVersion
	switch {
	case h.Kind != "" && h.Kind != kind:
		return fmt.Errorf("%w: this is a %.20s, not a %s", ErrOtherKind, h.Kind, kind)
	case h.FormatVersion < 1 && undecoded == nil:
		return fmt.Errorf("not a remedy %s: it has no format_version", kind)
	case h.FormatVersion > newest:
		return fmt.Errorf("the %s has format version %d, and this remedy reads up to %d: upgrade remedy", kind, h.FormatVersion, newest)
	}
	return undecoded
}

// Decode reads one JSON document. Like Encode it streams, so a fleet's file is never in memory beside its contents.
// A byte order mark, as PowerShell's redirection writes, selects its encoding.
func Decode[T any](r io.Reader, into *T, options ...json.Options) error {
	limited := &io.LimitedReader{R: r, N: MaxDocument + 1}
	err := json.UnmarshalRead(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), into, options...)
	switch {
	case limited.N == 0:
		return fmt.Errorf("the file is larger than %d GiB", MaxDocument>>30)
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

var encoding = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// Marshal encodes a part of a document. Their types are plain data, which always encodes.
func Marshal[T any](part *T, options ...json.Options) jsontext.Value {
	text, _ := json.Marshal(part, encoding, json.JoinOptions(options...))
	return text
}

// Encode writes one JSON document on one line. It fails rather than write more than Decode would read.
func Encode[T any](w io.Writer, document *T, options ...json.Options) error {
	w = &limitedWriter{w, MaxDocument}
	if err := json.MarshalWrite(w, document, encoding, json.JoinOptions(options...)); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

type limitedWriter struct {
	io.Writer
	left int64
}

func (w *limitedWriter) Write(data []byte) (int, error) {
	if w.left -= int64(len(data)); w.left < 0 {
		return 0, fmt.Errorf("it would be larger than %d GiB, and could not be read again: take fewer hosts, with --shard", MaxDocument>>30)
	}
	return w.Writer.Write(data)
}

// Streamed is a list whose elements are made as it is written. The tables that follow it in a file may grow meanwhile.
type Streamed iter.Seq[jsontext.Value]

// MarshalJSONTo implements json.MarshalerTo.
func (s Streamed) MarshalJSONTo(out *jsontext.Encoder) error {
	err := out.WriteToken(jsontext.BeginArray)
	for text := range s {
		if err = cmp.Or(err, out.WriteValue(text)); err != nil {
			return err
		}
	}
	return cmp.Or(err, out.WriteToken(jsontext.EndArray))
}

// Hosts encodes n hosts for a file. A compact one has them all encoded now, since its Common comes first.
func (p *Packer) Hosts(n int, encode func(i int) jsontext.Value) Streamed {
	each := func(yield func(jsontext.Value) bool) {
		for i := 0; i < n && yield(encode(i)); i++ {
		}
	}
	if p.Common != nil {
		return Streamed(slices.Values(slices.Collect(each)))
	}
	return each
}
