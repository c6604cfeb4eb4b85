package scap

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/beevik/etree"
)

// MaxDepth is the deepest that elements may nest. Real content stays under 20.
const MaxDepth = 200

// maxElements bounds the memory that a document's trees can take. RHEL 9's datastream has 155,000.
const maxElements = 2_000_000

// maxOthers does the same for attributes, comments, CDATA sections and processing instructions.
const maxOthers = 4_000_000

// span is where an element lies in a document. Most of a datastream is of no use to a given command
// (questionnaires, Ansible tasks, the prose of rules that are not selected), so one quick pass finds the
// elements, and etree then parses only those that are needed.
type span struct {
	name     string // without its prefix
	start    int    // in the file
	raw      []byte // from "<" to the last ">"
	openLen  int    // the length of the start tag
	closeLen int    // the length of the end tag; 0 for <empty/>
	children []*span
}

func (s *span) end() int      { return s.start + len(s.raw) }
func (s *span) open() []byte  { return s.raw[:s.openLen] }
func (s *span) close() []byte { return s.raw[len(s.raw)-s.closeLen:] }

// pruned appends the element to out, without the outlined descendants that keep rejects.
func (s *span) pruned(out []byte, keep func(parent, child *span) bool) []byte {
	if len(s.children) == 0 {
		return append(out, s.raw...)
	}
	out = append(out, s.open()...)
	for _, child := range s.children {
		if keep(s, child) {
			out = child.pruned(out, keep)
		}
	}
	return append(out, s.close()...)
}

// parseOnly parses the element with those of its children that keep accepts.
func (s *span) parseOnly(keep func(child *span) bool) (*etree.Element, error) {
	return parseXML(s.pruned(nil, func(_, child *span) bool { return keep(child) }))
}

// parseTag parses the element's start tag alone.
func (s *span) parseTag() (*etree.Element, error) {
	return parseXML(bytes.Join([][]byte{s.open(), s.close()}, nil))
}

// outlined reports whether the children of such an element get spans of their own.
func outlined(name string) bool {
	switch name {
	case "data-stream-collection", "component", "Benchmark", "Tailoring", "Profile", "Group", "Rule", "Value",
		"oval_definitions", "generator", "definitions", "tests", "objects", "states", "variables":
		return true
	}
	return false
}

type outliner struct {
	data             []byte
	stack            []openElement
	root             *span
	elements, others int
}

type openElement struct {
	name  []byte
	start int
	span  *span // nil below the outline
	lists bool  // its children get spans
}

// outline finds the root element and its outlined descendants. It checks that all tags balance
// and that no entity needs a definition, so that a damaged file is refused whichever part is used.
func outline(data []byte) (*span, error) {
	o := &outliner{data: data}
	for at := 0; ; {
		next := bytes.IndexByte(data[at:], '<')
		if next < 0 {
			break
		}
		if bad := badEntity(data[at : at+next]); bad >= 0 && len(o.stack) > 0 {
			return nil, o.errorAt(at+bad, `an "&" starts no entity that XML predefines; write it as "&amp;"`)
		}
		var err error
		at, err = o.markup(at + next)
		if err != nil {
			return nil, err
		}
		if o.others > maxOthers {
			return nil, o.errorAt(at, fmt.Sprintf("the file has more than %d attributes and comments", maxOthers))
		}
	}
	switch {
	case len(o.stack) > 0:
		return nil, o.truncated()
	case o.root == nil:
		return nil, errors.New("the file holds no XML")
	}
	return o.root, nil
}

// markup reads what starts with "<" at start, and returns the offset after it.
func (o *outliner) markup(start int) (int, error) {
	rest := o.data[start:]
	switch {
	case len(rest) < 2:
		return 0, o.truncated()
	case rest[1] == '/':
		return o.endTag(start)
	case rest[1] != '!' && rest[1] != '?':
		return o.startTag(start)
	}
	o.others++
	switch {
	case rest[1] == '?':
		return o.skipPast(start, "?>")
	case bytes.HasPrefix(rest, []byte("<!--")):
		return o.skipPast(start+len("<!--"), "-->")
	case bytes.HasPrefix(rest, []byte("<![CDATA[")):
		return o.skipPast(start, "]]>")
	}
	end, err := o.skipPast(start, ">")
	if err == nil && (bytes.Contains(o.data[start:end], []byte("[")) || !bytes.HasPrefix(rest, []byte("<!DOCTYPE"))) {
		return 0, o.errorAt(start, "entity and document type definitions are not allowed in SCAP content")
	}
	return end, err
}

