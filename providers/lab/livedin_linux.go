package lab

import (
	"context"
	"embed"
	"strings"
	"testing"

	"remedy/config/base/shell"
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

// Office has Samba, DNS, an rsync mirror, git over SSH, an at job and a timer.
func Office() Life {
	return Life{"office", []string{"at", "busybox", "dnsmasq", "git", "rsync", "samba", "smbclient"}}
}

// Mail has Postfix on the network, Dovecot and OpenDKIM, with a real and a virtual user.
func Mail() Life {
	return Life{"mail", []string{"dovecot-imapd", "dovecot-lmtpd", "opendkim", "postfix", "ssl-cert"}}
}

// Engine has Docker and a running container. It needs a virtual machine.
func Engine() Life { return Life{"engine", []string{"busybox-static", "docker-cli", "docker.io"}} }

// Settle makes a fresh container a lived-in one.
func (h *Host) Settle(t testing.TB, life Life) {
	t.Helper()
	check(t, h.MoveIn(t.Context(), life))
}

// MoveIn is [Host.Settle] for programs other than tests.
func (h *Host) MoveIn(ctx context.Context, life Life) error {
	if err := installAddon(ctx, h.Command(ctx, "bash", "-c", unpackAddon), life.packages); err != nil {
		return err
	}
	_, err := h.Exec(ctx, life.Script("settle"))
	return err
}

// Broken does all that the host's people do, and returns a line for each thing that fails.
func (h *Host) Broken(t testing.TB, life Life) []string {
	t.Helper()
	return lines(h.Run(t, life.Script("try")))
}

// Settle is [Host.Settle] for a virtual machine.
func (m *Machine) Settle(t testing.TB, life Life) {
	t.Helper()
	m.Install(t, life.packages...)
	m.Run(t, life.Script("settle"))
}

// Broken is [Host.Broken] for a virtual machine. It goes through deploy, since a hardened host refuses root.
func (m *Machine) Broken(t testing.TB, life Life) []string {
	t.Helper()
	said, err := m.SSH(t.Context(), Deploy, shell.Join([]string{"sudo", "bash", "-ec", life.Script("try")}))
	check(t, err)
	return lines(said)
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// Script calls one of the life's two functions: settle or try.
func (l Life) Script(function string) string {
	var script []byte
	for _, name := range []string{"common", l.Name} {
		text, _ := livedInScripts.ReadFile("livedin/" + name + ".sh") // each life has its own
		script = append(script, text...)
	}
	return string(script) + function
}
