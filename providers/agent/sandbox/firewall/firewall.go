// Package firewall follows nft and iptables commands, and tells whether a connection would still
// get through. It stands in for the kernel, where trying a rule would load modules on the host.
//
// Start at [Ruleset], or for firewalld at [ZonesRefuse].
// A match that it does not know makes the answer [Maybe], never a guess.
package firewall

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Answer is a truth value. The smaller of two is their conjunction.
type Answer int

// The answers.
const (
	No Answer = iota + 1
	Maybe
	Yes
)

func answer(b bool) Answer {
	if b {
		return Yes
	}
	return No
}

func (a Answer) not() Answer { return Yes + No - a }

// Connection is one to the host, by TCP unless it says otherwise.
type Connection struct {
	Client, Server netip.AddrPort
	// Interface is the one that it arrives on.
	Interface string
	UDP       bool
}

type packet struct {
	from, to netip.AddrPort
	in, out  string
	state    string
	udp      bool
}

// Family is an address family, as nft names it.
type Family string

// The families that filter IP traffic.
const (
	IPv4 Family = "ip"
	IPv6 Family = "ip6"
	both Family = "inet"
)

func (p packet) family() Family {
	if p.from.Addr().Is4() {
		return IPv4
	}
	return IPv6
}

type verdict int

const (
	next verdict = iota + 1
	accept
	drop
	back
	jump
	goTo
)

type match func(packet) Answer

type rule struct {
	text    string
	matches []match
	verdict verdict
	target  string
}

type tableID struct {
	family Family
	name   string
}

type chainID struct {
	tableID
	name string
}

type chain struct {
	// hook is empty for a chain that is only jumped to.
	hook  string
	drops bool // its policy
	rules []rule
}

// Ruleset is a host's packet filter. The zero value has no rules.
type Ruleset struct {
	chains map[chainID]chain
}

// Clone returns a copy that later commands do not affect.
func (r Ruleset) Clone() Ruleset { return Ruleset{maps.Clone(r.chains)} }

func (r *Ruleset) put(id chainID, c chain) {
	if r.chains == nil {
		r.chains = map[chainID]chain{}
	}
	r.chains[id] = c
}

// insert never writes to the old slice, which clones share.
func (r *Ruleset) insert(id chainID, at int, added rule) {
	c := r.chains[id]
	c.rules = slices.Insert(slices.Clone(c.rules), min(at, len(c.rules)), added)
	r.put(id, c)
}

// Lines describes each policy and rule, chain by chain.
func (r Ruleset) Lines() []string {
	name := func(id chainID) string { return fmt.Sprintf("%s %s %s", id.family, id.tableID.name, id.name) }
	var lines []string
	for _, id := range slices.SortedFunc(maps.Keys(r.chains), func(a, b chainID) int { return strings.Compare(name(a), name(b)) }) {
		if r.chains[id].drops {
			lines = append(lines, name(id)+": policy drop")
		}
		for _, rule := range r.chains[id].rules {
			lines = append(lines, name(id)+": "+rule.text)
		}
	}
	return lines
}

// Admits tells whether a new connection can be made and used.
func (r Ruleset) Admits(c Connection) Answer {
	return min(
		r.passes("input", packet{from: c.Client, to: c.Server, in: c.Interface, state: "new", udp: c.UDP}),
		r.passes("output", packet{from: c.Server, to: c.Client, out: c.Interface, state: "established", udp: c.UDP}),
		r.passes("input", packet{from: c.Client, to: c.Server, in: c.Interface, state: "established", udp: c.UDP}),
	)
}

// passes needs every chain on the hook to accept, so their order does not matter.
func (r Ruleset) passes(hook string, p packet) Answer {
	result := Yes
	for id, c := range r.chains {
		if c.hook != hook || id.family != both && id.family != p.family() {
			continue
		}
		ends := walk{r, p, map[chainID]outcomes{}}.chain(id)
		accepted, dropped := ends.accepted || ends.returned && !c.drops, ends.dropped || ends.returned && c.drops
		switch {
		case !accepted:
			return No
		case dropped:
			result = Maybe
		}
	}
	return result
}

