package config

import (
	"slices"
	"testing"
)

func TestJumpHostsAreFound(t *testing.T) {
	host := func(name, address, jump string) *Host {
		return &Host{Name: name, Connection: Connection{Address: address, Port: 22, ProxyJump: jump}}
	}
	gate := host("gate", "2001:db8::1", "")
	findJumpHosts([]*Host{
		gate, host("by-name", "", "GATE"), host("by-address", "", "other,ops@[2001:db8::1]:22"),
		host("other-port", "", "gate:2222"), host("direct", "", ""),
	})
	if want := []string{"by-name", "by-address"}; !slices.Equal(gate.JumpedBy, want) {
		t.Errorf("JumpedBy = %v, want %v", gate.JumpedBy, want)
	}
}
