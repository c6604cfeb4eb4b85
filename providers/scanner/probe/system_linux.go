package probe

import (
	"context"
	"errors"

	"remedy/config/scap/oval"
)

// systemProbe returns the probe for a kind of object that is not a file, or nil.
func systemProbe(kind oval.Kind) Probe {
	switch kind {
	case "dpkginfo":
		return collectDpkgInfo
	case "rpminfo":
		return collectRPMInfo
	case "rpmverify", "rpmverifyfile":
		return collectRPMVerifyFile
	case "systemdunitproperty":
		return collectUnitProperty
	case "systemdunitdependency":
		return collectUnitDependency
	case "sysctl":
		return collectSysctl
	case "partition":
		return collectPartition
	case "password":
		return collectPassword
	case "shadow":
		return collectShadow
	case "environmentvariable", "environmentvariable58":
		return collectEnvironment
	case "process58":
		return collectProcess
	case "selinuxboolean":
		return collectSELinuxBoolean
	case "selinuxsecuritycontext":
		return collectSecurityContext
	case "routingtable":
		return liveOnly(collectRoutes)
	case "uname":
		return liveOnly(collectUname)
	case "interface":
		return liveOnly(collectInterface)
	case "inetlisteningservers":
		return liveOnly(collectListeningServers)
	default:
		return nil
	}
}

// liveOnly is for a probe that asks the running kernel, which says nothing about an offline root.
func liveOnly(probe Probe) Probe {
	return func(ctx context.Context, h *Host, q *Query) error {
		if h.Offline() {
			return ErrNotApplicable
		}
		return probe(ctx, h, q)
	}
}

// appendEach appends a text field of the same name for each value.
func appendEach(fields []Field, name string, values []string) []Field {
	for _, value := range values {
		fields = append(fields, String(name, value))
	}
	return fields
}

// isLookup reports whether only the entity's own values can match it.
func isLookup(e *Entity) bool { return !e.Nil && e.Operation == oval.Equals }

// toolError counts as unsupported, so that no rule takes a tool's failure for an absence.
type toolError struct{ error }

func (toolError) Is(target error) bool { return target == errors.ErrUnsupported }
