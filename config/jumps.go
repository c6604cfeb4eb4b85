package config

import (
	"net/url"
	"strconv"
	"strings"
)

// findJumpHosts sets JumpedBy. A hop means a host if it has its name or address, and no other port.
func findJumpHosts(hosts []*Host) {
	known := map[string][]*Host{}
	for _, h := range hosts {
		name, address := strings.ToLower(h.Name), strings.ToLower(h.Address)
		known[name] = append(known[name], h)
		if address != "" && address != name {
			known[address] = append(known[address], h)
		}
	}
	for _, h := range hosts {
		for hop := range strings.SplitSeq(h.ProxyJump, ",") {
			at, err := url.Parse("ssh://" + strings.TrimPrefix(hop, "ssh://"))
			if err != nil {
				continue // connecting reports it
			}
			for _, jump := range known[strings.ToLower(at.Hostname())] {
				if jump != h && (at.Port() == "" || jump.Port == 0 || at.Port() == strconv.Itoa(jump.Port)) {
					jump.JumpedBy = append(jump.JumpedBy, h.Name)
				}
			}
		}
	}
}
