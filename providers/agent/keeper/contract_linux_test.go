package keeper

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/providers/agent/keeper/keepertest"
	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/lab"
)

// connection does for a Session what the agent's Client does.
type connection struct{ *Session }

func (c connection) Runs(context.Context) (wire.Status, error) { return c.Status() }

func (c connection) Close() error {
	c.Session.Close()
	return nil
}

func (c connection) Sync(ctx context.Context, mirror journal.Log) (wire.Status, error) {
	records, err := mirror.Records()
	if err != nil {
		return wire.Status{}, err
	}
	status, err := c.Merge(ctx, records)
	if err != nil {
		return status, err
	}
	return status, mirror.Merge(status.Records)
}

func (c connection) Fix(ctx context.Context, rule scap.RuleID) error {
	return c.Watch(ctx, undo.Origin{Rules: []scap.RuleID{rule}}, func(Confinement) error {
		return bash("echo " + string(rule) + " >>" + c.root + "/etc/rules").Run()
	})
}

// Each host is a directory in the container, which also shows that the root is a parameter.
func TestContract(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	keepertest.Run(t, func(t *testing.T) keepertest.Host {
		root := sh(t, "root=$(mktemp -d -p /srv); mkdir $root/etc; echo $root")
		return keepertest.Host{
			Connect: func() keepertest.Agent {
				s := New(root)
				t.Cleanup(s.Close)
				return connection{s}
			},
			InPlace: func() (rules []scap.RuleID) {
				text, _ := os.ReadFile(root + "/etc/rules")
				for _, rule := range slices.Sorted(strings.FieldsSeq(string(text))) {
					rules = append(rules, scap.RuleID(rule))
				}
				return rules
			},
			Wait: func(done func() bool) { eventually(t, "the watchdog", done) },
		}
	})
	sh(t, "test ! -e /etc/rules; test ! -e /var/lib/remedy/journal")
}
