package state

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxElements bounds what a few bytes of a compact file can ask for in one list.
const maxElements = 1 << 20

// expand calls each for the elements that a list of numbers names.
func (c *Common) expand(numbers string, each func(number int) error) error {
	count := 0
	for run := range strings.FieldsFuncSeq(numbers, func(r rune) bool { return r == ',' }) {
		from, to, isRange := strings.Cut(run, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		count += last - first + 1
		if errors.Join(firstErr, lastErr) != nil || first > last || last >= len(*c) || count > maxElements {
			return fmt.Errorf("%.40q names no elements of the file's \"common\"", run)
		}
		for number := first; number <= last; number++ {
			if err := each(number); err != nil {
				return err
			}
		}
	}
	return nil
}

// unpacker decodes each element once, whichever kind of file it is in.
type unpacker[E any] struct {
	common   *Common
	decode   func(text []byte) (E, error)
	byNumber map[int]E
	// recent has the last element at each place of a list, which the next host most likely has too.
	recent []decoded[E]
	byText map[string]decoded[E]
}

type decoded[E any] struct {
	text  string
	value E
}

func newUnpacker[E any](common *Common, decode func([]byte) (E, error)) *unpacker[E] {
	return &unpacker[E]{common: common, decode: decode, byNumber: map[int]E{}, byText: map[string]decoded[E]{}}
}

func (u *unpacker[E]) ofText(place int, text []byte) (E, error) {
	if place == len(u.recent) {
		u.recent = append(u.recent, decoded[E]{})
	}
	if u.recent[place].text == string(text) {
		return u.recent[place].value, nil
	}
	d, known := u.byText[string(text)]
	if !known {
		value, err := u.decode(text)
		if err != nil {
			return value, err
		}
		d = decoded[E]{string(text), value}
		u.byText[d.text] = d
	}
	u.recent[place] = d
	return d.value, nil
}

// read yields the elements of an array, of an object, or of a list of numbers.
func (u *unpacker[E]) read(in *jsontext.Decoder, yield func(E)) error {
	token, err := in.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n':
		return err
	case kind == '"':
		return u.common.expand(token.String(), func(number int) (err error) {
			value, known := u.byNumber[number]
			if !known {
				value, err = u.decode((*u.common)[number])
				u.byNumber[number] = value
			}
			yield(value)
			return err
		})
	case kind == '[' || kind == '{':
		return u.readWhole(in, kind == '{', yield)
	}
	return errors.New("a list is expected here")
}

func (u *unpacker[E]) readWhole(in *jsontext.Decoder, isObject bool, yield func(E)) error {
	var pair []byte
	for place := 0; in.PeekKind() != ']' && in.PeekKind() != '}'; place++ {
		text, err := in.ReadValue()
		if isObject && err == nil {
			pair = append(append(append(pair[:0], '['), text...), ',')
			text, err = in.ReadValue()
			pair = append(append(pair, text...), ']')
			text = pair
		}
		if err != nil {
			return err
		}
		value, err := u.ofText(place, text)
		if err != nil {
			return err
		}
		yield(value)
	}
	_, err := in.ReadToken()
	return err
}

func unmarshal[T any](text []byte) (value T, err error) {
	err = json.Unmarshal(text, &value)
	return value, err
}

// UnpackShared reads lists of values that hosts then share, and that must not be changed. loaded is called once for each.
func UnpackShared[T, Stored any](common *Common, loaded func(*Stored) *T) *json.Unmarshalers {
	return json.UnmarshalFromFunc(unpackShared(common, loaded))
}

func unpackShared[T, Stored any](common *Common, loaded func(*Stored) *T) func(*jsontext.Decoder, *[]*T) error {
	u := newUnpacker(common, func(text []byte) (*T, error) {
		var stored Stored
		err := json.Unmarshal(text, &stored)
		return loaded(&stored), err
	})
	size := 0
	return func(in *jsontext.Decoder, list *[]*T) error {
		err := u.read(in, func(value *T) { *list = append(slices.Grow(*list, max(size-len(*list), 0)), value) })
		size = len(*list)
		return err
	}
}

// UnpackList reads what PackList wrote.
func UnpackList[T any](common *Common) *json.Unmarshalers {
	u := newUnpacker(common, unmarshal[T])
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, list *[]T) error {
		return u.read(in, func(value T) { *list = append(*list, value) })
	})
}

// UnpackMap reads what PackMap wrote. Hosts with equal maps share one.
func UnpackMap[M ~map[K]V, K, V ~string](common *Common) *json.Unmarshalers {
	u := newUnpacker(common, unmarshal[[2]string])
	var entries [][2]string
	var recent []M
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, into *M) error {
		entries = entries[:0]
		if err := u.read(in, func(entry [2]string) { entries = append(entries, entry) }); err != nil || len(entries) == 0 {
			return err
		}
		for _, known := range recent {
			differs := func(entry [2]string) bool {
				value, found := known[K(entry[0])]
				return !found || value != V(entry[1])
			}
			if len(known) == len(entries) && !slices.ContainsFunc(entries, differs) {
				*into = known
				return nil
			}
		}
		*into = make(M, len(entries))
		for _, entry := range entries {
			(*into)[K(entry[0])] = V(entry[1])
		}
		const mostRecent = 8
		recent = append(recent[max(len(recent)-mostRecent, 0):], *into)
		return nil
	})
}
