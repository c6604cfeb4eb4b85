// Package probe collects the facts that OVAL objects ask for.
//
// Start with Collect. A Probe answers a Query with Items, reading through a Host, which confines
// paths to the scanned root and remembers what was read for the length of one scan.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remedy/config/scap/oval"
)

// A Probe adds to q each item that q's entities select; adding none means that the object does not
// exist. Any error but the two below makes the object an error. An error for something that may not
// be read must wrap fs.ErrPermission and name it. Probes are called concurrently.
type Probe func(ctx context.Context, h *Host, q *Query) error

var (
	// ErrNotApplicable says that the host has no such things, as an offline root has no sockets.
	ErrNotApplicable = errors.New("not applicable to this host")
	// ErrNotCollected says that such things may exist, but could not be asked for.
	ErrNotCollected = errors.New("could not be collected")
)

// Collect runs the probe for q's kind. For a kind without one, the error wraps errors.ErrUnsupported.
func Collect(ctx context.Context, h *Host, q *Query) error {
	probe := fileProbe(q.Kind)
	if probe == nil && slices.Contains(systemKinds(), q.Kind) {
		probe = systemProbe(q.Kind)
	}
	if probe == nil {
		return fmt.Errorf(`remedy's scanner cannot collect %s objects, though scanner = "oscap" may: %w`, q.Kind, errors.ErrUnsupported)
	}
	return probe(ctx, h, q)
}

// Supports reports whether the scanner collects objects of a kind on Linux. It answers on any system.
func Supports(kind oval.Kind) bool {
	return kind == oval.KindVariable || fileProbe(kind) != nil || slices.Contains(systemKinds(), kind)
}

// systemKinds lists the kinds for which systemProbe has a probe on Linux.
func systemKinds() []oval.Kind {
	return []oval.Kind{
		"dpkginfo", "environmentvariable", "environmentvariable58", "inetlisteningservers", "interface", "partition", "password",
		"process58", "routingtable", "rpminfo", "rpmverify", "rpmverifyfile", "selinuxboolean", "selinuxsecuritycontext", "shadow",
		"sysctl", "systemdunitdependency", "systemdunitproperty", "uname",
	}
}

func fileProbe(kind oval.Kind) Probe {
	switch kind {
	case "family":
		return collectFamily
	case oval.KindShellCommand:
		return collectCommand
	case fileKind:
		return collectFiles
	case "fileextendedattribute":
		return collectXattrs
	case "filehash":
		return collectOldHashes
	case "filehash58":
		return collectHashes
	case "symlink":
		return collectSymlinks
	case "textfilecontent54":
		return collectText
	case "xmlfilecontent":
		return collectXML
	default:
		return nil
	}
}

func collectFamily(_ context.Context, _ *Host, q *Query) error {
	q.Add(NewItem(String("family", "unix")))
	return nil
}
