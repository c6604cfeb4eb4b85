package scap

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// Framework is the short name, in lower case, of a standard that rules refer to by its own numbers.
type Framework string

// The frameworks that reports give. Content may name others, such as "anssi" and "pcidss4".
const (
	CIS  Framework = "cis"
	NIST Framework = "nist" // SP 800-53
	STIG Framework = "stig"
	CCI  Framework = "cci" // DISA's content leads to NIST's controls only through these
)

var frameworkName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// readFrameworks takes the names from the benchmark's own references, where the SCAP Security Guide pairs each
// with the address that its rules use.
func (ds *Datastream) readFrameworks(benchmark *etree.Element) {
	for _, el := range benchmark.SelectElements("reference") {
		if name, href := strings.ToLower(text(el)), attr(el, "href"); href != "" && frameworkName.MatchString(name) {
			ds.frameworks[href] = Framework(name)
		}
	}
}

// frameworkAt knows the best-known addresses itself, for content that does not name them.
func (ds *Datastream) frameworkAt(href string) Framework {
	lower := strings.ToLower(href)
	switch {
	case ds.frameworks[href] != "":
		return ds.frameworks[href]
	case strings.Contains(lower, "cisecurity.org/") && strings.Contains(lower, "benchmark"):
		return CIS
	case strings.Contains(lower, "nist.gov/") && strings.Contains(lower, "800-53"):
		return NIST
	case strings.Contains(lower, "ssi.gouv.fr/"), strings.Contains(lower, "cyber.gouv.fr/"):
		return "anssi"
	}
	return ""
}

// Frameworks lists those whose numbers may name rules.
func (ds *Datastream) Frameworks() []Framework {
	all := append(slices.Collect(maps.Values(ds.frameworks)), CIS, NIST, STIG, CCI, "anssi")
	slices.Sort(all)
	return slices.Compact(all)
}

// Numbers lists, in order, the parts of a framework that ask for the rule. The result must not be changed.
func (r *Rule) Numbers(framework Framework) []string { return r.numbers()[framework] }

// readNumbers waits until a rule's numbers are asked for, since references are most of a benchmark's elements.
func (ds *Datastream) readNumbers(rule *Rule) map[Framework][]string {
	numbers := map[Framework][]string{STIG: slices.Clone(rule.STIGIDs)}
	for _, ident := range rule.Idents {
		if strings.HasPrefix(ident.Text, "CCI-") {
			numbers[CCI] = append(numbers[CCI], ident.Text)
		}
	}
	// A rule whose references cannot be parsed says so in its Prose.
	if root, err := rule.source.parseOnly(func(child *span) bool { return child.name == "reference" }); err == nil {
		for el := range root.ChildElementsSeq() {
			if framework, number := ds.frameworkAt(attr(el, "href")), line(el); framework != "" && number != "" {
				numbers[framework] = append(numbers[framework], number)
			}
		}
	}
	for framework, list := range numbers {
		slices.SortFunc(list, CompareNumbers)
		numbers[framework] = slices.Compact(list)
	}
	return numbers
}

// SplitNumber reads a name such as "cis:5.1.20".
func SplitNumber(name string) (framework Framework, number string, ok bool) {
	prefix, number, ok := strings.Cut(name, ":")
	return Framework(strings.ToLower(strings.TrimSpace(prefix))), strings.TrimSpace(number), ok
}

// CoversAny reports whether wanted, which may be a pattern, is one of the numbers or a section above one.
// So "5.1" covers "5.1.20" and "AC-6" covers "AC-6(1)", but "5.1.2" does not cover "5.1.20".
func CoversAny(wanted string, numbers []string) bool {
	wanted = strings.ToLower(wanted)
	return wanted != "" && slices.ContainsFunc(numbers, func(number string) bool {
		number = strings.ToLower(number)
		if rest, ok := strings.CutPrefix(number, wanted); ok && (rest == "" || strings.ContainsAny(rest[:1], ".( ")) {
			return true
		}
		matched, _ := path.Match(wanted, number) // A malformed pattern matches nothing.
		return matched
	})
}

var digitsOrOthers = regexp.MustCompile(`\d+|\D+`)

// CompareNumbers orders a framework's numbers as its document does, with 5.1.2 before 5.1.10.
func CompareNumbers(a, b string) int {
	byPart := slices.CompareFunc(digitsOrOthers.FindAllString(a, -1), digitsOrOthers.FindAllString(b, -1), func(a, b string) int {
		x, notX := strconv.Atoi(a)
		y, notY := strconv.Atoi(b)
		if notX != nil || notY != nil {
			return strings.Compare(a, b)
		}
		return cmp.Compare(x, y)
	})
	return cmp.Or(byPart, strings.Compare(a, b))
}
