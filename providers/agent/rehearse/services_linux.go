package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"remedy/config/base/redact"
	"remedy/config/base/shell"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/providers/agent/ports"
	"remedy/providers/agent/sandbox"
	"remedy/providers/agent/sandbox/firewall"
)

// services watches what the host is there for.
type services struct {
	box *sandbox.Box
	surroundings
	healthchecks []plan.Healthcheck
}

// loss is one way in which a service goes.
type loss string

const (
	removed  loss = "removed"
	stopped  loss = "stopped"
	masked   loss = "masked"
	disabled loss = "disabled, and not start at the next boot"
)

func (s services) losses(program, unit string) []loss {
	var all []loss
	u := s.box.Unit(unit)
	for _, c := range []struct {
		loss
		holds bool
	}{
		{removed, program != "" && !exists(program) || unit != "" && !u.Exists},
		{stopped, unit != "" && !u.Active},
		{masked, unit != "" && u.Masked},
		{disabled, unit != "" && !u.Enabled},
	} {
		if c.holds {
			all = append(all, c.loss)
		}
	}
	return all
}

// lost gives one problem for each loss, all in the words of the gravest, so that they are reported as one.
func lost(s sid.SID, losses []loss, who string) []problem {
	var problems []problem
	for _, l := range losses {
		problems = append(problems, problemf(s, who+string(l), "%s would be %s.", who, losses[0])...)
	}
	return problems
}

func (s services) check(context.Context) []problem {
	var problems []problem
	for _, l := range s.Listeners {
		unit := cmp.Or(l.Unit, s.socketUnit(l))
		losses, name := s.losses(l.Program, unit), cmp.Or(unit, path.Base(l.Program))
		problems = append(problems, lost(l.Hazard(), losses, fmt.Sprintf("%s, which listens on port %s,", name, l))...)
		for _, check := range s.healthchecks {
			if l.Protocol == "tcp" && portOf(check) == l.Port {
				problems = append(problems, lost(sid.HealthcheckBroken, losses, neededBy(name, check))...)
			}
		}
	}
	for _, check := range s.healthchecks {
		if check.Kind == plan.ServiceCheck {
			problems = append(problems, lost(sid.HealthcheckBroken, s.losses("", check.Target), neededBy(check.Target, check))...)
		}
	}
	return problems
}

func neededBy(name string, check plan.Healthcheck) string {
	return fmt.Sprintf("%s, which the healthcheck %q needs,", name, check.Name)
}

func (s services) socketUnit(l ports.Listener) string {
	units := s.box.Host().Units
	suffix := fmt.Sprintf(":%d (%s)", l.Port, map[string]string{"tcp": "Stream", "udp": "Datagram"}[l.Protocol])
	for _, name := range slices.Sorted(maps.Keys(units)) {
		if slices.ContainsFunc(units[name]["Listen"], func(at string) bool { return strings.HasSuffix(at, suffix) }) {
			return name
		}
	}
	return ""
}

// portOf is the port to which the controller connects for a healthcheck, or 0.
func portOf(check plan.Healthcheck) uint16 {
	var port string
	switch check.Kind {
	case plan.TCPCheck:
		_, port, _ = net.SplitHostPort(check.Target)
	case plan.HTTPCheck:
		if target, err := url.Parse(check.Target); err == nil {
			port = cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme])
		}
	default:
	}
	number, _ := strconv.ParseUint(port, 10, 16)
	return uint16(number)
}

func (s services) checkFirewall(context.Context) []problem {
	if !s.Client.IsValid() {
		return nil
	}
	now, atBoot := s.box.Firewalls()
	firewalld := s.box.Unit("firewalld")
	var problems []problem
	try := func(who string, port uint16) {
		c := firewall.Connection{Client: s.Client, Server: netip.AddrPortFrom(s.Server.Addr(), port), Interface: s.Interface}
		if now.Admits(c) == firewall.No {
			problems = append(problems, problemf(sid.FirewallShutsOut, who, "The firewall would drop %s to port %d.", who, port)...)
		} else if atBoot.Admits(c) == firewall.No {
			problems = append(problems, problemf(sid.FirewallShutsOut, who, "From the next boot, the firewall would drop %s to port %d.", who, port)...)
		}
		if (firewalld.Active || firewalld.Enabled) && firewall.ZonesRefuse(os.DirFS("/"), c) {
			problems = append(problems, problemf(sid.FirewallShutsOut, "zones "+who, "Once firewalld has loaded its zones, it would refuse %s to port %d.", who, port)...)
		}
	}
	try("remedy's connections", s.Server.Port())
	for _, check := range s.healthchecks {
		port := portOf(check)
		if slices.ContainsFunc(s.Listeners, func(l ports.Listener) bool { return l.Port == port }) {
			try(fmt.Sprintf("the connections of the healthcheck %q", check.Name), port)
		}
	}
	return problems
}

// commandTrials run each command healthcheck. Most fail from the start, for want of a daemon: those can
// still show that a program has gone, and are tried only when something was deleted.
func (s services) commandTrials() []trial {
	const patience, notFound = 10 * time.Second, 127
	var trials []trial
	for _, check := range s.healthchecks {
		if check.Kind != plan.CommandCheck {
			continue
		}
		worked := false
		run := func(ctx context.Context) []problem {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			redact.From(ctx).Learn(slices.Values([]string{check.Target}))
			cmd := shell.Command(ctx, "bash", check.Target)
			cmd.WaitDelay = time.Second
			out, err := cmd.CombinedOutput()
			if err == nil {
				worked = true
				return nil
			}
			exit, ran := errors.AsType[*exec.ExitError](err)
			subject := strconv.FormatBool(ran && exit.ExitCode() == notFound)
			return problemf(sid.HealthcheckBroken, subject, "The healthcheck %q would fail: %s.", check.Name, cmp.Or(gist(ctx, string(out)), err.Error()))
		}
		trials = append(trials, trial{writes: true, run: run, concerns: func(c sandbox.Changes) bool {
			return mayAffectServices(c) || worked && mayAffectLogin(c)
		}})
	}
	return trials
}
