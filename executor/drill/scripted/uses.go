package scripted

import (
	"context"

	"remedy/providers/system/uses"
)

// SurveyUses finds none: what a host is used for can be learnt only from a real one.
func (c *connection) SurveyUses(context.Context) (uses.Survey, error) {
	return uses.Survey{}, c.do(func() error { return nil })
}

func (c *connection) TryUses(context.Context, uses.Survey) (uses.Attempt, error) {
	return uses.Attempt{}, c.do(func() error { return nil })
}
