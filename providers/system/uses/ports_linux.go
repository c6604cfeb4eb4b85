package uses

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"remedy/config/base/phrase"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// firstEphemeralPort starts the ports that the kernel hands out, which differ from one start of a program to the next.
const firstEphemeralPort = 32768

// socket is a listening or a connected one.
type socket struct {
	protocol string
	local    netip.AddrPort
	// peer is not valid for a listener.
	peer netip.Addr
}

// readSockets maps the link that stands for each socket in /proc/PID/fd to it.
func readSockets() map[string]socket {
	const established, unconnected, listening = 1, 7, 10
	sockets := map[string]socket{}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return sockets
	}
	address := func(ip net.IP) netip.Addr {
		parsed, _ := netip.AddrFromSlice(ip)
		return parsed.Unmap()
	}
	link := func(inode uint64) string { return "socket:[" + strconv.FormatUint(inode, 10) + "]" }
	tcp4, _ := proc.NetTCP()  //nolint:staticcheck // netlink, its replacement, would load the tcp_diag module
	tcp6, _ := proc.NetTCP6() //nolint:staticcheck // as above
	for _, s := range append(tcp4, tcp6...) {
		found := socket{protocol: "tcp", local: netip.AddrPortFrom(address(s.LocalAddr), uint16(s.LocalPort))}
		if s.St == established {
			found.peer = address(s.RemAddr)
		}
		if s.St == established || s.St == listening {
			sockets[link(s.Inode)] = found
		}
	}
	udp4, _ := proc.NetUDP()
	udp6, _ := proc.NetUDP6()
	for _, s := range append(udp4, udp6...) {
		// Clients bind UDP ports too: DHCP's, ephemeral ones, and those of control channels on loopback.
		if s.St == unconnected && s.LocalPort < firstEphemeralPort && s.LocalPort != 68 && s.LocalPort != 546 && !s.LocalAddr.IsLoopback() {
			sockets[link(s.Inode)] = socket{protocol: "udp", local: netip.AddrPortFrom(address(s.LocalAddr), uint16(s.LocalPort))}
		}
	}
	return sockets
}

// Listeners lists the ports of this host, without their owners.
func Listeners() []Listener { return listeners(readSockets(), nil, nil) }

// listeners has one entry for each port and protocol.
func listeners(sockets map[string]socket, processes []process, units []unitFacts) []Listener {
	byPort := map[string]*Listener{}
	name := func(s socket) string { return Listener{Port: s.local.Port(), Protocol: s.protocol}.String() }
	for _, s := range sockets {
		if !s.peer.IsValid() {
			l := cmp.Or(byPort[name(s)], &Listener{Port: s.local.Port(), Protocol: s.protocol})
			l.Outside, byPort[name(s)] = l.Outside || !s.local.Addr().IsLoopback(), l
		}
	}
	for _, s := range sockets {
		if l := byPort[name(s)]; l != nil && s.peer.IsValid() && !s.peer.IsLoopback() {
			l.Peers = append(l.Peers, s.peer)
		}
	}
	for _, p := range processes {
		for _, target := range p.open {
			if s, ok := sockets[target]; ok && !s.peer.IsValid() && p.PID != 1 && byPort[name(s)].Program == "" {
				byPort[name(s)].Program, byPort[name(s)].Unit = p.program, p.unit
			}
		}
	}
	var all []Listener
	for _, l := range byPort {
		const mostPeers = 8
		slices.SortFunc(l.Peers, netip.Addr.Compare)
		l.Peers = slices.Compact(l.Peers)
		l.Peers, l.Unit = l.Peers[:min(len(l.Peers), mostPeers)], cmp.Or(l.Unit, socketUnit(*l, units))
		all = append(all, *l)
	}
	slices.SortFunc(all, func(a, b Listener) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Protocol, b.Protocol))
	})
	return all
}

func socketUnit(l Listener, units []unitFacts) string {
	suffix := fmt.Sprintf(":%d (%s)", l.Port, map[string]string{"tcp": "Stream", "udp": "Datagram"}[l.Protocol])
	for _, u := range units {
		if u.state().Active && slices.ContainsFunc(u["Listen"], func(at string) bool { return strings.HasSuffix(at, suffix) }) {
			return u.get("Id")
		}
	}
	return ""
}

// entrance finds the interface that has the address or, for want of an address, the first that has any.
func entrance(wanted netip.Addr) (netip.Addr, string) {
	interfaces, _ := net.Interfaces()
	for _, candidate := range interfaces {
		addresses, _ := candidate.Addrs()
		for _, address := range addresses {
			prefix, _ := netip.ParsePrefix(address.String())
			if have := prefix.Addr(); have == wanted || !wanted.IsValid() && have.IsGlobalUnicast() {
				return have, candidate.Name
			}
		}
	}
	return wanted, ""
}

