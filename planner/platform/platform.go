// Package platform answers what kind of host this is, what a path means on it, and which daemon reads that path.
// It is tables and no I/O, so the planner and the agent give the same answers. Start at Platform, Classify and Daemons.
package platform

import (
	"cmp"
	"slices"
	"strings"
)

// Platform is a host's operating system, as os-release(5) names it. The zero value is an unknown one.
type Platform struct {
	ID      string   `json:"id"`
	Like    []string `json:"like,omitempty"`
	Version string   `json:"version,omitempty"`
}

// Family is a group of systems that share their package manager and the layout of /etc. It is empty if unknown.
type Family string

// The families.
const (
	Debian Family = "debian"
	RedHat Family = "redhat"
	SUSE   Family = "suse"
)

// familyOf knows the ids of os-release, and the vendors in the CPE names of content.
func familyOf(name string) Family {
	switch name {
	case "debian", "ubuntu", "canonical":
		return Debian
	case "rhel", "fedora", "centos", "rocky", "almalinux", "ol", "amzn", "redhat", "fedoraproject", "oracle", "amazon":
		return RedHat
	case "suse", "sles", "opensuse":
		return SUSE
	default:
		return ""
	}
}

// Family goes by the system's own id, and then by those that it says it is like.
func (p Platform) Family() Family {
	for _, id := range slices.Concat([]string{p.ID}, p.Like) {
		if family := familyOf(id); family != "" {
			return family
		}
	}
	return ""
}

// OSRelease is the variables of an os-release file.
type OSRelease map[string]string

// ParseOSRelease reads the text of the file.
func ParseOSRelease(text string) OSRelease {
	release := OSRelease{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			release[name] = strings.Trim(value, `"'`)
		}
	}
	return release
}

// Platform is the system that the file describes.
func (r OSRelease) Platform() Platform {
	p := Platform{ID: r["ID"], Version: r["VERSION_ID"]}
	if like := strings.Fields(r["ID_LIKE"]); len(like) > 0 {
		p.Like = like
	}
	return p
}

// OfContent is the system that a benchmark is written for, going by its platforms, such as
// "cpe:/o:debian:debian_linux:13". Fixes go by it, since a scan refuses a host of any other.
func OfContent[Name ~string](platforms []Name) Platform {
	for _, name := range platforms {
		words := strings.FieldsFunc(string(name), func(r rune) bool { return r < 'a' || r > 'z' })
		if i := slices.IndexFunc(words, func(word string) bool { return familyOf(word) != "" }); i >= 0 {
			return Platform{ID: words[i]}
		}
	}
	return Platform{}
}

// IsNamed reports whether a vendor's name for a system, such as "Oracle Linux 8" or "cpe:/o:redhat:enterprise_linux:8",
// is one for this system. Versions count by their first number, but for Ubuntu's.
func (p Platform) IsNamed(name string) bool {
	vendor := cmp.Or(map[string]string{"rhel": "redhat", "ol": "oracle", "amzn": "amazon"}[p.ID], p.ID)
	if p.Family() == SUSE {
		vendor = "suse"
	}
	name = strings.ToLower(name)
	numbers := strings.FieldsFunc(name, func(r rune) bool { return r != '.' && (r < '0' || r > '9') })
	release := func(version string) string {
		if major, _, _ := strings.Cut(version, "."); p.ID != "ubuntu" {
			return major
		}
		return version
	}
	return vendor != "" && strings.Contains(strings.ReplaceAll(name, " ", ""), vendor) &&
		slices.ContainsFunc(numbers, func(number string) bool { return release(number) == release(p.Version) })
}
