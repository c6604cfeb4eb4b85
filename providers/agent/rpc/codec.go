package rpc

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"reflect"
	"sync"
)

// A message is the fingerprint of its type, then its value. A number is a varint. A string, slice or map starts with
// its length, a pointer with whether it is set, and a struct is its exported fields in order.
//
// The general encodings (gob, JSON, CBOR) let a few bytes stand for a large empty struct, and their decoders cannot be
// told how much memory to take. See decoder for how this one counts.

func encode[T any](value T) ([]byte, error) {
	shape := shapeOf(reflect.TypeFor[T]())
	if shape.err != nil {
		return nil, shape.err
	}
	e := encoder{out: binary.BigEndian.AppendUint64(nil, shape.fingerprint)}
	e.value(reflect.ValueOf(&value).Elem())
	if e.err != nil {
		return nil, e.err
	}
	if len(e.out) > MaxMessage {
		return nil, fmt.Errorf("%w: %d MiB, and the limit is %d MiB", ErrTooLarge, len(e.out)>>20, MaxMessage>>20)
	}
	return e.out, nil
}

type encoder struct {
	out []byte
	err error
}

func (e *encoder) number(n uint64) { e.out = binary.AppendUvarint(e.out, n) }

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) bytes(data []byte) {
	e.number(uint64(len(data)))
	e.out = append(e.out, data...)
}

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		e.number(uint64(v.Len()))
		e.out = append(e.out, v.String()...)
	case kind == reflect.Bool:
		e.flag(v.Bool())
	case v.CanInt():
		e.out = binary.AppendVarint(e.out, v.Int())
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case kind == reflect.Pointer:
		e.flag(!v.IsNil())
		if !v.IsNil() {
			e.value(v.Elem())
		}
	case kind == reflect.Struct:
		e.fields(v)
	case kind == reflect.Map:
		e.number(uint64(v.Len()))
		for key, element := range v.Seq2() {
			e.value(key)
			e.value(element)
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		e.bytes(v.Bytes())
	default: // shapeOf has let nothing through but a slice or an array
		e.number(uint64(v.Len()))
		for i := range v.Len() {
			e.value(v.Index(i))
		}
	}
}

func (e *encoder) fields(v reflect.Value) {
	shape := shapeOf(v.Type())
	if shape.opaque {
		data, err := v.Interface().(encoding.BinaryMarshaler).MarshalBinary()
		e.bytes(data)
		if err != nil {
			e.err = err
		}
		return
	}
	for _, i := range shape.fields {
		e.value(v.Field(i))
	}
}

// shape is what the encoding needs to know of a type.
type shape struct {
	// fingerprint differs between two builds in which the type differs.
	fingerprint uint64
	// opaque marks a struct that encodes itself, as time.Time does.
	opaque bool
	// fields are the indexes of a struct's exported fields.
	fields []int
	// err says why the type cannot be sent.
	err error
}

var shapes sync.Map // a cache, from reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	hash := fnv.New64a()
	s := &shape{err: describe(hash, t, map[reflect.Type]bool{}), opaque: isOpaque(t)}
	s.fingerprint = hash.Sum64()
	if t.Kind() == reflect.Struct {
		s.fields = exportedFields(t)
	}
	shapes.Store(t, s)
	return s
}

// isOpaque leaves out a struct that has the methods only because it embeds one with them.
func isOpaque(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && len(exportedFields(t)) == 0 && t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) &&
		reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]())
}

func exportedFields(t reflect.Type) (indexes []int) {
	for i := range t.NumField() {
		if t.Field(i).IsExported() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) error {
	fmt.Fprint(w, t.Kind(), " ")
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("a value of type %s cannot be sent", t)
	case reflect.Map:
		if err := describe(w, t.Key(), seen); err != nil {
			return err
		}
		return describe(w, t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return describe(w, t.Elem(), seen)
	case reflect.Struct:
		for _, i := range exportedFields(t) {
			fmt.Fprint(w, t.Field(i).Name, " ")
			if err := describe(w, t.Field(i).Type, seen); err != nil {
				return err
			}
		}
	default:
	}
	return nil
}
