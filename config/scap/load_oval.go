package scap

import (
	"bytes"
	"errors"
	"runtime"
	"slices"

	"github.com/beevik/etree"
	"golang.org/x/sync/errgroup"

	"remedy/config/scap/oval"
)

// pieceSize is how many definitions, tests and so on are parsed as one piece of work.
const pieceSize = 256

// readOVAL parses a component of OVAL.
func readOVAL(collection, component *span) (*oval.Document, error) {
	return readDefinitions(component.children[0], collection, component)
}

// readDefinitions is most of the time that loading takes, so each section is cut into pieces that are parsed side by
// side, and then stand as sections of their own. around has the elements that hold source, the outermost first.
func readDefinitions(source *span, around ...*span) (*oval.Document, error) {
	// The outer tags may declare the namespaces, which tell the families of tests apart.
	tags := slices.Concat(source.open(), source.close())
	for _, outer := range slices.Backward(around) {
		tags = slices.Concat(outer.open(), tags, outer.close())
	}
	root, err := parseXML(tags)
	if err != nil {
		return nil, err
	}
	if len(around) > 0 {
		root = root.FindElement("*/oval_definitions")
	}
	if root == nil {
		return nil, errors.New("no OVAL definitions")
	}
	var pieces [][][]byte
	for _, section := range source.children {
		for piece := range slices.Chunk(section.children, pieceSize) {
			body := source.raw[piece[0].start-source.start : piece[len(piece)-1].end()-source.start]
			pieces = append(pieces, [][]byte{section.open(), body, section.close()})
		}
	}
	sections := make([]*etree.Element, len(pieces))
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	for i, piece := range pieces {
		work.Go(func() (err error) {
			sections[i], err = parseXML(bytes.Join(piece, nil))
			return err
		})
	}
	if err := work.Wait(); err != nil {
		return nil, err
	}
	for _, section := range sections {
		root.AddChild(section)
	}
	return oval.Parse(root)
}
