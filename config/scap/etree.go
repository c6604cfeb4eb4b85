package scap

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

func parseXML(data []byte) (*etree.Element, error) {
	doc := etree.NewDocument()
	if err := doc.ReadFromBytes(data); err != nil {
		return nil, fmt.Errorf("malformed XML in %s: %w", excerpt(data), err)
	}
	if doc.Root() == nil {
		return nil, errors.New("no XML element")
	}
	return doc.Root(), nil
}

func excerpt(data []byte) string {
	tag, _, _ := bytes.Cut(data[:min(len(data), 120)], []byte(">"))
	return strconv.Quote(string(tag))
}

// tagsOf writes the start and end tags of an element that has no children.
func tagsOf(el *etree.Element) (open, closing []byte) {
	var whole bytes.Buffer
	el.WriteTo(&whole, &etree.WriteSettings{CanonicalEndTags: true})
	closing = fmt.Appendf(nil, "</%s>", el.FullTag())
	return bytes.TrimSuffix(whole.Bytes(), closing), closing
}

func attr(el *etree.Element, name string) string { return el.SelectAttrValue(name, "") }

// flag reads an xsd:boolean attribute.
func flag(el *etree.Element, name string, otherwise bool) bool {
	value, err := strconv.ParseBool(strings.TrimSpace(attr(el, name)))
	if err != nil {
		return otherwise
	}
	return value
}

func text(el *etree.Element) string {
	if el == nil {
		return ""
	}
	return strings.TrimSpace(el.Text())
}

// line is all the text in an element, on one line.
func line(el *etree.Element) string {
	if el == nil {
		return ""
	}
	return strings.Join(strings.Fields(readTemplate(el).String()), " ")
}

// serialize writes an element as it is, carriage returns included.
func serialize(el *etree.Element) []byte {
	var out bytes.Buffer
	el.WriteTo(&out, &etree.WriteSettings{CanonicalText: true, CanonicalAttrVal: true})
	return out.Bytes()
}

// setAttrs sets attributes, given as name and value in turn.
func setAttrs(el *etree.Element, attrs ...string) {
	for i := 0; i < len(attrs); i += 2 {
		el.CreateAttr(attrs[i], attrs[i+1])
	}
}
