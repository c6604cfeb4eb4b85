package planner

import (
	"maps"
	"path/filepath"
	"slices"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// The names in plan.Basis.Settings that are not those of a connection's arguments.
const (
	settingScanner    = "scanner"
	settingSnapshot   = "snapshot"
	settingDatastream = "datastream"
)

// settingDigests covers what else a host's configuration makes remedy run or contact, beside the checks, fixes
// and commands that a plan shows. They are digests, since a password command may hold the password.
func settingDigests(host *config.Host) map[string]scap.Digest {
	digests := connectionDigests(host.Connection)
	if host.Scanner == config.ScannerOscap {
		digests[settingScanner] = scap.DigestOf(string(host.Scanner))
	}
	if s := host.Snapshot; s.URI != "" || s.Socket != "" {
		// The socket's directory differs from one checkout to the next.
		digests[settingSnapshot] = scap.DigestOf(s.URI, s.Domain, filepath.Base(s.Socket))
	}
	if ds := host.Profile.Datastream; ds != nil && ds.Fetched {
		digests[settingDatastream] = scap.DigestOf(ds.Source)
	}
	if len(digests) == 0 {
		return nil
	}
	return digests
}

func connectionDigests(c config.Connection) map[string]scap.Digest {
	digests := map[string]scap.Digest{}
	for argument, value := range c.Indirections() {
		digests[argument] = scap.DigestOf(value)
	}
	return digests
}

func skipHost(format string, args ...any) *sid.Finding {
	return new(sid.StepNotApproved.Findingf("the host was left alone, since "+format, args...).WithWayOut("Review a new plan."))
}

// refuseHost says why the host must not even be contacted, or returns nil.
func refuseHost(approved *plan.Host, host *config.Host) *sid.Finding {
	digests := settingDigests(host)
	// The fetch of a datastream is refused while the configuration loads, and each fix is approved by its script.
	delete(digests, settingDatastream)
	if approved != nil && approved.Basis.Settings == nil && approved.Basis.Config == host.Digest {
		// A plan of an earlier version has no settings, but the digest of its configuration covers these two.
		delete(digests, settingScanner)
		delete(digests, settingSnapshot)
	}
	if refusal := refuseSettings(approved, digests); refusal != nil {
		return refusal
	}
	var now plan.Host
	describeSurroundings(host, &now)
	sameCommands := slices.Equal(now.Commands, approved.Commands) && slices.Equal(now.Healthchecks, approved.Healthchecks)
	if !sameCommands || now.Snapshot != approved.Snapshot {
		return skipHost("its healthchecks, snapshot or controller commands differ from the approved ones")
	}
	return nil
}

func refuseSettings(approved *plan.Host, digests map[string]scap.Digest) *sid.Finding {
	if approved == nil || approved.Status != state.OK {
		return skipHost("the approved plan does not hold it")
	}
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		if digests[name] != approved.Basis.Settings[name] {
			return skipHost("the approved plan was not made with its %s", name)
		}
	}
	return nil
}

// CheckConnection refuses to reach a host in a way that the approved plan was not made with. It needs only the
// host's name and connection, and so serves while the configuration loads.
func CheckConnection(approved *plan.Plan, host *config.Host) error {
	if refusal := refuseSettings(approved.Host(host.Name), connectionDigests(host.Connection)); refusal != nil {
		return *refusal
	}
	return nil
}

// ApprovesSource reports whether the approved plan was made with a datastream from the URL or remote path.
func ApprovesSource(approved *plan.Plan, source string) bool {
	digest := scap.DigestOf(source)
	return slices.ContainsFunc(approved.Hosts, func(h plan.Host) bool { return h.Basis.Settings[settingDatastream] == digest })
}

// CheckMachine refuses a machine other than the approved one. An address may change, or come to lead elsewhere.
func CheckMachine(approved *plan.Host, facts state.Facts) error {
	if !approved.Basis.Describes(facts) {
		return *skipHost("the approved plan was made for another machine, called %q", approved.Basis.Hostname)
	}
	return nil
}
