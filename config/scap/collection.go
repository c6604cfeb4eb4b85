package scap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/beevik/etree"
	"golang.org/x/sync/errgroup"

	"remedy/config/scap/oval"
)

// collection is the table of contents of a datastream.
type collection struct {
	root       *span
	components map[string]*span          // by "#" and id, as links spell it
	refs       map[string]*etree.Element // component-refs, likewise
	streams    []*etree.Element
}

// readCollection reads the benchmark with that full id. With none it takes the first, as OpenSCAP does.
func (ds *Datastream) readCollection(root *span, benchmarkID string) error {
	c, err := newCollection(root)
	if err != nil {
		return err
	}
	checklist, err := ds.readChecklists(c, benchmarkID)
	if err != nil {
		return err
	}
	ds.collection, ds.component = root, c.components[attr(checklist, "href")]
	benchmark := content(ds.component, benchmarkTag)
	ds.benchmark = benchmark
	links := c.catalog(checklist)
	dictionary, err := c.dictionary(checklist.Parent().Parent(), links)
	if err != nil {
		return err
	}

	var work errgroup.Group
	work.Go(func() error { return ds.readBenchmark(benchmark, dictionary) })
	documents := map[*span]*oval.Document{}
	for href, link := range links {
		component := c.components[link]
		switch {
		case !strings.HasPrefix(link, "#"):
			ds.remote[href] = link
		case component == nil:
		case component.name == "extended-component":
			ds.scripts[href] = component
		case content(component, ovalTag) != nil:
			if documents[component] == nil {
				doc := new(oval.Document)
				documents[component] = doc
				work.Go(func() error {
					parsed, err := readOVAL(root, component)
					if err != nil {
						return fmt.Errorf("%s: %w", href, err)
					}
					*doc = *parsed
					return nil
				})
			}
			ds.documents[href], ds.ovalSources[href] = documents[component], component
		}
	}
	return work.Wait()
}

func newCollection(root *span) (*collection, error) {
	if root.name != collectionTag {
		return nil, fmt.Errorf("this is not a SCAP datastream: it holds %.80q", root.name)
	}
	c := &collection{root: root, components: map[string]*span{}, refs: map[string]*etree.Element{}}
	for _, child := range root.children {
		var err error
		switch child.name {
		case "data-stream":
			var stream *etree.Element
			stream, err = parseXML(child.raw)
			c.streams = append(c.streams, stream)
		case "component", "extended-component":
			var tag *etree.Element
			tag, err = child.parseTag()
			if err == nil {
				c.components["#"+attr(tag, "id")] = child
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(c.streams) == 0 {
		return nil, errors.New("the collection has no data-stream")
	}
	for _, ref := range c.componentRefs("*") {
		c.refs["#"+attr(ref, "id")] = ref
	}
	return c, nil
}

// componentRefs lists those in a section of every data-stream.
func (c *collection) componentRefs(section string) []*etree.Element {
	var refs []*etree.Element
	for _, stream := range c.streams {
		refs = append(refs, stream.FindElements(section+"/component-ref")...)
	}
	return refs
}

// content returns the document in a component, if it has that root element.
func content(component *span, name string) *span {
	if component == nil || len(component.children) == 0 || component.children[0].name != name {
		return nil
	}
	return component.children[0]
}

// readChecklists lists the benchmarks, reads the embedded tailorings, and returns the reference to the wanted benchmark.
func (ds *Datastream) readChecklists(c *collection, benchmarkID string) (chosen *etree.Element, err error) {
	for _, ref := range c.componentRefs(checklists) {
		link := attr(ref, "href")
		if source := content(c.components[link], "Tailoring"); source != nil {
			if err := ds.embedTailoring(source, "#"+attr(ref, "id"), link); err != nil {
				return nil, err
			}
		}
		benchmark := content(c.components[link], benchmarkTag)
		if benchmark == nil {
			continue
		}
		tag, err := benchmark.parseTag()
		if err != nil {
			return nil, err
		}
		id := attr(tag, "id")
		if !slices.Contains(ds.Benchmarks, id) {
			ds.Benchmarks = append(ds.Benchmarks, id)
		}
		if chosen == nil && (benchmarkID == "" || benchmarkID == id) {
			chosen = ref
		}
	}
	if chosen == nil {
		return nil, errors.New("the datastream has no XCCDF benchmark")
	}
	return chosen, nil
}

// catalog maps the names that a component uses to "#" and a component's id, or to a remote address.
func (c *collection) catalog(ref *etree.Element) map[Href]string {
	links := map[Href]string{}
	for _, uri := range ref.FindElements("catalog/uri") {
		if target := c.refs[attr(uri, "uri")]; target != nil {
			links[Href(attr(uri, "name"))] = attr(target, "href")
		}
	}
	return links
}

// dictionary reads the CPE dictionaries, and adds the documents that they use to the benchmark's links.
func (c *collection) dictionary(stream *etree.Element, links map[Href]string) ([]cpeItem, error) {
	var items []cpeItem
	for _, ref := range stream.FindElements("dictionaries/component-ref") {
		list := content(c.components[attr(ref, "href")], "cpe-list")
		if list == nil {
			continue
		}
		root, err := parseXML(list.raw)
		if err != nil {
			return nil, err
		}
		own := c.catalog(ref)
		for _, check := range root.FindElements("cpe-item/check") {
			href := Href(attr(check, "href"))
			if link, ok := own[href]; ok {
				if other, taken := links[href]; taken && other != link {
					href = Href(link)
				}
				links[href] = link
			}
			items = append(items, cpeItem{
				name:  attr(check.Parent(), "name"),
				check: OVALCheck{Href: href, Definition: oval.ID(text(check))},
			})
		}
	}
	return items, nil
}
