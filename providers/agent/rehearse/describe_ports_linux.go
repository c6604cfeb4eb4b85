package rehearse

import (
	"net/netip"
	"slices"

	"remedy/config/base/subtree"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
	"remedy/providers/system/uses"
)

func changesFirewall(changes sandbox.Changes) bool {
	return slices.ContainsFunc(changes.Effects, func(e state.Effect) bool { return e.Kind == state.FirewallEffect }) ||
		slices.ContainsFunc(changes.Files, func(c sandbox.Change) bool {
			return !c.ByPackage && subtree.Within(c.Path, "/etc/nftables.conf", "/etc/nftables", "/etc/firewalld")
		})
}

// portsBehind follows a stranger's connection to each port that the host serves. Nothing is sent.
func portsBehind(firewall sandbox.Firewall, survey *uses.Survey) *state.Ports {
	const clientPort, unusedPort = 50000, 28417
	stranger, drops := netip.AddrFrom4([4]byte{203, 0, 113, 7}), dropsOf(firewall)
	server := survey.Address
	if !server.Is4() {
		server = stranger.Next()
	}
	closed := func(port uint16, udp bool) bool {
		return drops(uses.Connection{
			Client: netip.AddrPortFrom(stranger, clientPort), Server: netip.AddrPortFrom(server, port), Interface: survey.Interface, UDP: udp,
		}) != ""
	}
	ports := &state.Ports{OthersClosed: closed(unusedPort, false)}
	for _, l := range survey.Ports {
		switch {
		case !l.Outside:
		case closed(l.Port, l.Protocol == "udp"):
			ports.Closed = append(ports.Closed, l.String())
		default:
			ports.Open = append(ports.Open, l.String())
		}
	}
	return ports
}
