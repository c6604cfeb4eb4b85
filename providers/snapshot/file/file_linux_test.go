package file

import (
	"fmt"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/providers/agent"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/lab"
	"remedy/providers/snapshot"
	"remedy/providers/snapshot/snapshottest"
	"remedy/providers/transport"
)

func TestContract(t *testing.T) {
	h := lab.Container(t, lab.Options{})
	run := journal.NewRunID(time.Now())
	client := begin(t, h, run)
	restores := 0
	snapshottest.Run(t, snapshottest.Subject{
		Provider: func() snapshot.Provider { return New(client, Options{Restored: func(wire.Report) { restores++ }}) },
		Run:      run,
		Write:    func(t *testing.T, value byte) { runFix(t, client, fmt.Sprintf("echo %d >/etc/value", value)) },
		Read:     func(t *testing.T) byte { return h.Run(t, "cat /etc/value")[0] - '0' },
	})
	if restores == 0 {
		t.Error("no restore was reported")
	}
}

// runFix changes the host as a fix. A restore keeps what anyone else has changed.
func runFix(t *testing.T, client *agent.Client, script string) {
	t.Helper()
	neverMet := scap.RuleCheck{ID: "write", Role: scap.RoleFull, Check: scap.Check{Shell: &scap.ShellCheck{Command: "false", Timeout: time.Minute}}}
	if err := client.Load(t.Context(), &scap.Checks{Rules: []scap.RuleCheck{neverMet}}, ""); err != nil {
		t.Fatal(err)
	}
	work := agent.Work{Steps: []plan.Step{{Rule: neverMet.ID, Script: script, Timeout: plan.Duration(time.Minute)}}}
	if _, err := client.Converge(t.Context(), work, func(scap.RuleID) {}); err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, h *lab.Host, run journal.RunID) *agent.Client {
	t.Helper()
	dialer, err := transport.NewDialer(t.Context(), transport.SSH{
		Address: h.Address, Port: h.Port, User: string(lab.Root), IdentityFile: h.IdentityFile, KnownHosts: h.KnownHosts,
	})
	if err != nil {
		t.Fatal(err)
	}
	conn, err := dialer.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	client, err := agent.Connect(t.Context(), conn, agent.Options{Binaries: &agent.Binaries{Self: lab.Binary(t)}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	if _, err := client.Begin(t.Context(), wire.Start{Run: run, Verb: journal.Apply}); err != nil {
		t.Fatal(err)
	}
	// No fix may run before a checkpoint.
	if err := client.Checkpoint(t.Context(), "first", nil); err != nil {
		t.Fatal(err)
	}
	return client
}
