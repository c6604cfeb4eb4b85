package lab

import (
	"embed"
	"strings"
	"testing"
)

//go:embed livedin
var livedInScripts embed.FS

// Life is a kind of host that people use, with their accounts, jobs, services and data.
type Life struct {
	// Name is that of its script in the directory livedin.
	Name     string
	packages []string
}

// Web has nginx before an application, a worker, administrators, a monitor and an upload account.
func Web() Life { return Life{"web", []string{"cron", "logrotate"}} }

// Database has PostgreSQL, local mail and backups.
func Database() Life { return Life{"database", []string{"cron", "postfix", "postgresql"}} }

// Settle makes a fresh container a lived-in one.
func (h *Host) Settle(t testing.TB, life Life) {
	t.Helper()
	h.Install(t, life.packages...)
	h.Run(t, life.script(t)+"settle")
}

// Broken does all that the host's people do, and returns a line for each thing that fails.
func (h *Host) Broken(t testing.TB, life Life) []string {
	t.Helper()
	return strings.FieldsFunc(h.Run(t, life.script(t)+"try"), func(r rune) bool { return r == '\n' })
}

func (l Life) script(t testing.TB) string {
	t.Helper()
	var script []byte
	for _, name := range []string{"common", l.Name} {
		text, err := livedInScripts.ReadFile("livedin/" + name + ".sh")
		check(t, err)
		script = append(script, text...)
	}
	return string(script)
}
