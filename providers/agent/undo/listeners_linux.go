package undo

import (
	"cmp"
	"context"
	"slices"

	"remedy/providers/agent/ports"
	"remedy/providers/agent/wire"
)

// servicesToKeep lists the listeners that a checkpoint's fixes must leave running. What the run itself has started it
// may stop again, and a program in somebody's login session comes and goes as they please.
func servicesToKeep(earlier []*segment) []ports.Listener {
	return slices.DeleteFunc(ports.Listeners(), func(l ports.Listener) bool {
		return l.Unit == "" && l.Program != "" || len(earlier) > 0 && !slices.ContainsFunc(earlier[0].Services, samePort(l))
	})
}

func samePort(l ports.Listener) func(ports.Listener) bool {
	return func(other ports.Listener) bool { return other.Port == l.Port && other.Protocol == l.Protocol }
}

// lostServices finds the listeners whose port is closed and whose unit has ended. A daemon that runs on may close a
// port, since that is what some rules ask of it.
func lostServices(ctx context.Context, services []ports.Listener) (problems []wire.Problem) {
	now := ports.Listeners()
	for _, l := range services {
		if slices.ContainsFunc(now, samePort(l)) || l.Unit != "" && !ended(ctx, l.Unit) {
			continue
		}
		problems = append(problems, wire.Problem{Name: cmp.Or(l.Unit, "a socket unit"), Hazard: l.Hazard(), Port: l.String()})
	}
	return problems
}

// ended gives a unit that is on its way up or down the benefit of the doubt.
func ended(ctx context.Context, unit string) bool {
	state, _ := unitProperty(ctx, unit, "SubState") // what cannot be asked is not blamed
	return state == "dead" || state == "failed" || state == "auto-restart"
}
