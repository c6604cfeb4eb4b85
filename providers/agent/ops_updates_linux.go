package agent

import (
	"context"
	"fmt"

	"remedy/planner/edit"
	"remedy/providers/agent/rpc"
	"remedy/providers/scanner"
	"remedy/providers/system/updates"
)

func (s *session) updateOps() []rpc.Handler {
	return []rpc.Handler{
		opSurveyUpdates.Handle(func(ctx context.Context, policy updates.Policy) (found offered, err error) {
			// The rest of a scan holds, although this part of it has no answer.
			found.Updates, found.Advisories, err = updates.Survey(ctx, policy)
			if err != nil {
				found.Updates.Unknown = append(found.Updates.Unknown, fmt.Sprintf("The updates could not be listed: %v", err))
			}
			return found, ctx.Err()
		}),
		opFetchUpdates.Handle(func(ctx context.Context, pins []edit.Pin) (rpc.None, error) {
			return rpc.None{}, updates.Fetch(ctx, pins)
		}),
		opMatch.Handle(func(ctx context.Context, req matchRequest) ([]scanner.Match, error) {
			return scanner.Matches(ctx, req.Root, req.Document)
		}),
	}
}
