package view_test

import (
	"strings"
	"testing"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/executor"
	"remedy/providers/agent/wire"
)

func TestRollbackFoldsTheDirectoriesThatARunMade(t *testing.T) {
	h := executor.HostRollback{Host: &config.Host{Name: "web1"}}
	for _, name := range []string{"/etc/new", "/etc/new/sub", "/etc/new/sub/file", "/etc/old/file"} {
		h.Report.Undone.List = append(h.Report.Undone.List, wire.Change{Subject: wire.File, Name: name, Action: wire.Added})
	}
	twin := h
	twin.Host = &config.Host{Name: "web2"}
	for all, want := range map[bool]string{
		false: "web1, web2\n  - /etc/new  and 2 paths in it\n  - /etc/old/file\n\n",
		true:  "web1, web2\n  - /etc/new\n  - /etc/new/sub\n  - /etc/new/sub/file\n  - /etc/old/file\n\n",
	} {
		var out strings.Builder
		if err := view.Rollback(&out, executor.RollbackPlan{Hosts: []executor.HostRollback{h, twin}}, all, view.Style{}); err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(out.String(), want) {
			t.Errorf("with all = %t, got:\n%s", all, &out)
		}
	}
}
