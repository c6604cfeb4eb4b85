package live

import "testing"

func TestSysctlFollows(t *testing.T) {
	for _, c := range []struct {
		name, written string
		want          bool
	}{
		{"net/ipv4/conf/eth0/forwarding", "net/ipv4/ip_forward", true},
		{"net/ipv4/conf/all/accept_redirects", "net/ipv4/conf/all/forwarding", true},
		{"net/ipv6/conf/lo/accept_ra", "net/ipv6/conf/default/accept_ra", true},
		{"vm/dirty_ratio", "vm/dirty_bytes", true},
		{"net/ipv6/conf/all/forwarding", "net/ipv4/ip_forward", false},
		{"net/ipv4/conf/eth1/rp_filter", "net/ipv4/conf/eth0/rp_filter", false},
		{"vm/swappiness", "vm/overcommit_memory", false},
	} {
		if got := SysctlFollows(c.name, c.written); got != c.want {
			t.Errorf("%s after a write of %s: got %t", c.name, c.written, got)
		}
	}
}