func (o *outliner) skipPast(start int, end string) (int, error) {
	n := bytes.Index(o.data[start:], []byte(end))
	if n < 0 {
		return 0, o.truncated()
	}
	return start + n + len(end), nil
}

func (o *outliner) startTag(start int) (int, error) {
	name, end := o.scanTag(start + 1)
	o.elements++
	switch {
	case end < 0:
		return 0, o.truncated()
	case len(name) == 0:
		return 0, o.errorAt(start, `a "<" starts no element; write it as "&lt;"`)
	case len(o.stack) == MaxDepth:
		return 0, o.errorAt(start, fmt.Sprintf("elements nest more than %d deep", MaxDepth))
	case o.elements > maxElements:
		return 0, o.errorAt(start, fmt.Sprintf("the file has more than %d elements", maxElements))
	case len(o.stack) == 0 && o.root != nil:
		return 0, o.errorAt(start, "a second document follows the first")
	}
	element := openElement{name: name, start: start}
	if top := len(o.stack) - 1; top < 0 || o.stack[top].lists {
		local := name[bytes.IndexByte(name, ':')+1:]
		element.span = &span{name: string(local), start: start, raw: o.data[start:end], openLen: end - start}
		element.lists = outlined(element.span.name)
		if top < 0 {
			o.root = element.span
		} else {
			o.stack[top].span.children = append(o.stack[top].span.children, element.span)
		}
	}
	if o.data[end-2] != '/' {
		o.stack = append(o.stack, element)
	}
	return end, nil
}

func (o *outliner) endTag(start int) (int, error) {
	end, err := o.skipPast(start, ">")
	if err != nil {
		return 0, err
	}
	name := bytes.TrimRight(o.data[start+len("</"):end-1], " \t\r\n")
	if len(o.stack) == 0 {
		return 0, o.errorAt(start, fmt.Sprintf("the end tag %.80q closes nothing", name))
	}
	element := o.stack[len(o.stack)-1]
	if !bytes.Equal(name, element.name) {
		return 0, o.errorAt(start, fmt.Sprintf("the element %.80q is closed by %.80q", element.name, name))
	}
	o.stack = o.stack[:len(o.stack)-1]
	if element.span != nil {
		element.span.raw, element.span.closeLen = o.data[element.start:end], end-start
	}
	return end, nil
}

// scanTag returns the name at data[at:] and the offset after its tag, or -1 if the tag never ends.
func (o *outliner) scanTag(at int) (name []byte, end int) {
	data, start := o.data, at
	for at < len(data) && data[at] > ' ' && data[at] != '>' && data[at] != '/' {
		at++
	}
	name = data[start:at]
	for ; at < len(data); at++ {
		switch c := data[at]; c {
		case '>':
			return name, at + 1
		case '"', '\'':
			n := bytes.IndexByte(data[at+1:], c)
			if n < 0 {
				return name, -1
			}
			at += n + 1
			o.others++
		}
	}
	return name, -1
}

// badEntity returns the offset of the first "&" in text that starts no predefined entity, or -1.
func badEntity(text []byte) int {
	for at := 0; ; at++ {
		n := bytes.IndexByte(text[at:], '&')
		if n < 0 {
			return -1
		}
		at += n
		name, _, closed := bytes.Cut(text[at+1:min(len(text), at+16)], []byte(";"))
		if !closed {
			return at
		}
		switch string(name) {
		case "lt", "gt", "amp", "quot", "apos":
		default:
			if !bytes.HasPrefix(name, []byte("#")) {
				return at
			}
		}
	}
}

// ErrTruncated means that a file ends before its content does.
var ErrTruncated = errors.New("the file is truncated")

func (o *outliner) truncated() error {
	if len(o.stack) == 0 {
		return fmt.Errorf("%w: it ends inside a tag", ErrTruncated)
	}
	return fmt.Errorf("%w: it ends on line %d, inside %.80q", ErrTruncated, lineAt(o.data, len(o.data)), o.stack[len(o.stack)-1].name)
}

func (o *outliner) errorAt(offset int, problem string) error {
	return fmt.Errorf("line %d: %s", lineAt(o.data, offset), problem)
}

func lineAt(data []byte, offset int) int { return bytes.Count(data[:offset], []byte("\n")) + 1 }
