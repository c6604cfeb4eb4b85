package fstab

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	table := Parse("  # comment\n\n" +
		`LABEL=My\040Disk	/srv/my\040data/ ext4 nodev,context="a:b:c:s0:c1,c2" 0 2` + "\r\n" +
		"tmpfs /tmp tmpfs\n" +
		"/dev/sdb1 /srv/my data ext4 defaults 0 2\n" +
		"lonely")
	defaults := []string{"defaults"}
	want := Table{
		{Line: 3, Source: "LABEL=My Disk", Dir: "/srv/my data", Type: "ext4", Options: []string{"nodev", `context="a:b:c:s0:c1,c2"`}},
		{Line: 4, Source: "tmpfs", Dir: "/tmp", Type: "tmpfs", Options: defaults},
		{Line: 5, Source: "/dev/sdb1", Dir: "/srv/my", Type: "data", Options: []string{"ext4"}, Malformed: true},
		{Line: 6, Source: "lonely", Options: defaults, Malformed: true},
	}
	if diff := cmp.Diff(want, table); diff != "" {
		t.Error(diff)
	}
	if entry, _ := table.Find("/srv/my data"); !entry.Has("noauto", "nodev") || entry.Has("noauto") {
		t.Errorf("found %+v", entry)
	}
	if entry, found := table.Find("/srv/my"); found {
		t.Errorf("found the malformed %+v", entry)
	}
}

func TestEscapeRoundTrips(t *testing.T) {
	const dir = "/a b\tc\nd\\040"
	if table := Parse("none " + Escape(dir) + " tmpfs"); len(table) != 1 || table[0].Dir != dir {
		t.Errorf("got %+v", table)
	}
}
