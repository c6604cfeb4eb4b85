package rpc

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/klauspost/compress/snappy"
)

// MaxMessage is the most that one request, response or event may take, uncompressed.
const MaxMessage = 64 << 20

const (
	headerSize   = 10 // kind, compression flag, call id, payload length
	maxPayload   = MaxMessage + 1<<10
	compressFrom = 4 << 10
)

type kind byte

const (
	kindCall kind = iota + 1 // the payload is the operation's name, a NUL, and the request
	kindCancel
	kindEvent
	kindResult
	kindError
	kindGoodbye // a terminal has no end of file
	kindPing
	kindLog    // from a client it asks for the debug log, and from a server it is a line of that
	kindSealed // the payload is a call's whole frame, encrypted
)

type callID uint32

type frame struct {
	kind    kind
	id      callID
	payload []byte
}

func (f frame) marshal() []byte {
	payload, compressed := f.payload, byte(0)
	if len(payload) >= compressFrom {
		if packed := snappy.Encode(nil, payload); len(packed) < len(payload) {
			payload, compressed = packed, 1
		}
	}
	out := append(make([]byte, 0, headerSize+len(payload)), byte(f.kind), compressed)
	out = binary.BigEndian.AppendUint32(out, uint32(f.id))
	out = binary.BigEndian.AppendUint32(out, uint32(len(payload)))
	return append(out, payload...)
}

func readFrame(r io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	f := frame{kind: kind(header[0]), id: callID(binary.BigEndian.Uint32(header[2:]))}
	size := int64(binary.BigEndian.Uint32(header[6:]))
	if f.kind < kindCall || f.kind > kindSealed || header[1] > 1 || size > maxPayload {
		return frame{}, fmt.Errorf("%w: it sent %q", ErrProtocol, header)
	}
	f.payload = make([]byte, size)
	if _, err := io.ReadFull(r, f.payload); err != nil {
		return frame{}, err
	}
	if header[1] == 0 {
		return f, nil
	}
	if n, err := snappy.DecodedLen(f.payload); err != nil || n > maxPayload {
		return frame{}, fmt.Errorf("%w: a compressed message is damaged or over %d MiB", ErrProtocol, MaxMessage>>20)
	}
	var err error
	f.payload, err = snappy.Decode(nil, f.payload)
	if err != nil {
		return frame{}, fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	return f, nil
}
