package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"remedy/config/base/redact"
	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/rpc"
	"remedy/providers/scanner"
	"remedy/providers/system/effect"
)

const (
	opLoad rpc.Op[Subject, rpc.None]           = "load"
	opScan rpc.Op[scanner.Request, state.Scan] = "scan"
)

// Subject is what scans and fixes are judged by.
type Subject struct {
	Checks *scap.Checks
	Wants  effect.Wants
	// Root is empty for the running system.
	Root string
}

type scanState struct {
	loaded atomic.Pointer[loadedChecks]
}

type loadedChecks struct {
	checks  *scap.Checks
	scanner *scanner.Scanner
	root    string
}

func (s *session) scanOps() []rpc.Handler {
	return []rpc.Handler{opLoad.Handle(s.load), opScan.Handle(s.scanHost)}
}

// Load gives the agent the checks for all later calls.
func (c *Client) Load(ctx context.Context, subject Subject) error {
	_, err := opLoad.Call(ctx, c.rpc, subject)
	return err
}

// Scan judges the host as it is now.
func (c *Client) Scan(ctx context.Context, request scanner.Request) (state.Scan, error) {
	// The wire would turn "no rules" into nil, which means all.
	if request.Rules != nil && len(request.Rules) == 0 {
		return state.Scan{}, nil
	}
	return opScan.Call(ctx, c.rpc, request)
}

func (s *session) load(_ context.Context, req Subject) (rpc.None, error) {
	if req.Checks == nil {
		req.Checks = &scap.Checks{}
	}
	judge, err := scanner.New(req.Checks, scanner.Options{Root: req.Root, Wants: req.Wants, Redactor: s.redactor()})
	if err == nil {
		s.scan.loaded.Store(&loadedChecks{req.Checks, judge, req.Root})
	}
	return rpc.None{}, err
}

// loaded returns what the controller last gave to Load.
func (s *session) loaded() (*scap.Checks, *scanner.Scanner, error) {
	l := s.scan.loaded.Load()
	if l == nil {
		return nil, nil, errors.New("the agent has been given no checks")
	}
	return l.checks, l.scanner, nil
}

func (s *session) scanHost(ctx context.Context, request scanner.Request) (state.Scan, error) {
	_, judge, err := s.loaded()
	if err != nil {
		return state.Scan{}, err
	}
	request.Loaded = true
	scan, err := judge.Scan(ctx, request)
	for i := range scan.Results {
		result := scan.Results[i]
		redactResult(s.redactor(), result)
		if result.Result == scap.Error {
			slog.DebugContext(ctx, "check failed", "rule", result.Rule, "reason", result.Reason)
		}
	}
	return scan, err
}

func redactResult(r *redact.Redactor, result *state.Result) {
	result.Reason = r.String(result.Reason)
	if result.Criteria != nil {
		result.Criteria = new(redactCriterion(r, *result.Criteria))
	}
}

// redactCriterion copies, since results may share criteria.
func redactCriterion(r *redact.Redactor, c state.Criterion) state.Criterion {
	c.Comment = r.String(c.Comment)
	c.Wants, c.Found = r.Strings(c.Wants), r.Strings(c.Found)
	children := c.Children
	c.Children = nil
	for _, child := range children {
		c.Children = append(c.Children, redactCriterion(r, child))
	}
	return c
}
