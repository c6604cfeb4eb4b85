// Package inventory reads lists of hosts that are kept outside the configuration: CSV, YAML, and the
// JSON that `ansible-inventory --list` prints. Start at Parse.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"remedy/config/document"
)

const (
	maxHosts   = document.MaxEntries
	maxColumns = 200
)

var errTooMany = fmt.Errorf("it lists more hosts than the limit of %d", maxHosts)

// Host is one entry. Only Name and Address are always set.
type Host struct {
	Name, Address, Port, User, IdentityFile, Profile string

	Tags []string          // sorted
	Vars map[string]string // every other field that has a plain value
}

// Parse returns the hosts, sorted by name. The file's name tells the format.
func Parse(name, text string) ([]Host, error) {
	var hosts []Host
	var err error
	switch strings.ToLower(path.Ext(name)) {
	case ".csv", ".tsv":
		hosts, err = parseCSV(text)
	case ".yaml", ".yml":
		hosts, err = parseDocument(text)
	case ".json":
		hosts, err = parseDocument(text)
		if err != nil {
			err = cmp.Or(document.CheckJSON(text), err)
		}
	default:
		err = errors.New("an inventory is a .csv, .tsv, .yaml, .yml or .json file; convert any other with `ansible-inventory --list`")
	}
	if err == nil {
		err = sortAndCheck(hosts)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return hosts, nil
}

func sortAndCheck(hosts []Host) error {
	if len(hosts) == 0 {
		return errors.New("it lists no hosts")
	}
	if len(hosts) > maxHosts {
		return errTooMany
	}
	slices.SortFunc(hosts, func(a, b Host) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(hosts); i++ {
		if hosts[i].Name == hosts[i-1].Name {
			return fmt.Errorf("the host %q is listed twice", hosts[i].Name)
		}
	}
	return nil
}

// record is a host's fields by their names in the file.
type record map[string]string

// take removes the fields with these names, and returns the first that is not empty.
func (r record) take(names ...string) string {
	var value string
	for _, name := range names {
		value = cmp.Or(value, r[name])
		delete(r, name)
	}
	return value
}

// plainHost reads a record in remedy's own terms.
func plainHost(r record) (Host, error) {
	// Beside a name, a host name is the address; beside an address, it is the name.
	hostname := r.take("hostname", "host_name", "host", "fqdn")
	h := Host{
		Name: cmp.Or(r.take("name"), hostname), Address: cmp.Or(r.take("address", "ip", "ip_address"), hostname),
		Port: r.take("port"), User: r.take("user"), IdentityFile: r.take("identity_file"), Profile: r.take("profile"),
		Tags: strings.FieldsFunc(r.take("tags"), func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(",;|", c) }),
		Vars: r,
	}
	h.Name, h.Address = cmp.Or(h.Name, h.Address), cmp.Or(h.Address, h.Name)
	h.Tags = slices.Compact(slices.Sorted(slices.Values(h.Tags)))
	if h.Name == "" {
		return h, errors.New(`the host has neither a "name" nor an "address"`)
	}
	return h, nil
}

// fieldName makes "Identity File" and "identity-file" the same field.
func fieldName(s string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(s, "-", " "))), "_")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
