package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestPackageDatabasesAreCopiedBeforeUsr(t *testing.T) {
	const megabyte = 1 << 20
	plan := &copyPlan{bytes: 11 * megabyte, files: maxCopiedFiles}
	mountWith := func(mountpoint string, megabytes map[string]int64) *copier {
		c := newCopier(mountinfo.Info{Mountpoint: mountpoint}, t.TempDir(), "", plan)
		for name, size := range megabytes {
			file := c.from(name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o644), os.Truncate(file, size*megabyte)); err != nil {
				t.Fatal(err)
			}
		}
		return c
	}
	// All of /usr would just fit.
	root := mountWith("/", map[string]int64{"/usr/bin/large": 8, "/usr/lib/sysimage/rpm/rpmdb.sqlite": 2})
	separate := mountWith("/var", map[string]int64{"/var/lib/dnf/history.sqlite": 3})
	plan.allot(root, separate)

	if !separate.isChosen("/var/lib/dnf/history.sqlite") {
		t.Errorf("of /var, only %v is copied", separate.chosen)
	}
	if !root.smallOnly || root.sizeLimit("/usr/lib/sysimage/rpm/rpmdb.sqlite") < 2*megabyte {
		t.Errorf("want the small files of /usr, and rpm's database whole; got %+v", root)
	}
}
