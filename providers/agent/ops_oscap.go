package agent

import (
	"context"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/agent/rpc"
	"remedy/providers/scanner"
	"remedy/providers/scanner/oscap"
)

const opOscap rpc.Op[oscapRequest, state.Scan] = "oscap"

type oscapRequest struct {
	Scanner oscap.Scanner
	Rules   []scap.RuleID
}

func oscapOps() []rpc.Handler {
	return []rpc.Handler{opOscap.Handle(func(ctx context.Context, req oscapRequest) (state.Scan, error) {
		return req.Scanner.Scan(ctx, scanner.Request{Rules: req.Rules})
	})}
}

// ScanWithOscap has the host's own OpenSCAP judge the rules, or all if they are nil. It needs no Load.
func (c *Client) ScanWithOscap(ctx context.Context, judge oscap.Scanner, rules []scap.RuleID) (state.Scan, error) {
	// The wire would turn "no rules" into nil.
	if rules != nil && len(rules) == 0 {
		return state.Scan{}, nil
	}
	return opOscap.Call(ctx, c.rpc, oscapRequest{judge, rules})
}
