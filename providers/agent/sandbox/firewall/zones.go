package firewall

import (
	"cmp"
	"encoding/xml"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ZonesRefuse reports whether firewalld, with the permanent configuration below root, is sure to refuse the connection.
// Whatever might let it in and is not modelled, such as a rich rule or a policy, makes the answer false.
func ZonesRefuse(root fs.FS, c Connection) bool {
	policies, _ := fs.Glob(root, "etc/firewalld/policies/*.xml")
	_, noDirectRules := fs.Stat(root, "etc/firewalld/direct.xml")
	if c.Interface == "" || c.Interface == "lo" || len(policies) > 0 || noDirectRules == nil {
		return false
	}
	for _, name := range zonesOf(root, c) {
		zone, ok := readDefinition(root, "zones", name)
		if !ok || zone.mayAdmit(root, c, 0) {
			return false
		}
	}
	return true
}

// definition is a file of firewalld.zone(5) or firewalld.service(5).
type definition struct {
	Target      string    `xml:"target,attr"`
	Interfaces  []element `xml:"interface"`
	Sources     []element `xml:"source"`
	Services    []element `xml:"service"`
	Includes    []element `xml:"include"`
	Ports       []element `xml:"port"`
	Forwards    []element `xml:"forward-port"`
	SourcePorts []element `xml:"source-port"`
	Protocols   []element `xml:"protocol"`
	RichRules   []element `xml:"rule"`
}

type element struct {
	Name     string `xml:"name,attr"`
	Service  string `xml:"service,attr"`
	Address  string `xml:"address,attr"`
	Port     string `xml:"port,attr"`
	Protocol string `xml:"protocol,attr"`
	Value    string `xml:"value,attr"`
}

func readDefinition(root fs.FS, kind, name string) (d definition, ok bool) {
	for _, dir := range []string{"etc", "usr/lib"} {
		if text, err := fs.ReadFile(root, path.Join(dir, "firewalld", kind, name+".xml")); err == nil {
			return d, xml.Unmarshal(text, &d) == nil
		}
	}
	return d, false
}

func (d definition) mayAdmit(root fs.FS, c Connection, depth int) bool {
	const deepest = 8 // services may include each other
	carries := func(name string) bool { return protocol(packet{udp: c.UDP}, name) == Yes }
	return d.Target == "ACCEPT" || len(d.RichRules) > 0 || depth > deepest ||
		slices.ContainsFunc(d.Protocols, func(e element) bool { return carries(e.Value) }) ||
		slices.ContainsFunc(d.SourcePorts, func(e element) bool { return carries(e.Protocol) }) ||
		slices.ContainsFunc(slices.Concat(d.Ports, d.Forwards), func(e element) bool {
			return carries(e.Protocol) && hasPort(e.Port, c.Server.Port()) != No
		}) ||
		slices.ContainsFunc(slices.Concat(d.Services, d.Includes), func(e element) bool {
			service, ok := readDefinition(root, "services", cmp.Or(e.Name, e.Service))
			return !ok || service.mayAdmit(root, c, depth+1)
		})
}

// zonesOf lists every zone that the connection may fall into. Which of NetworkManager's profiles is up is not known.
func zonesOf(root fs.FS, c Connection) []string {
	zones := slices.Concat(settings(root, "etc/NetworkManager/system-connections/*", "zone"),
		settings(root, "etc/sysconfig/network-scripts/ifcfg-*", "ZONE"))
	own, _ := fs.Glob(root, "etc/firewalld/zones/*.xml")
	shipped, _ := fs.Glob(root, "usr/lib/firewalld/zones/*.xml")
	bound := false
	for _, file := range append(own, shipped...) {
		name := strings.TrimSuffix(path.Base(file), ".xml")
		zone, ok := readDefinition(root, "zones", name)
		byInterface := slices.ContainsFunc(zone.Interfaces, func(e element) bool { return isInterface(e.Name, c.Interface) == Yes })
		bySource := slices.ContainsFunc(zone.Sources, func(e element) bool { return hasAddress(e.Address, c.Client.Addr()) != No })
		bound = bound || byInterface
		if !ok || byInterface || bySource {
			zones = append(zones, name)
		}
	}
	if bound {
		return zones
	}
	return append(zones, cmp.Or(append(settings(root, "etc/firewalld/firewalld.conf", "DefaultZone"), "public")...))
}

// settings lists the values that the matching files give to a key.
func settings(root fs.FS, pattern, key string) (values []string) {
	files, _ := fs.Glob(root, pattern)
	for _, file := range files {
		text, _ := fs.ReadFile(root, file)
		for line := range strings.Lines(string(text)) {
			name, value, _ := strings.Cut(line, "=")
			value = strings.Trim(value, " \t\r\n\"'")
			if strings.TrimSpace(name) == key && value != "" {
				values = append(values, value)
			}
		}
	}
	return values
}
