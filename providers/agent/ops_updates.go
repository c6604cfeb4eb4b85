package agent

import (
	"context"

	"remedy/config/scap/oval"
	"remedy/planner/edit"
	"remedy/planner/state"
	"remedy/providers/agent/rpc"
	"remedy/providers/scanner"
	"remedy/providers/system/updates"
)

const (
	opSurveyUpdates rpc.Op[updates.Policy, offered]       = "survey-updates"
	opFetchUpdates  rpc.Op[[]edit.Pin, rpc.None]          = "fetch-updates"
	opMatch         rpc.Op[matchRequest, []scanner.Match] = "match"
)

type offered struct {
	Updates    state.Updates
	Advisories []state.Advisory
}

type matchRequest struct {
	Root     string
	Document *oval.Document
}

// SurveyUpdates asks the host's repositories, and leaves its package lists as they are.
func (c *Client) SurveyUpdates(ctx context.Context, policy updates.Policy) (state.Updates, []state.Advisory, error) {
	found, err := opSurveyUpdates.Call(ctx, c.rpc, policy)
	return found.Updates, found.Advisories, err
}

// FetchUpdates downloads the pins, or fails with updates.ErrNotAsPlanned.
func (c *Client) FetchUpdates(ctx context.Context, pins []edit.Pin) error {
	_, err := opFetchUpdates.Call(ctx, c.rpc, pins)
	return err
}

// MatchFeed lists the advisories of a feed that apply to the host, or to its offline root.
func (c *Client) MatchFeed(ctx context.Context, root string, feed *oval.Feed) ([]state.Advisory, error) {
	return scanner.Advisories(feed, func(doc *oval.Document) ([]scanner.Match, error) {
		return opMatch.Call(ctx, c.rpc, matchRequest{root, doc})
	})
}
