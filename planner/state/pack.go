package state

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MostPlainHosts is the largest fleet whose file has each host whole. That of a larger one is compact: it holds each
// element of the hosts' lists once, in Common, and in place of a list the numbers of its elements, as in "0-449,812".
const MostPlainHosts = 1000

// The format versions of a plain and of a compact file.
const (
	PlainVersion   = 1
	CompactVersion = 2
)

// Common has the elements of a compact file's lists. An entry of a map is an array of its key and its value.
type Common []jsontext.Value

// Packer writes the lists of hosts: as they are, or with a non-nil Common as numbers.
type Packer struct {
	Common  Common
	numbers map[string]int
}

// NewPacker returns one for a compact or a plain file.
func NewPacker(compact bool) *Packer {
	if compact {
		return &Packer{Common: Common{}, numbers: map[string]int{}}
	}
	return &Packer{}
}

// Version is that of the files which it makes.
func (p *Packer) Version() int {
	if p.Common != nil {
		return CompactVersion
	}
	return PlainVersion
}

// element is a value as a file has it, and its place in Common.
type element struct {
	text   jsontext.Value
	number int
}

func (p *Packer) add(text []byte) element {
	number, known := p.numbers[string(text)]
	if !known && p.Common != nil {
		number, p.numbers[string(text)] = len(p.Common), len(p.Common)
		p.Common = append(p.Common, text)
	}
	return element{text, number}
}

// runs builds a list of numbers, in which neighbours take one entry.
type runs struct {
	text        []byte
	first, next int
}

func (r *runs) add(number int) {
	if r.next > r.first && number != r.next {
		r.flush()
	}
	if r.next == r.first {
		r.first = number
	}
	r.next = number + 1
}

func (r *runs) flush() string {
	if r.next > r.first {
		r.text = strconv.AppendInt(append(r.text, ','), int64(r.first), 10)
	}
	if r.next > r.first+1 {
		r.text = strconv.AppendInt(append(r.text, '-'), int64(r.next-1), 10)
	}
	r.first = r.next
	return string(r.text[min(1, len(r.text)):])
}

// PackShared writes lists of values that hosts share, and encodes each once. stored gives a value's form in a file.
func PackShared[T, Stored any](p *Packer, stored func(*T) Stored) *json.Marshalers {
	return json.MarshalToFunc(packShared(p, stored))
}

func packShared[T, Stored any](p *Packer, stored func(*T) Stored) func(*jsontext.Encoder, []*T) error {
	known := map[*T]element{}
	return func(out *jsontext.Encoder, list []*T) error {
		numbers, whole := runs{}, []byte{'['}
		for i, value := range list {
			e, found := known[value]
			if !found {
				e = p.add(Marshal(new(stored(value))))
				known[value] = e
			}
			if p.Common != nil {
				numbers.add(e.number)
			} else {
				whole = append(append(whole, ","[:min(i, 1)]...), e.text...)
			}
		}
		if p.Common != nil {
			return out.WriteToken(jsontext.String(numbers.flush()))
		}
		return out.WriteValue(append(whole, ']'))
	}
}

// PackList is for lists of plain values. It leaves those of a plain file to the encoder.
func PackList[T any](p *Packer) *json.Marshalers {
	if p.Common == nil {
		return nil
	}
	return json.MarshalToFunc(func(out *jsontext.Encoder, list []T) error {
		var numbers runs
		for i := range list {
			numbers.add(p.add(Marshal(&list[i])).number)
		}
		return out.WriteToken(jsontext.String(numbers.flush()))
	})
}

// PackMap is PackList for maps.
func PackMap[M ~map[K]V, K, V ~string](p *Packer) *json.Marshalers {
	if p.Common == nil {
		return nil
	}
	known := map[[2]string]int{}
	return json.MarshalToFunc(func(out *jsontext.Encoder, entries M) error {
		all := make([]int, 0, len(entries))
		var fresh [][2]string
		for key, value := range entries {
			if number, found := known[[2]string{string(key), string(value)}]; found {
				all = append(all, number)
			} else {
				fresh = append(fresh, [2]string{string(key), string(value)})
			}
		}
		slices.SortFunc(fresh, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		for _, entry := range fresh {
			known[entry] = p.add(Marshal(&entry)).number
			all = append(all, known[entry])
		}
		slices.Sort(all)
		var numbers runs
		for _, number := range all {
			numbers.add(number)
		}
		return out.WriteToken(jsontext.String(numbers.flush()))
	})
}