func (s *Survey) isLogin(l Listener) bool { return l.Protocol == "tcp" && l.Port == s.Server.Port() }

// served lists the ports that someone may rely on. The controller's own is tried by a real login.
func (s *Survey) served() []Listener {
	return slices.DeleteFunc(slices.Clone(s.Ports), func(l Listener) bool {
		return s.isLogin(l) || l.Port >= firstEphemeralPort && len(l.Peers) == 0
	})
}

// OpenPorts lists the ports that a firewall must leave open, as in 80/tcp.
func (s *Survey) OpenPorts() (ports []string) {
	for _, l := range s.Ports {
		if l.Outside && (s.isLogin(l) || l.Port < firstEphemeralPort || len(l.Peers) > 0) {
			ports = append(ports, l.String())
		}
	}
	return ports
}

func (s *Survey) portProbe(system System) Probe {
	return Probe{
		Reads:   under(FirewallFiles()...),
		Effects: []state.EffectKind{state.FirewallEffect, state.UnitEffect},
		Try: func(ctx context.Context) []Result {
			return append(s.tryFirewall(ctx, system), s.tryListeners(ctx, system)...)
		},
	}
}

// FirewallFiles are the files and directories that decide which firewall is loaded at boot.
func FirewallFiles() []string {
	return []string{"/etc/systemd", "/etc/nftables.conf", "/etc/nftables", "/etc/nftables.d", "/etc/sysconfig", "/etc/firewalld",
		"/etc/NetworkManager"}
}

func portResult(l Listener, loses string) Result {
	evidence := cmp.Or(l.Unit, path.Base(cmp.Or(l.Program, "a program"))) + " listens on it"
	if len(l.Peers) > 0 {
		evidence += "; clients are connected"
	}
	use := state.Use{Kind: state.PortUse, Name: l.String(), Loses: loses, Evidence: evidence}
	return Result{Use: use, SID: sid.PortClosed, Item: l.String(), Group: "port " + l.String()}
}

// tryFirewall follows a connection from each peer or, where there is none, from the controller.
func (s *Survey) tryFirewall(ctx context.Context, system System) (results []Result) {
	ports := slices.DeleteFunc(s.served(), func(l Listener) bool { return !l.Outside })
	if len(ports) == 0 {
		return nil
	}
	drops := system.Firewall(ctx)
	for _, l := range ports {
		try := func(loses string, client netip.Addr) {
			server := s.Address
			if !server.IsValid() || server.Is4() != client.Is4() {
				server = client.Next()
			}
			r := portResult(l, loses)
			r.Why = drops(Connection{netip.AddrPortFrom(client, 50000), netip.AddrPortFrom(server, l.Port), s.Interface, l.Protocol == "udp"})
			r.Works = r.Why == ""
			results = append(results, r)
		}
		// This address is reserved for examples, so that no rule names it. Nothing is sent to it.
		stranger := netip.AddrFrom4([4]byte{203, 0, 113, 7})
		for _, peer := range l.Peers {
			try("connections from "+peer.String(), peer)
		}
		// Where the clients are known, a fix may shut out all others.
		if len(l.Peers) == 0 {
			try("connections from outside", cmp.Or(s.Client.Addr(), stranger))
		}
	}
	return results
}

func (s *Survey) tryListeners(ctx context.Context, system System) (results []Result) {
	now, known := system.Listeners()
	// A program in somebody's login session comes and goes as they please.
	ports := slices.DeleteFunc(s.served(), func(l Listener) bool { return l.Unit == "" || l.Port >= firstEphemeralPort })
	if !known || len(ports) == 0 {
		return nil
	}
	var names []string
	for _, l := range ports {
		names = append(names, l.Unit)
	}
	units := system.Units(ctx, names)
	for _, l := range ports {
		i := slices.IndexFunc(now, func(other Listener) bool { return other.String() == l.String() })
		r := portResult(l, "its listener")
		// The loss of the whole service is reported as that.
		r.Works = !units[l.Unit].Active || i >= 0 && (now[i].Outside || !l.Outside)
		r.Why, r.EndsAtBoot, r.MayReturn = l.Unit+" no longer listens there", !units[l.Unit].Enabled, true
		results = append(results, r)
	}
	return results
}

// surveyTunnels looks for a session of sshd that holds a socket besides its client's.
func surveyTunnels(sockets map[string]socket, processes []process, caller Caller) string {
	if len(caller.JumpedBy) > 0 {
		return "remedy reaches " + phrase.Some(caller.JumpedBy, 3) + " through it"
	}
	for _, p := range processes {
		if !strings.HasPrefix(p.name, "sshd") || p.UID == 0 {
			continue
		}
		held := map[string]bool{}
		for _, target := range p.open {
			if _, ok := sockets[target]; ok {
				held[target] = true
			}
		}
		if len(held) > 1 {
			return "a tunnel is open"
		}
	}
	return ""
}
