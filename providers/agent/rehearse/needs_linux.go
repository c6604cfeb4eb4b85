package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"remedy/config/base/redact"
	"remedy/config/base/shell"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
	"remedy/providers/agent/sandbox/firewall"
	"remedy/providers/system/uses"
)

// needs watches what the controller's connections and the healthchecks need. At apply those are tried for real.
type needs struct {
	box          *sandbox.Box
	survey       *uses.Survey
	healthchecks []plan.Healthcheck
}

func useOf(check plan.Healthcheck, loses string) state.Use {
	return state.Use{Kind: state.ServiceUse, Name: fmt.Sprintf("the healthcheck %q", check.Name), Loses: loses,
		Evidence: "the configuration has it"}
}

func (n needs) checkServices(ctx context.Context) (problems []problem) {
	for _, check := range n.healthchecks {
		needed := slices.DeleteFunc(slices.Clone(n.survey.Services), func(v uses.Service) bool {
			return !slices.Contains(v.Ports, uses.Listener{Port: portOf(check), Protocol: "tcp"}.String())
		})
		if check.Kind == plan.ServiceCheck {
			needed = append(needed, uses.Service{Unit: check.Target})
		}
		for _, v := range needed {
			// Each way in which it goes is a problem, all in the words of the gravest, so that they are reported as one.
			gravest := ""
			for _, r := range v.Try(modelled{n.box}.Units(ctx, []string{v.Unit})) {
				if !r.Works {
					gravest = cmp.Or(gravest, r.Fate)
					problems = append(problems, costing(useOf(check, v.Name()), problemf(sid.HealthcheckBroken, check.Name+r.Key(),
						"%s, which the healthcheck %q needs, would be %s.", v.Name(), check.Name, gravest))...)
				}
			}
		}
	}
	return problems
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

func (n needs) checkFirewall(context.Context) (problems []problem) {
	s := n.survey
	if !s.Client.IsValid() {
		return nil
	}
	rules := n.box.Firewall()
	try := func(who string, port uint16) {
		c := firewall.Connection{Client: s.Client, Server: netip.AddrPortFrom(s.Server.Addr(), port), Interface: s.Interface}
		sentence := map[sandbox.Drop]string{
			sandbox.Now:          "The firewall would drop %s to port %d.",
			sandbox.FromNextBoot: "From the next boot, the firewall would drop %s to port %d.",
			sandbox.ByZones:      "Once firewalld has loaded its zones, it would refuse %s to port %d.",
		}[rules.Drops(c)]
		if sentence != "" {
			use := state.Use{Kind: state.PortUse, Name: fmt.Sprintf("%d/tcp", port), Loses: who, Evidence: "remedy connects to it"}
			problems = append(problems, costing(use, problemf(sid.FirewallShutsOut, who, sentence, who, port))...)
		}
	}
	try("remedy's connections", s.Server.Port())
	for _, check := range n.healthchecks {
		port := portOf(check)
		if slices.ContainsFunc(s.Ports, func(l uses.Listener) bool { return l.Port == port }) {
			try(fmt.Sprintf("the connections of the healthcheck %q", check.Name), port)
		}
	}
	return problems
}

// commandProbes run each command healthcheck. Most fail from the start, for want of a daemon: those can
// still show that a program has gone, and are tried only when something was deleted.
func (n needs) commandProbes() []probe {
	const patience, notFound = 10 * time.Second, 127
	var probes []probe
	for _, check := range n.healthchecks {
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
			return problemf(sid.HealthcheckBroken, subject, "The healthcheck %q would fail: %s.", check.Name,
				cmp.Or(gist(ctx, string(out)), err.Error()))
		}
		probes = append(probes, probe{writes: true, run: run, concerns: func(c sandbox.Changes) bool {
			return mayAffectServices(c) || worked && mayAffectLogin(c)
		}})
	}
	return probes
}
