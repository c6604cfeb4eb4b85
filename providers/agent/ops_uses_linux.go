package agent

import (
	"context"

	"remedy/providers/agent/rehearse"
	"remedy/providers/agent/rpc"
	"remedy/providers/system/uses"
)

func (s *session) usesOps() []rpc.Handler {
	return []rpc.Handler{
		opSurveyUses.Handle(func(ctx context.Context, caller uses.Caller) (uses.Survey, error) {
			return *uses.Take(ctx, caller), ctx.Err()
		}),
		opTryUses.Handle(func(ctx context.Context, survey uses.Survey) (uses.Attempt, error) {
			attempt := survey.Try(ctx, rehearse.Host{})
			for i := range attempt.Results {
				r := &attempt.Results[i]
				r.Detail, r.Evidence = "", "" // only a plan shows these
				for _, text := range []*string{&r.Name, &r.Loses, &r.Why} {
					*text = s.redactor().String(*text)
				}
			}
			return attempt, ctx.Err()
		}),
	}
}
