package rpc

import (
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
)

// limits bound what decoding may cost. All the messages of one call share them.
type limits struct {
	// memory is how many more bytes the values may take.
	memory int
	depth  int
}

const (
	// MaxAnswer is the most memory that the events and the response of one call may take together.
	MaxAnswer = 128 << 20
	// messageCost is charged for each message, since a caller may keep something for even an empty one.
	messageCost = 1 << 10
	// mapOverhead allows for the spare slots and the growth of Go's maps.
	mapOverhead = 3
)

func answerLimits() *limits { return &limits{memory: MaxAnswer, depth: 256} }

// requestLimits are wide, since a server trusts its client with root anyway.
func requestLimits() *limits { return &limits{memory: 1 << 30, depth: 10000} }

var errDamaged = fmt.Errorf("%w: a message is damaged", ErrProtocol)

func decode[T any](data []byte, allowed *limits) (T, error) {
	var value, none T
	shape := shapeOf(reflect.TypeFor[T]())
	switch {
	case shape.err != nil:
		return none, shape.err
	case len(data) < 8:
		return none, errDamaged
	case binary.BigEndian.Uint64(data) != shape.fingerprint:
		return none, fmt.Errorf("%w: %w", ErrProtocol, ErrVersion)
	}
	d := decoder{in: data[8:], allowed: allowed}
	d.spend(1, messageCost)
	d.value(reflect.ValueOf(&value).Elem(), 0)
	if d.err == nil && len(d.in) > 0 {
		d.err = errDamaged
	}
	if d.err != nil {
		return none, d.err
	}
	return value, nil
}

// decoder pays for all memory before it takes it. After its first error it reads only zeros, and so comes to an end.
type decoder struct {
	in      []byte
	allowed *limits
	err     error
}

func (d *decoder) fail(err error) {
	d.in = nil
	if d.err == nil {
		d.err = err
	}
}

// spend reports whether there is memory for count things of the size.
func (d *decoder) spend(count int, size uintptr) bool {
	each := max(1, int(size))
	if count > d.allowed.memory/each {
		d.fail(fmt.Errorf("%w: %w: it would take too much memory", ErrProtocol, ErrTooLarge))
	} else {
		d.allowed.memory -= count * each
	}
	return d.err == nil
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.in)
	if size <= 0 {
		d.fail(errDamaged)
		return 0
	}
	d.in = d.in[size:]
	return n
}

// length reads a number of things, and pays for them.
func (d *decoder) length(size uintptr) int {
	n := int(min(d.number(), math.MaxInt32))
	if !d.spend(n, size) {
		return 0
	}
	return n
}

// bytes returns a part of the message, which the caller copies.
func (d *decoder) bytes() []byte {
	n := d.length(1)
	if n > len(d.in) {
		d.fail(errDamaged)
		return nil
	}
	data := d.in[:n]
	d.in = d.in[n:]
	return data
}

// value fills in v, which is zero. An empty slice or map stays nil.
func (d *decoder) value(v reflect.Value, depth int) {
	if depth > d.allowed.depth {
		d.fail(fmt.Errorf("%w: %w: it is nested too deeply", ErrProtocol, ErrTooLarge))
	}
	switch kind := v.Kind(); {
	case d.err != nil:
	case kind == reflect.String:
		v.SetString(string(d.bytes()))
	case kind == reflect.Bool:
		v.SetBool(d.number() != 0)
	case v.CanInt():
		n := d.number()
		v.SetInt(int64(n>>1) ^ -int64(n&1)) // as binary.AppendVarint writes it
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.number()))
	case kind == reflect.Pointer:
		if d.number() != 0 && d.spend(1, v.Type().Elem().Size()) {
			v.Set(reflect.New(v.Type().Elem()))
			d.value(v.Elem(), depth+1)
		}
	case kind == reflect.Struct:
		d.fields(v, depth)
	case kind == reflect.Map:
		d.entries(v, depth)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		v.SetBytes(append([]byte(nil), d.bytes()...))
	default:
		d.elements(v, depth)
	}
}

func (d *decoder) fields(v reflect.Value, depth int) {
	shape := shapeOf(v.Type())
	if shape.opaque {
		if err := v.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(d.bytes()); err != nil {
			d.fail(errors.Join(errDamaged, err))
		}
		return
	}
	for _, i := range shape.fields {
		d.value(v.Field(i), depth+1)
	}
}

func (d *decoder) entries(v reflect.Value, depth int) {
	const fewestSlots = 8
	t := v.Type()
	slot := t.Key().Size() + t.Elem().Size()
	n := d.length(mapOverhead * slot)
	if n == 0 || !d.spend(fewestSlots, slot) {
		return
	}
	v.Set(reflect.MakeMap(t))
	for i := 0; i < n && d.err == nil; i++ {
		key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		d.value(key, depth+1)
		d.value(element, depth+1)
		v.SetMapIndex(key, element)
	}
}

func (d *decoder) elements(v reflect.Value, depth int) {
	n := d.length(v.Type().Elem().Size())
	switch {
	case v.Kind() == reflect.Array && n != v.Len():
		d.fail(errDamaged)
	case v.Kind() == reflect.Slice && n > 0:
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	}
	for i := 0; i < n && d.err == nil; i++ {
		element := v.Index(i)
		d.value(element, depth+1)
		// Callers follow the pointers in a list without asking.
		if element.Kind() == reflect.Pointer && element.IsNil() {
			d.fail(errDamaged)
		}
	}
}
