package rehearse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/lab"
	"remedy/providers/scanner"
	"remedy/providers/transport"
)

// rule is a site's own rule. Without a check, it passes once its fix has run.
type rule struct {
	id         scap.RuleID
	check, fix string
	accept     []sid.SID
	source     plan.Source
}

// controller is remedy's end of a connection to a lab host.
type controller struct {
	*agent.Client
	request agent.RehearseRequest
	// untried is a part of the one thing that the sandbox should say it could not try, if there is any.
	untried string
}

func connect(t testing.TB, h *lab.Host, user lab.User, opts agent.Options) *controller {
	t.Helper()
	dialer, err := transport.NewDialer(t.Context(), transport.SSH{
		Address: h.Address, Port: h.Port, User: string(user), IdentityFile: h.IdentityFile, KnownHosts: h.KnownHosts,
	})
	must(t, err)
	conn, err := dialer.Dial(t.Context())
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	opts.Sudo, opts.Binaries = user != lab.Root, &agent.Binaries{Self: lab.Binary(t)}
	client, err := agent.Connect(t.Context(), conn, opts)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return &controller{Client: client, request: agent.RehearseRequest{Login: conn.Login(), SudoPassword: opts.SudoPassword}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type rehearsal struct{ state.Rehearsal }

func (c *controller) rehearse(t testing.TB, rules ...rule) rehearsal {
	t.Helper()
	checks, steps := &scap.Checks{}, []plan.Step{}
	for _, r := range rules {
		if r.check == "" {
			mark := fmt.Sprintf("/run/ran-%s", r.id)
			r.check, r.fix = "test -e "+mark, "touch "+mark+"\n"+r.fix
		}
		check := scap.Check{Shell: &scap.ShellCheck{Command: r.check, Timeout: time.Minute}}
		checks.Rules = append(checks.Rules, scap.RuleCheck{ID: r.id, Role: scap.RoleFull, Check: check})
		if r.fix != "" {
			steps = append(steps, plan.Step{Rule: r.id, Script: r.fix, Accept: r.accept, Source: r.source, Timeout: plan.Duration(5 * time.Minute)})
		}
	}
	return c.rehearseSteps(t, checks, steps)
}

// rehearseContent rehearses some rules of a datastream, in the order given.
func (c *controller) rehearseContent(t testing.TB, product string, rules ...scap.RuleID) rehearsal {
	t.Helper()
	content, err := scap.Load(lab.Content(t, product))
	must(t, err)
	selection := scap.Selection{Profile: "(default)", AssumePlatform: true}
	for _, id := range rules {
		selection.Include = append(selection.Include, string(id))
	}
	policy, err := content.Resolve(selection)
	must(t, err)
	var steps []plan.Step
	for _, id := range rules {
		steps = append(steps, plan.Step{Rule: id, Script: policy.Rule(id).Fix, Timeout: plan.Duration(5 * time.Minute)})
	}
	return c.rehearseSteps(t, policy.Checks(), steps)
}

func (c *controller) rehearseSteps(t testing.TB, checks *scap.Checks, steps []plan.Step) rehearsal {
	t.Helper()
	must(t, c.Load(t.Context(), agent.Subject{Checks: checks}))
	scan, err := c.Scan(t.Context(), scanner.Request{})
	must(t, err)
	request := c.request
	request.Steps, request.Verdicts = steps, state.VerdictsOf(scan.Results)
	result, err := c.Rehearse(t.Context(), request, nil)
	must(t, err)
	asExpected := len(result.Untried) == 0
	if c.untried != "" {
		asExpected = len(result.Untried) == 1 && strings.Contains(result.Untried[0], c.untried)
	}
	if result.Unavailable != "" || !asExpected {
		t.Fatalf("the sandbox fell short: %s%q", result.Unavailable, result.Untried)
	}
	return rehearsal{result}
}

func (r rehearsal) find(id scap.RuleID) *state.RehearsedFix {
	if at := slices.IndexFunc(r.Fixes, func(f *state.RehearsedFix) bool { return f.Rule == id }); at >= 0 {
		return r.Fixes[at]
	}
	return nil
}

func (r rehearsal) of(t testing.TB, id scap.RuleID) *state.RehearsedFix {
	t.Helper()
	f := r.find(id)
	if f == nil {
		t.Fatalf("%s was not rehearsed", id)
	}
	return f
}
