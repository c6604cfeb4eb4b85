package rehearse

import (
	"context"

	"remedy/providers/agent/sandbox"
	"remedy/providers/agent/sandbox/firewall"
	"remedy/providers/system/uses"
)

// modelled is the sandbox as the probes of uses see it.
type modelled struct{ box *sandbox.Box }

func (m modelled) Units(_ context.Context, names []string) map[string]uses.Unit {
	units := map[string]uses.Unit{}
	for i, u := range m.box.Units(names...) {
		units[names[i]] = uses.Unit{Exists: u.Exists, Masked: u.Masked, Enabled: u.Enabled, Active: u.Active}
	}
	return units
}

func (m modelled) Firewall(context.Context) func(uses.Connection) string {
	return dropsOf(m.box.Firewall())
}

func (modelled) Listeners() ([]uses.Listener, bool) { return nil, false }

// Host is the running host as the probes of uses see it. The guard of an apply tries them on it.
type Host struct{}

// Units implements uses.System.
func (Host) Units(ctx context.Context, names []string) map[string]uses.Unit {
	return uses.Units(ctx, names)
}

// Firewall implements uses.System, with the same model as a rehearsal.
func (Host) Firewall(ctx context.Context) func(uses.Connection) string {
	return dropsOf(sandbox.HostFirewall(ctx))
}

// Listeners implements uses.System.
func (Host) Listeners() ([]uses.Listener, bool) { return uses.Listeners(), true }

func dropsOf(f sandbox.Firewall) func(uses.Connection) string {
	return func(c uses.Connection) string {
		return map[sandbox.Drop]string{
			sandbox.Now:          "the firewall drops them",
			sandbox.FromNextBoot: "the firewall drops them from the next boot",
			sandbox.ByZones:      "firewalld's zones refuse them",
		}[f.Drops(firewall.Connection(c))]
	}
}
