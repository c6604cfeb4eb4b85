package scap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap/oval"
)

// LoadFeed reads a vendor's OVAL, and makes no rules of it. The result has only a Name, a SHA256 and a Feed.
func LoadFeed(path string) (*Datastream, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return ParseFeed(path, data)
}

// ParseFeed is LoadFeed for a file that is already in memory.
func ParseFeed(name string, data []byte) (*Datastream, error) {
	root, err := parseRoot(name, data, ovalTag)
	if err != nil {
		return nil, err
	}
	doc, err := readDefinitions(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	ds := newDatastream(name)
	ds.SHA256 = Sum(data)
	ds.Feed, err = oval.NewFeed(doc)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return ds, nil
}

// AdvisorySeverity reads the words of Red Hat, SUSE and Canonical.
func AdvisorySeverity(word string) Severity {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "critical", "important", "high":
		return SeverityHigh
	case "moderate", "medium":
		return SeverityMedium
	case "low", "negligible":
		return SeverityLow
	}
	return SeverityUnknown
}

var cveID = regexp.MustCompile(`\bCVE-\d{4}-\d{4,}\b`)

// CVEsIn lists, sorted, the CVEs that the texts name.
func CVEsIn(texts ...string) []string {
	ids := cveID.FindAllString(strings.Join(texts, " "), -1)
	slices.Sort(ids)
	return slices.Compact(ids)
}

var advisoryID = regexp.MustCompile(`\b(?:CVE|DSA|DLA|USN|LSN|RH[SBE]A|RLSA|ALSA|ELSA|ALAS\d*|FEDORA|SUSE)-[A-Za-z0-9:.-]*\d`)

// AdvisoryIn finds the first id of a CVE or of a vendor's advisory. It is empty if the text has none.
func AdvisoryIn(text string) string { return advisoryID.FindString(text) }
