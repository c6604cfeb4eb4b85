package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"remedy/planner/state"
)

// Exit statuses of systemctl.
const (
	statusInactive = 3
	statusNoUnit   = 5
)

// systemctl leaves unit files to the real tool, which can work without a manager, and models the rest.
func (b *Box) systemctl(c call) reply {
	offline := reply{RunReal: true, Env: []string{"SYSTEMD_OFFLINE=1"},
		Args: slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return arg == "--now" })}
	elsewhere := c.has("--user", "--global") || len(c.values("--root", "--root")) > 0
	if b.host.SystemState == "" || elsewhere || c.has("--version") {
		return offline
	}
	words := c.operands("-p", "-P", "--property", "-t", "--type", "--state", "-s", "--signal", "-n", "--lines", "-o", "--output",
		"--kill-who", "--kill-whom", "--job-mode")
	verb, units := cmp.Or(first(words), "list-units"), words[min(1, len(words)):]
	var r reply
	switch verb {
	case "is-system-running":
		r = reply{Out: b.host.SystemState + "\n"}
	case "daemon-reload", "daemon-reexec", "reset-failed":
	case "start", "restart", "reload-or-restart", "stop", "reload", "try-restart", "condrestart", "try-reload-or-restart", "force-reload":
		r = b.drive(verb, units)
	case "kill":
		r = b.kill(c, units)
	case "enable", "disable", "mask":
		if c.has("--now") {
			b.drive(map[bool]string{true: "start", false: "stop"}[verb == "enable"], units)
		}
		return offline
	case "is-active", "is-failed", "status":
		r = b.askState(verb, units)
	case "show":
		r = b.show(c, units)
	case "list-units":
		r = b.listUnits(units)
	case "unmask", "reenable", "preset", "preset-all", "is-enabled", "list-unit-files", "get-default", "set-default",
		"cat", "link", "revert", "add-wants", "add-requires":
		return offline
	default:
		r = unmodelled(b, c)
	}
	if c.has("-q", "--quiet") && strings.HasPrefix(verb, "is-") {
		r.Out = ""
	}
	return r
}

// kill is a stop only with a signal that ends a daemon. The others have it reload, or reopen its logs.
func (b *Box) kill(c call, units []string) reply {
	signal := strings.TrimPrefix(first(c.values("-s", "--signal")), "SIG")
	if slices.Contains([]string{"", "TERM", "15", "KILL", "9", "INT", "2", "QUIT", "3"}, signal) {
		return b.drive("kill", units)
	}
	return unmodelled(b, c)
}

func (b *Box) drive(verb string, names []string) (r reply) {
	links := unitLinks()
	for _, name := range names {
		u := b.unit(name, links)
		stops := verb == "stop" || verb == "kill"
		starts := !u.Active && slices.Contains([]string{"start", "restart", "reload-or-restart"}, verb)
		switch {
		case !u.Exists && !u.Active || u.Masked && starts:
			r = failure(statusNoUnit, "Failed to", verb, u.Name+": the unit is masked or not found.")
			continue
		case stops:
			b.live.active[u.Name] = false
		case starts:
			b.live.active[u.Name] = true
		}
		if starts || u.Active && verb != "start" {
			b.record(state.UnitEffect, verb+" "+u.Name)
			// Nothing that the daemon itself would do happens here.
			b.guessed = b.guessed || !stops
		}
		if u.Name == nftablesUnit && !stops && (starts || u.Active) {
			r = outcome(loadNftables(&b.live.firewall))
		}
	}
	return r
}

func (b *Box) askState(verb string, names []string) reply {
	r, links := reply{Status: statusInactive}, unitLinks()
	wanted := map[bool]string{true: "failed", false: "active"}[verb == "is-failed"]
	for _, name := range names {
		is := first(b.properties(name, links)["ActiveState"])
		r.Out += is + "\n"
		if is == wanted {
			r.Status = 0
		}
	}
	return r
}

func (b *Box) show(c call, names []string) reply {
	valuesOnly := c.values("-P", "-P")
	wanted, links := append(c.values("-p", "--property"), valuesOnly...), unitLinks()
	var out strings.Builder
	for _, unit := range names {
		p, listed := b.properties(unit, links), wanted
		if len(listed) == 0 {
			listed = slices.Sorted(maps.Keys(p))
		}
		for _, name := range listed {
			if len(valuesOnly) == 0 && !c.has("--value") {
				out.WriteString(name + "=")
			}
			out.WriteString(strings.Join(p[name], " ") + "\n")
		}
	}
	return reply{Out: out.String()}
}

func (b *Box) listUnits(patterns []string) reply {
	names := slices.Sorted(maps.Keys(b.host.Units))
	for name := range b.live.active {
		if b.host.Units[name] == nil {
			names = append(names, name)
		}
	}
	var out strings.Builder
	links := unitLinks()
	for _, name := range names {
		named := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
		if len(patterns) > 0 && !slices.ContainsFunc(patterns, named) {
			continue
		}
		if p := b.properties(name, links); first(p["Id"]) == name && first(p["ActiveState"]) != "inactive" {
			fmt.Fprintln(&out, name, first(p["LoadState"]), first(p["ActiveState"]), first(p["SubState"]))
		}
	}
	return reply{Out: out.String()}
}
