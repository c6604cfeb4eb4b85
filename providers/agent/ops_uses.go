package agent

import (
	"context"

	"remedy/providers/agent/rpc"
	"remedy/providers/system/uses"
)

const (
	opSurveyUses rpc.Op[uses.Caller, uses.Survey]  = "survey-uses"
	opTryUses    rpc.Op[uses.Survey, uses.Attempt] = "try-uses"
)

// Survey lists what the host is used for.
func (c *Client) Survey(ctx context.Context, caller uses.Caller) (uses.Survey, error) {
	return opSurveyUses.Call(ctx, c.rpc, caller)
}

// TryUses tries a survey's uses on the running host, and changes nothing.
func (c *Client) TryUses(ctx context.Context, survey uses.Survey) (uses.Attempt, error) {
	return opTryUses.Call(ctx, c.rpc, survey)
}
