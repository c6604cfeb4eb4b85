package apt

import "strings"

// StatusFile is dpkg's list of packages.
const StatusFile = dpkgDir + "/status"

// Entry is one package's paragraph in the status file.
type Entry struct {
	Name, Architecture, Version string
	// Source is set if it differs from the package: a name, and a version in brackets if that differs too.
	Source string
	// Status is what is wanted of the package, a flag, and its state, as in "install ok installed".
	Status string
	// PerArchitecture says that the package may be installed for several architectures at once.
	PerArchitecture bool
}

// ParseStatus reads the text of a status file.
func ParseStatus(text string) (entries []Entry) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if entry := parseEntry(paragraph); entry.Name != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func parseEntry(paragraph string) (e Entry) {
	for line := range strings.Lines(paragraph) {
		if line[0] == ' ' {
			continue
		}
		key, value, _ := strings.Cut(line, ":")
		switch key {
		case "Package":
			e.Name = strings.TrimSpace(value)
		case "Status":
			e.Status = strings.TrimSpace(value)
		case "Architecture":
			e.Architecture = strings.TrimSpace(value)
		case "Version":
			e.Version = strings.TrimSpace(value)
		case "Source":
			e.Source = strings.TrimSpace(value)
		case "Multi-Arch":
			e.PerArchitecture = strings.TrimSpace(value) == "same"
		}
	}
	return e
}

// ID is the name that dpkg gives the package's files in its info directory.
func (e Entry) ID() string {
	if e.PerArchitecture {
		return e.Name + ":" + e.Architecture
	}
	return e.Name
}

func (e Entry) state() string { return e.Status[strings.LastIndexByte(e.Status, ' ')+1:] }

// Installed reports whether the package's programs are on the host, even if it is only half set up.
func (e Entry) Installed() bool {
	return e.state() != "" && e.state() != "not-installed" && e.state() != "config-files"
}
