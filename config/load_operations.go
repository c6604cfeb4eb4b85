package config

import (
	"cmp"
	"math"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/zclconf/go-cty/cty"

	"remedy/config/scap"
)

const (
	defaultHealthTimeout = 30 * time.Second
	defaultParallel      = 20
	defaultLibvirtURI    = "qemu:///system"
)

// attachOperations gives each host its snapshot, drain commands, healthchecks and windows.
func (l *loader) attachOperations(f fleet) {
	// Evaluating for no host in particular finds the mistakes in blocks that no host uses.
	anyHost := cty.DynamicVal
	for _, b := range l.blocks[kindSnapshot] {
		b.evaluateFor(anyHost).snapshot("")
	}
	for _, entry := range l.hosts {
		entry.Snapshot = Snapshot{Type: SnapshotFile}
		if entry.snapshot != nil {
			entry.Snapshot = entry.snapshot.evaluateFor(entry.self).snapshot(entry.Name)
		}
		for _, b := range l.blocks[kindRollout] {
			a := b.evaluateFor(entry.self, "canary", "order", "parallel", "max_failures", "max_reboots")
			entry.Drain = Drain{Before: a.text("before"), After: a.text("after")}
		}
	}
	healthchecks := map[[2]string]*block{}
	for _, b := range l.blocks[kindHealthcheck] {
		a := b.evaluateFor(anyHost)
		a.healthcheck()
		for _, entry := range l.claim(healthchecks, b, a.part(f)) {
			check := b.evaluateFor(entry.self, "tags", "hosts").healthcheck()
			entry.Healthchecks = append(entry.Healthchecks, check)
		}
	}
	windows := map[[2]string]*block{}
	for _, b := range l.blocks[kindWindow] {
		a := b.evaluate()
		window := a.window()
		for _, entry := range l.claim(windows, b, a.part(f)) {
			entry.Windows = append(entry.Windows, window)
		}
	}
}

// claim returns the hosts that the block applies to, where no block of the same name already does.
func (l *loader) claim(taken map[[2]string]*block, b *block, part scope) []*hostEntry {
	var entries []*hostEntry
	for _, entry := range l.hosts {
		key := [2]string{entry.Name, b.name()}
		switch first := taken[key]; {
		case !part.covers(entry.Host):
		case first != nil:
			l.overlap(first, b, entry.Host, strconv.Quote(b.name()))
			return entries
		default:
			taken[key], entries = b, append(entries, entry)
		}
	}
	return entries
}

func (a args) snapshot(host string) Snapshot {
	s := Snapshot{
		Type: SnapshotType(a.Labels[0]), Name: a.name(),
		Socket: a.path("socket"), Timeout: a.duration("timeout", 0),
		Create: a.text("create"), Restore: a.text("restore"), Delete: a.text("delete"), List: a.text("list"),
	}
	if s.Type == SnapshotLibvirt {
		s.URI, s.Domain = cmp.Or(a.string("uri"), defaultLibvirtURI), cmp.Or(a.string("domain"), host)
	}
	return s
}

func (a args) healthcheck() Healthcheck {
	kind := a.oneOf(string(HealthCommand), string(HealthService), string(HealthHTTP), string(HealthTCP))
	check := Healthcheck{Name: a.name(), Kind: HealthKind(kind), Target: a.text(kind), Timeout: a.duration("timeout", defaultHealthTimeout)}
	if kind == "" || !a.known(kind) {
		return check
	}
	switch target := check.Target.Reveal(); {
	case target == "":
		a.invalid(kind, "%q cannot be empty.", kind)
	case check.Target.Sensitive(): // may be only a stand-in for the value
	case check.Kind == HealthHTTP && !isHTTP(target):
		a.invalid(kind, `%q is not an HTTP address, such as "https://${self.address}/health".`, target)
	case check.Kind == HealthTCP && !isHostPort(target):
		a.invalid(kind, `%q is not a host and a port, such as "${self.address}:5432".`, target)
	case check.Kind == HealthService:
		a.word(kind)
	}
	return check
}

func isHTTP(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func isHostPort(s string) bool {
	host, port, err := net.SplitHostPort(s)
	n, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && n > 0 && host != ""
}

func (l *loader) readRollout(f fleet) Rollout {
	r := Rollout{Canary: 1, Parallel: defaultParallel}
	for _, b := range l.blocks[kindRollout] {
		a := b.evaluate("before", "after")
		r.Parallel = a.int("parallel", 1, math.MaxInt32, r.Parallel)
		r.MaxFailures = a.int("max_failures", 0, math.MaxInt32, 0)
		r.Order = a.tags("order", f)
		r.MaxReboots = a.rebootLimits(f)
		canary := a.string("canary")
		_, notNumber := strconv.ParseFloat(canary, 64)
		switch {
		case notNumber == nil || canary == "":
			r.Canary = a.int("canary", 0, math.MaxInt32, r.Canary)
		case a.checkTag(item{canary, a.at("canary")}, f): // Without the tag of a module's canary, one host still goes first.
			r.Canary, r.CanaryTag = 0, Tag(canary)
		}
	}
	return r
}

func (a args) rebootLimits(f fleet) map[Tag]int {
	const name = "max_reboots"
	v, ok := a.public(name, cty.Map(cty.Number))
	if !ok {
		return nil
	}
	limits := map[Tag]int{}
	for key, value := range v.Elements() {
		entry := a.entry(name, key.AsString())
		limit, ok := wholeNumber(value, 1, math.MaxInt32)
		if !ok {
			a.fail(entry.Value.Range().Ptr(), "Invalid "+name, "A limit must be a whole number, at least 1.")
		}
		if a.checkTag(item{key.AsString(), entry.Key.Range().Ptr()}, f) {
			limits[Tag(key.AsString())] = limit
		}
	}
	return limits
}

func (h *Host) digest() scap.Digest {
	s := h.Snapshot
	parts := []string{
		string(h.RuleSet.digest), h.User, string(h.Scanner), h.Drain.Before.Shown(), h.Drain.After.Shown(),
		s.String(), s.URI, s.Domain, s.Create.Shown(), s.Restore.Shown(), s.Delete.Shown(), s.List.Shown(),
	}
	for _, check := range h.Healthchecks {
		parts = append(parts, check.Name, string(check.Kind), check.Target.Shown(), check.Timeout.String())
	}
	// Plans of earlier versions were made without these.
	if h.NoTrialBoot || !h.Reset.Empty() {
		parts = append(parts, strconv.FormatBool(h.NoTrialBoot), h.Reset.Shown())
	}
	return scap.DigestOf(parts...)
}
