package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/lab"
)

// manageNetwork hands the container's interface, $nic, to NetworkManager and firewalld.
const manageNetwork = `
address=$(ip -o -4 address show $nic | awk '{print $4}')
echo PerSourcePenalties no >/etc/ssh/sshd_config.d/test.conf
rm /etc/network/interfaces.d/$nic
systemctl reload dbus; systemctl restart ssh firewalld NetworkManager
nmcli connection add type ethernet con-name lab ifname $nic ip4 $address ipv6.method disabled
nmcli device set $nic managed yes; nmcli connection up lab`

const describeFirewalld = `firewall-cmd --query-panic || true; firewall-cmd --list-all-zones; firewall-cmd --list-all-policies
	nmcli -g connection.zone,ipv4.dns,IP4.DNS connection show lab`

func firewalldHost(t *testing.T) *lab.Host {
	h := lab.Container(t, lab.Options{})
	h.Install(t, "firewalld", "network-manager")
	h.Run(t, "nic=$(ip -o route get "+lab.ControllerAddress+" | cut -d' ' -f3)"+manageNetwork)
	return h
}

func TestARollbackGoesThroughFirewalldAndNetworkManager(t *testing.T) {
	t.Parallel()
	h := firewalldHost(t)
	h.Run(t, "firewall-cmd --add-port 81/tcp; firewall-cmd --add-forward-port port=82:proto=tcp:toport=80")
	before := h.Run(t, describeFirewalld)
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "running", fix: `firewall-cmd --remove-port 81/tcp; firewall-cmd --remove-service dhcpv6-client; firewall-cmd --add-masquerade
			firewall-cmd --policy allow-host-ipv6 --add-rich-rule 'rule family=ipv4 source address=192.0.2.1 drop'`},
		trialRule{id: "permanent", fix: "firewall-cmd --permanent --zone work --add-service http; firewall-cmd --reload"},
		trialRule{id: "profile", fix: "nmcli connection modify lab connection.zone work ipv4.dns 127.0.0.1; nmcli connection up lab"}))
	c.run(t, 0, applyAtOnce()...)
	h.Run(t, "firewall-cmd --get-active-zones | grep -x work")
	c.run(t, 0, rollBackAtOnce()...)
	if diff := cmp.Diff(before, h.Run(t, describeFirewalld)); diff != "" {
		t.Errorf("after the rollback (-want +got):\n%s", diff)
	}
	// This fails if the rule has been written behind the daemon's back.
	h.Run(t, "firewall-cmd --remove-port 81/tcp; ! nft list ruleset | grep 'dport 81 '")
}

func TestFirewalldKeepsWhatWasOpenedByHand(t *testing.T) {
	t.Parallel()
	h := firewalldHost(t)
	h.Run(t, "firewall-cmd --add-port 81/tcp")
	c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(
		trialRule{id: "files_only", fix: "firewall-cmd --permanent --remove-service dhcpv6-client; firewall-cmd --permanent --add-service http"}))
	want := func(open string) {
		t.Helper()
		if got := h.Run(t, "echo $(firewall-cmd --list-services; firewall-cmd --list-ports)"); got != open {
			t.Errorf("open: %s, want %s", got, open)
		}
	}
	c.run(t, 0, applyAtOnce()...)
	want("http ssh 81/tcp")
	h.Run(t, "firewall-cmd --add-port 82/tcp")
	c.run(t, 0, rollBackAtOnce()...)
	want("dhcpv6-client ssh 81/tcp 82/tcp")
}

func TestNoFixIsBlamedForAServiceThatEndsWhenIdle(t *testing.T) {
	t.Parallel()
	h := firewalldHost(t)
	// The bus starts the dispatcher for each event of the network, and it ends 10 s after the last.
	h.Run(t, `printf '#!/bin/sh\nuntil test -e /etc/ran-slow; do sleep 0.2; done\n' | install /dev/stdin /etc/NetworkManager/dispatcher.d/slow
		nmcli connection up lab; systemctl is-enabled NetworkManager-dispatcher; systemctl is-active NetworkManager-dispatcher`)
	slow := trialRule{id: "slow", fix: "while systemctl --quiet is-active NetworkManager-dispatcher; do sleep 0.5; done"}
	newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(slow)).run(t, 0, applyAtOnce()...)
}

func TestTheGuardUndoesALockOutByFirewalld(t *testing.T) {
	t.Parallel()
	for name, fix := range map[scap.RuleID]string{
		"zone":    "nmcli connection modify lab connection.zone block",
		"running": "firewall-cmd --remove-service ssh",
	} {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			h := firewalldHost(t)
			before := h.Run(t, describeFirewalld)
			c := newController(t, siteRulesOnly, h.HCL(lab.Deploy), trialRulesHCL(trialRule{id: name, fix: fix}, trialRule{id: "harmless"}))
			wantRuleOutcomes(t, c.run(t, 3, applyAtOnce()...), map[scap.RuleID]sid.SID{name: sid.RuleUndone, "harmless": sid.RuleFixed})
			wantAccess(t, h.Endpoint, lab.Deploy)
			if diff := cmp.Diff(before, h.Run(t, describeFirewalld)); diff != "" {
				t.Errorf("after the undo (-want +got):\n%s", diff)
			}
		})
	}
}
