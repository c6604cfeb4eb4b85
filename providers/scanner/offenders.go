package scanner

import (
	"context"
	"fmt"
	"slices"

	"remedy/config/scap"
	"remedy/providers/scanner/probe"
)

// Offenders lists, in order, the files that a rule's OVAL objects to. With an error, there may be more.
func (s *Scanner) Offenders(ctx context.Context, id scap.RuleID) ([]string, error) {
	rules, err := s.selected([]scap.RuleID{id})
	if err != nil {
		return nil, err
	}
	check := rules[0].Check.OVAL
	if check == nil {
		return nil, fmt.Errorf("%s has no OVAL that could name files", id)
	}
	host, err := probe.NewHost(s.root)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	s.system.Attach(host)
	paths, err := s.newPass(ctx, host).evaluator(s.scopes[check]).Offenders(check.Definition)
	slices.Sort(paths)
	return slices.Compact(paths), err
}
