package scap

import (
	"slices"
	"strings"

	"github.com/beevik/etree"

	"remedy/config/scap/oval"
)

// cpeItem is an entry of a CPE dictionary: a product, and the check that finds it.
type cpeItem struct {
	name  string
	check OVALCheck
}

// linuxKernel holds on every host that remedy can scan. OpenSCAP has it built in too.
const linuxKernel = "cpe:/o:linux:linux_kernel:-"

// readPlatforms defines every platform that the benchmark or one of its items names.
func (ds *Datastream) readPlatforms(benchmark *etree.Element, dictionary []cpeItem) {
	for _, el := range benchmark.FindElements("platform-specification/platform/logical-test") {
		ds.platforms[PlatformID("#"+attr(el.Parent(), "id"))] = readLogicalTest(el, dictionary)
	}
	used := slices.Clone(ds.Platforms)
	for _, it := range ds.items {
		used = append(used, it.platforms...)
	}
	for _, id := range used {
		if _, defined := ds.platforms[id]; defined {
			continue
		}
		// As in OpenSCAP, the "#" may be left out, and a platform that nothing defines holds nowhere.
		if platform, defined := ds.platforms["#"+id]; defined {
			ds.platforms[id] = platform
			continue
		}
		ds.platforms[id] = cpePlatform(string(id), dictionary)
		if ds.platforms[id].Operator == Or && len(ds.platforms[id].Children) == 0 {
			ds.undefined = append(ds.undefined, id)
		}
	}
}

func readLogicalTest(el *etree.Element, dictionary []cpeItem) Platform {
	test := Platform{Operator: operatorOf(el), Negate: flag(el, "negate", false)}
	for child := range el.ChildElementsSeq() {
		switch child.Tag {
		case "logical-test":
			test.Children = append(test.Children, readLogicalTest(child, dictionary))
		case "fact-ref":
			test.Children = append(test.Children, cpePlatform(attr(child, "name"), dictionary))
		case "check-fact-ref":
			check := &OVALCheck{Href: Href(attr(child, "href")), Definition: oval.ID(attr(child, "id-ref"))}
			test.Children = append(test.Children, Platform{OVAL: check})
		}
	}
	return test
}

// cpePlatform holds where any product that the name covers is installed.
func cpePlatform(name string, dictionary []cpeItem) Platform {
	if cpeCovers(name, linuxKernel) {
		return Platform{Operator: And}
	}
	platform := Platform{Operator: Or}
	for _, item := range dictionary {
		if cpeCovers(name, item.name) {
			platform.Children = append(platform.Children, Platform{OVAL: &item.check})
		}
	}
	return platform
}

// cpeComponents splits a CPE name, in the form "cpe:/o:vendor" or "cpe:2.3:o:vendor:*", into the part, vendor, product
// and so on. One that may be anything is empty.
func cpeComponents(name string) []string {
	name = strings.ToLower(name)
	if formatted, ok := strings.CutPrefix(name, "cpe:2.3:"); ok {
		name = strings.NewReplacer("*", "", `\`, "").Replace(formatted)
	}
	return strings.Split(strings.TrimPrefix(name, "cpe:/"), ":")
}

// cpeCovers reports whether each component of name is empty or equals the product's.
func cpeCovers(name, product string) bool {
	have := cpeComponents(product)
	for i, component := range cpeComponents(name) {
		if component != "" && (i >= len(have) || component != have[i]) {
			return false
		}
	}
	return name != ""
}

// EachOVAL visits the leaves of the platform.
func (p Platform) EachOVAL(visit func(*OVALCheck)) {
	if p.OVAL != nil {
		visit(p.OVAL)
	}
	for _, child := range p.Children {
		child.EachOVAL(visit)
	}
}

// platformLists gathers the platforms of an item and of the groups around it, outermost first.
func (it *item) platformLists() [][]PlatformID {
	var lists [][]PlatformID
	for ; it != nil; it = it.parent {
		if len(it.platforms) > 0 {
			lists = append(lists, it.platforms)
		}
	}
	slices.Reverse(lists)
	return lists
}
