package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/providers/lab"
)

var record = flag.Bool("record", false, "rewrite each state.json in testdata/sids from the lab")

// The offline gate replays these fixtures' rehearsals. Here each is made afresh by a real sandbox,
// and must still lead to the fixture's SID.
func TestRecordedFixtures(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: `systemctl start nginx; apt-get -qq install nftables cron; apt-mark manual nftables
		useradd -m -s /bin/bash reports; echo '0 3 * * * true' | crontab -u reports -; install -o reports -m 644 /dev/null /var/log/reports.log
		echo overlay >/etc/modules-load.d/site.conf; install -D -m 666 /dev/null /var/lib/docker/volumes/data/file`})
	hostFiles, err := filepath.Glob("../../../testdata/sids/*/hosts.hcl")
	if len(hostFiles) == 0 {
		t.Fatal("no recorded fixtures: ", err)
	}
	for _, hostFile := range hostFiles {
		original := filepath.Dir(hostFile)
		t.Run(filepath.Base(original), func(t *testing.T) {
			c := &controller{dir: filepath.Join(t.TempDir(), filepath.Base(original)), home: t.TempDir()}
			must(t, os.CopyFS(c.dir, os.DirFS(original)))
			c.write(t, "hosts.hcl", h.HCL(lab.Deploy))
			c.run(t, 0, "scan", "--rehearse", "--out", "state.json")
			c.run(t, 0, "drill", c.dir)
			if *record {
				text, err := os.ReadFile(filepath.Join(c.dir, "state.json"))
				must(t, err)
				must(t, os.WriteFile(filepath.Join(original, "state.json"), withoutFacts(t, text), 0o644))
			}
		})
	}
}

// withoutFacts drops what describes the lab's machine, and indents the rest.
func withoutFacts(t *testing.T, state []byte) []byte {
	before, rest, _ := strings.Cut(string(state), `"facts":`)
	facts := json.NewDecoder(strings.NewReader(rest))
	must(t, facts.Decode(new(json.RawMessage)))
	after := strings.TrimPrefix(rest[facts.InputOffset():], ",")
	var indented bytes.Buffer
	must(t, json.Indent(&indented, []byte(before+after), "", "  "))
	return indented.Bytes()
}
