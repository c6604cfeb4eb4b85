package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/state"
	"remedy/providers/agent/sandbox/firewall"
)

const (
	nftablesUnit  = "nftables.service"
	firewalldUnit = "firewalld.service"
)

var nftFile = regexp.MustCompile(`(?m)^ExecStart=\S*nft -f (\S+)`)

// loadNftables does what starting the unit does.
func loadNftables(rules *firewall.Ruleset) error {
	unit, err := os.ReadFile(fragmentPath(nftablesUnit))
	if found := nftFile.FindSubmatch(unit); found != nil {
		return rules.Nft(fmt.Sprintf("include %q", found[1]), os.DirFS("/"))
	}
	return err
}

func firewallEffects(before, after firewall.Ruleset) []state.Effect {
	const listed = 12
	var lines []string
	was, is := before.Lines(), after.Lines()
	for _, side := range []struct {
		verb      string
		in, notIn []string
	}{{"add ", is, was}, {"remove ", was, is}} {
		other := slices.Sorted(slices.Values(side.notIn))
		for _, line := range side.in {
			if _, kept := slices.BinarySearch(other, line); !kept {
				lines = append(lines, side.verb+line)
			}
		}
	}
	if len(lines) > listed {
		lines = append(lines[:listed], fmt.Sprintf("and %d more", len(lines)-listed))
	}
	effects := make([]state.Effect, len(lines))
	for i, line := range lines {
		effects[i] = state.Effect{Kind: state.FirewallEffect, Detail: line}
	}
	return effects
}

func (c call) readsInput() bool {
	if strings.HasSuffix(c.Tool, "tables-restore") {
		return len(c.restoreFiles()) == 0
	}
	return c.Tool == "nft" && c.has("-", "/dev/stdin")
}

func (c call) restoreFiles() []string { return c.operands("-T", "--table", "-w", "--wait", "-W", "-M") }

// script returns the standard input, or the first of the files.
func (c call) script(files []string) (string, error) {
	if c.readsInput() {
		return c.Input, nil
	}
	name := files[0]
	if !filepath.IsAbs(name) {
		name = filepath.Join(c.Dir, name)
	}
	text, err := os.ReadFile(name)
	return string(text), err
}

func (c call) family() firewall.Family {
	if strings.HasPrefix(c.Tool, "ip6") {
		return firewall.IPv6
	}
	return firewall.IPv4
}

func outcome(err error) reply {
	if err != nil {
		return failure(1, err.Error())
	}
	return reply{}
}

func (b *Box) nft(c call) reply {
	// The model cannot print a ruleset, so a check that lists one proves nothing.
	b.guessed = true
	script := strings.Join(c.operands("-I", "--includepath"), " ")
	if files := c.values("-f", "--file"); len(files) > 0 {
		var err error
		script, err = c.script(files)
		if err != nil {
			return outcome(err)
		}
	}
	rules := &b.live.firewall
	switch {
	case script == "list ruleset":
		return reply{Out: b.host.Firewall.Nft}
	case c.has("-c", "--check"):
		rules = new(rules.Clone())
	}
	return outcome(rules.Nft(script, os.DirFS("/")))
}

func (b *Box) iptables(c call) reply {
	b.guessed = true
	if c.has("-V", "--version") {
		// The real tool opens its socket first, and ufw wants a version.
		return reply{Out: c.Tool + " v1.8.9 (nf_tables)\n"}
	}
	return outcome(b.live.firewall.Iptables(c.family(), c.Args))
}

func (b *Box) iptablesRestore(c call) reply {
	b.guessed = true
	text, err := c.script(c.restoreFiles())
	if err != nil || c.has("-t", "--test") {
		return outcome(err)
	}
	return outcome(b.live.firewall.Restore(c.family(), text, !c.has("-n", "--noflush")))
}

// firewallCmd gives what concerns the permanent configuration to firewall-offline-cmd, which needs no daemon.
func (b *Box) firewallCmd(c call) reply {
	const notRunning = 252
	aboutDefault := slices.ContainsFunc(c.Args, func(arg string) bool { return strings.Contains(arg, "et-default-zone") })
	switch {
	case c.has("-h", "--help"):
		return runReal(c.Args...)
	case !b.unit("firewalld", unitLinks()).Active:
		return failure(notRunning, "FirewallD is not running")
	case !c.has("--permanent") && !aboutDefault:
		return unmodelled(b, c)
	}
	b.guessed = true
	offline := reply{RunReal: true, Instead: "/usr/bin/firewall-offline-cmd"}
	for _, arg := range c.Args {
		// There, the short name is an option of lokkit's, which takes no zone.
		if name, _, _ := strings.Cut(arg, "="); name == "--remove-service" {
			arg = strings.Replace(arg, name, name+"-from-zone", 1)
		}
		if arg != "--permanent" {
			offline.Args = append(offline.Args, arg)
		}
	}
	return offline
}
