package sandbox

import (
	"context"
	"os"
	"strings"

	"remedy/providers/agent/sandbox/firewall"
	"remedy/providers/system/tool"
)

// FirewallText is the host's packet filter, as its tools print it.
type FirewallText struct {
	Nft      string
	Iptables map[firewall.Family]string
}

// readFirewall asks only where the kernel has the code already, because asking would load it.
func (h *Host) readFirewall(ctx context.Context) error {
	exists := func(name string) bool { _, err := os.Stat(name); return err == nil }
	output := func(args ...string) string {
		text, _ := tool.Output(ctx, args...) // the tool may not be installed
		return text
	}
	nftables := exists("/sys/module/nf_tables") || !exists("/proc/modules")
	if nftables {
		h.Firewall.Nft = output("/usr/sbin/nft", "list", "ruleset")
	}
	h.Firewall.Iptables = map[firewall.Family]string{}
	for family, name := range map[firewall.Family]string{firewall.IPv4: "ip", firewall.IPv6: "ip6"} {
		if tables, _ := os.ReadFile("/proc/net/" + name + "_tables_names"); len(tables) > 0 {
			h.Firewall.Iptables[family] = output("/usr/sbin/" + name + "tables-legacy-save")
		} else if nftables {
			h.Firewall.Iptables[family] = output("/usr/sbin/" + name + "tables-nft-save")
		}
	}
	return nil
}

// ruleset models the text. What the model cannot read it leaves out: it then sees less harm, not more.
func (t FirewallText) ruleset() firewall.Ruleset {
	var rules firewall.Ruleset
	_ = rules.Nft(t.Nft, os.DirFS("/"))
	for family, text := range t.Iptables {
		if strings.Contains(text, "*filter") {
			// nft lists the same table, without the matches.
			_ = rules.Nft("delete table "+string(family)+" filter", nil)
			_ = rules.Restore(family, text, true)
		}
	}
	return rules
}

// Firewall is a host's packet filter as it is now, and as the next boot would load it.
type Firewall struct {
	now, atBoot firewall.Ruleset
	// zones says that firewalld is running or enabled.
	zones bool
}

// Drop says when a connection would be dropped.
type Drop int

// The answers. Where the model cannot tell, it says Never.
const (
	Never Drop = iota + 1
	Now
	FromNextBoot
	ByZones
)

// Drops follows a connection through the rules.
func (f Firewall) Drops(c firewall.Connection) Drop {
	switch {
	case f.now.Admits(c) == firewall.No:
		return Now
	case f.atBoot.Admits(c) == firewall.No:
		return FromNextBoot
	case f.zones && firewall.ZonesRefuse(os.DirFS("/"), c):
		return ByZones
	}
	return Never
}

func firewallFrom(now firewall.Ruleset, firewalldRuns bool) Firewall {
	links := unitLinks()
	f := Firewall{now: now, atBoot: now.Clone(), zones: firewalldRuns || enabled(firewalldUnit, links)}
	if enabled(nftablesUnit, links) {
		_ = loadNftables(&f.atBoot) // a script that fails loads nothing
	}
	return f
}

// HostFirewall reads the real one, outside any sandbox.
func HostFirewall(ctx context.Context) Firewall {
	var h Host
	_ = h.readFirewall(ctx) // it leaves out what it cannot read
	return firewallFrom(h.Firewall.ruleset(), false)
}

// Firewall returns the packet filter as the fixes have left it.
func (b *Box) Firewall() Firewall {
	b.mu.Lock()
	defer b.mu.Unlock()
	return firewallFrom(b.live.firewall.Clone(), b.unit(firewalldUnit, unitLinks()).Active)
}
