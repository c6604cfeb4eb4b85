package scap

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// neighbours reads a file by its path from the directory of a benchmark. It reads nothing outside that directory.
type neighbours func(name string) ([]byte, error)

func besideFile(file string) neighbours {
	return func(name string) ([]byte, error) {
		root, err := os.OpenRoot(filepath.Dir(file))
		if err != nil {
			return nil, err
		}
		defer root.Close()
		return readRegular(root.FS(), name)
	}
}

func readRegular(files fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadLimited(file, info.Size())
}

// composer makes a datastream of loose files, so that the scanners and reports meet only that one form.
type composer struct {
	beside     neighbours
	components []component
	files      map[string][]byte // as stored, by name
	size       int
}

// component is one of the documents of a datastream.
type component struct {
	section string // the list of the data-stream that it belongs in
	name    string // what other components call it
	xml     []byte
	uses    []string
}

const (
	dictionaries = "dictionaries"
	checklists   = "checklists"
	checkFiles   = "checks"
	scriptFiles  = "extended-components"
)

// compose wraps a benchmark or bare OVAL in a datastream. It also returns the other files that it read from
// the disk, in the order of their names.
func compose(found unpacked, name string, beside neighbours) (root *span, others [][]byte, err error) {
	c := &composer{beside: beside, files: map[string][]byte{}}
	if found.archive != nil {
		name = path.Base(found.member)
		c.beside = func(name string) ([]byte, error) {
			return readRegular(found.archive, path.Join(path.Dir(found.member), name))
		}
	}
	if found.root.name == ovalTag {
		err = c.addBareOVAL(found.root)
	} else {
		err = c.addBenchmark(found.root, name)
	}
	if err != nil {
		return nil, nil, err
	}
	if found.archive == nil {
		for _, name := range slices.Sorted(maps.Keys(c.files)) {
			others = append(others, c.files[name])
		}
	}
	root, err = outline(c.collection())
	return root, others, err
}

func (c *composer) addBenchmark(source *span, name string) error {
	root, err := parseXML(source.raw)
	if err != nil {
		return err
	}
	xml := source.raw
	if root.NamespaceURI() == xccdf11Namespace {
		xml = upgradeBenchmark(root)
	}
	systems := checkFilesOf(root)
	names := slices.Sorted(maps.Keys(systems))
	if len(names) == 0 {
		return errors.New("this is a bare XCCDF benchmark, which names no file of OVAL or script checks; " +
			"use the SCAP datastream (*-ds.xml, or DISA's SCAP benchmark)")
	}
	if c.beside == nil {
		return fmt.Errorf("this XCCDF benchmark needs %q beside it: use path, or a zip archive that holds both", names[0])
	}
	for _, name := range names {
		if err := c.addFile(name, systems[name]); err != nil {
			return err
		}
	}
	if len(c.components) == 0 {
		return fmt.Errorf("this XCCDF benchmark needs %q, which is not beside it", names[0])
	}
	c.components = append(c.components, component{section: checklists, name: name, xml: xml, uses: names})
	return c.addDictionary(name)
}

// checkFilesOf finds the files that a benchmark or a CPE dictionary takes checks from, each with its check system.
func checkFilesOf(root *etree.Element) map[string]string {
	systems := map[string]string{}
	note := func(href, system string) {
		if href != "" && !strings.Contains(href, "://") && (system == SystemOVAL || system == SystemSCE) {
			systems[href] = system
		}
	}
	for _, el := range root.FindElements(".//check-content-ref") {
		note(attr(el, "href"), attr(el.Parent(), "system"))
	}
	for _, el := range slices.Concat(root.FindElements(".//check-fact-ref"), root.FindElements(".//cpe-item/check")) {
		note(attr(el, "href"), attr(el, "system"))
	}
	return systems
}

// read returns nil for a file that is not there. As in OpenSCAP, only the rules that need it are then not checked.
func (c *composer) read(name string) ([]byte, error) {
	clean := path.Clean(name)
	if !fs.ValidPath(clean) {
		return nil, fmt.Errorf("%q is outside the benchmark's directory: put the file beside the benchmark", name)
	}
	data, err := c.beside(clean)
	c.size += len(data)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case c.size > MaxSize:
		return nil, ErrTooLarge
	}
	c.files[name] = data
	return data, nil
}