// outcomes are the ways in which a packet may leave a chain.
type outcomes struct{ accepted, dropped, returned bool }

type walk struct {
	Ruleset
	packet packet
	seen   map[chainID]outcomes
}

func (w walk) chain(id chainID) (ends outcomes) {
	if known, ok := w.seen[id]; ok {
		return known
	}
	w.seen[id] = outcomes{returned: true} // the kernel refuses a loop
	defer func() { w.seen[id] = ends }()
	for _, rule := range w.chains[id].rules {
		matched := Yes
		for _, m := range rule.matches {
			matched = min(matched, m(w.packet))
		}
		if matched == No || rule.verdict == next {
			continue
		}
		here, resumes := outcomes{rule.verdict == accept, rule.verdict == drop, rule.verdict == back}, false
		if rule.verdict == jump || rule.verdict == goTo {
			here = w.chain(chainID{id.tableID, rule.target})
			if rule.verdict == jump {
				resumes, here.returned = here.returned, false
			}
		}
		ends = outcomes{ends.accepted || here.accepted, ends.dropped || here.dropped, ends.returned || here.returned}
		if matched == Yes && !resumes {
			return ends
		}
	}
	ends.returned = true
	return ends
}

func always(a Answer) match { return func(packet) Answer { return a } }

// field tests one property of a packet against one value.
type field func(p packet, value string) Answer

func (f field) anyOf(values []string, negate bool) match {
	return func(p packet) Answer {
		result := No
		for _, value := range values {
			result = max(result, f(p, strings.Trim(value, `"`)))
		}
		if negate {
			return result.not()
		}
		return result
	}
}

func sourceAddress(p packet, v string) Answer      { return hasAddress(v, p.from.Addr()) }
func destinationAddress(p packet, v string) Answer { return hasAddress(v, p.to.Addr()) }
func sourcePort(p packet, v string) Answer         { return hasPort(v, p.from.Port()) }
func destinationPort(p packet, v string) Answer    { return hasPort(v, p.to.Port()) }
func inInterface(p packet, v string) Answer        { return isInterface(v, p.in) }
func outInterface(p packet, v string) Answer       { return isInterface(v, p.out) }
func connectionState(p packet, v string) Answer    { return answer(strings.EqualFold(v, p.state)) }

func protocol(p packet, v string) Answer {
	names := []string{"tcp", "6", "all", "0"}
	if p.udp {
		names[0], names[1] = "udp", "17"
	}
	return answer(slices.Contains(names, strings.ToLower(v)))
}

func hasAddress(value string, addr netip.Addr) Answer {
	if prefix, err := netip.ParsePrefix(value); err == nil {
		return answer(prefix.Contains(addr))
	}
	from, to, isRange := strings.Cut(value, "-")
	if !isRange {
		to = from
	}
	first, err1 := netip.ParseAddr(from)
	last, err2 := netip.ParseAddr(to)
	if err1 != nil || err2 != nil {
		return Maybe
	}
	return answer(first.Compare(addr) <= 0 && addr.Compare(last) <= 0)
}

func hasPort(value string, port uint16) Answer {
	if known, ok := map[string]uint16{"ssh": 22, "http": 80, "https": 443}[value]; ok {
		return answer(known == port)
	}
	from, to, isRange := strings.Cut(strings.Replace(value, ":", "-", 1), "-")
	if !isRange {
		to = from
	}
	first, err1 := strconv.Atoi(from)
	last, err2 := strconv.Atoi(to)
	if err1 != nil || err2 != nil {
		return Maybe
	}
	return answer(first <= int(port) && int(port) <= last)
}

func isInterface(value, name string) Answer {
	if value == "" || strings.ContainsAny(value[:1], "@$0123456789") {
		return Maybe
	}
	if prefix := strings.TrimRight(value, "*+"); prefix != value {
		return answer(strings.HasPrefix(name, prefix))
	}
	return answer(value == name)
}