func (c *composer) addFile(name, system string) error {
	if _, added := c.files[name]; added {
		return nil
	}
	data, err := c.read(name)
	if data == nil {
		return err
	}
	if system == SystemSCE {
		return c.addScript(name, data)
	}
	root, err := parseRoot(name, data, ovalTag)
	if err == nil {
		c.components = append(c.components, component{section: checkFiles, name: name, xml: root.raw})
	}
	return err
}

func (c *composer) addScript(name string, data []byte) error {
	source := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	if !strings.HasPrefix(source, "#!") {
		return fmt.Errorf("%s is named as a script, and has no #! line", name)
	}
	script := etree.NewElement("script")
	script.CreateAttr("xmlns", "http://open-scap.org/page/SCE_xccdf_stream")
	script.SetText(source)
	c.components = append(c.components, component{section: scriptFiles, name: name, xml: serialize(script)})
	return nil
}

// addDictionary finds the CPE dictionary by the names that the SCAP Security Guide and DISA give their files.
func (c *composer) addDictionary(benchmark string) error {
	stem, _, conventional := strings.Cut(benchmark, "xccdf.xml")
	if !conventional {
		return nil
	}
	name := stem + "cpe-dictionary.xml"
	data, err := c.read(name)
	if data == nil {
		return err
	}
	source, err := parseRoot(name, data, "cpe-list")
	if err != nil {
		return err
	}
	root, err := parseXML(source.raw)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	uses := slices.Sorted(maps.Keys(checkFilesOf(root)))
	c.components = append(c.components, component{section: dictionaries, name: name, xml: source.raw, uses: uses})
	for _, used := range uses {
		if err := c.addFile(used, SystemOVAL); err != nil {
			return err
		}
	}
	return nil
}

// collection writes the datastream. The times are fixed, so that the same files always give the same bytes.
func (c *composer) collection() []byte {
	stream := etree.NewElement("ds:data-stream")
	setAttrs(stream, "id", "scap_remedy_datastream_composed", "scap-version", "1.3", "use-case", "OTHER")
	lists := map[string]*etree.Element{}
	for _, section := range []string{dictionaries, checklists, checkFiles, scriptFiles} {
		if slices.ContainsFunc(c.components, func(part component) bool { return part.section == section }) {
			lists[section] = stream.CreateElement("ds:" + section)
		}
	}
	var documents, scripts bytes.Buffer
	for i, part := range c.components {
		ref := lists[part.section].CreateElement("ds:component-ref")
		setAttrs(ref, "id", fmt.Sprint("scap_remedy_cref_", i), "xlink:href", fmt.Sprint("#scap_remedy_comp_", i))
		c.addCatalog(ref, part.uses)
		const wrapped = `<ds:%s id="scap_remedy_%s_%d" timestamp="1970-01-01T00:00:00">%s</ds:%[1]s>`
		if part.section == scriptFiles {
			ref.CreateAttr("xlink:href", fmt.Sprint("#scap_remedy_ecomp_", i))
			fmt.Fprintf(&scripts, wrapped, "extended-component", "ecomp", i, part.xml)
		} else {
			fmt.Fprintf(&documents, wrapped, "component", "comp", i, part.xml)
		}
	}
	return slices.Concat([]byte(`<ds:data-stream-collection xmlns:ds="http://scap.nist.gov/schema/scap/source/1.2"`+
		` xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:cat="urn:oasis:names:tc:entity:xmlns:xml:catalog"`+
		` id="scap_remedy_collection_composed" schematron-version="1.3">`),
		serialize(stream), documents.Bytes(), scripts.Bytes(), []byte("</ds:data-stream-collection>"))
}

func (c *composer) addCatalog(ref *etree.Element, uses []string) {
	catalog := etree.NewElement("cat:catalog")
	for i, part := range c.components {
		if part.section != checklists && slices.Contains(uses, part.name) {
			setAttrs(catalog.CreateElement("cat:uri"), "name", part.name, "uri", fmt.Sprint("#scap_remedy_cref_", i))
		}
	}
	if len(catalog.Child) > 0 {
		ref.AddChild(catalog)
	}
}
