package managers

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/base/shell"
	"remedy/providers/lab"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/apt"
	"remedy/providers/system/packages/dnf"
	"remedy/providers/system/packages/zypper"
)

// subject is a manager on a host that uses it.
type subject struct {
	manager packages.Manager
	// setup installs the package named library, and the one named app, which needs it.
	setup        string
	library, app string
	config       string // a file of the library
	pristine     string // a configuration file that nobody has changed
	helperDir    string
	list         string // prints the names of the installed packages, with the manager's own tools
	check        string
}

func TestApt(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	s := subject{
		manager: apt.New("/"), library: "rsyslog", app: "app", config: "/etc/rsyslog.conf",
		pristine: "/etc/logrotate.d/rsyslog", helperDir: "/usr/lib/apt/methods",
		setup: `apt-get install -y rsyslog; mkdir -p /run/app/DEBIAN
			printf 'Package: app\nVersion: 1\nArchitecture: all\nDepends: rsyslog\nMaintainer: x\nDescription: x\n' >/run/app/DEBIAN/control
			dpkg-deb -b /run/app; dpkg -i /run/app.deb`,
		list:  `dpkg-query -W -f '${db:Status-Status} ${binary:Package}\n' | sed -n 's/^installed //p'`,
		check: "apt-get check",
	}
	contract(t, s)

	status, err := os.ReadFile(apt.StatusFile)
	if err := apt.New("/").Check(t.Context(), string(status)); err != nil {
		t.Errorf("the host's own database: %v", err)
	}
	if err != nil || apt.New("/").Check(t.Context(), strings.Replace(string(status), "Package: libc6\n", "Package: other\n", 1)) == nil {
		t.Errorf("a database without libc6 passes, or: %v", err)
	}
}

func TestDnf(t *testing.T) {
	if lab.InsideOf(t, lab.EL9) {
		contract(t, withRPM(dnf.New("/"), "dnf -y install", "dnf check"))
	}
}

func TestZypper(t *testing.T) {
	if lab.InsideOf(t, lab.SLE15) {
		contract(t, withRPM(zypper.New("/"), "zypper --non-interactive install", "zypper --non-interactive verify --dry-run"))
	}
}

func withRPM(manager packages.Manager, install, check string) subject {
	return subject{
		manager: manager, library: "aide", app: "app", config: "/etc/aide.conf", pristine: "/etc/aide.conf",
		setup: install + ` aide
			printf 'Name: app\nVersion: 1\nRelease: 1\nSummary: x\nLicense: x\nBuildArch: noarch\nRequires: aide\n%%description\nx\n%%files\n' >/run/app.spec
			rpmbuild --define '_rpmdir /run' -bb /run/app.spec; rpm -i /run/noarch/app-*.rpm`,
		list:  `rpm -qa --qf '%{NAME}\n'`,
		check: check,
	}
}

func run(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("bash", "-euc", "export DEBIAN_FRONTEND=noninteractive; "+script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// installed is what the manager lists, by name, once the host's own tools have agreed with it.
func (s subject) installed(t *testing.T) map[string]packages.Package {
	t.Helper()
	list, err := s.manager.List(t.Context())
	found, names := map[string]packages.Package{}, []string{}
	for _, p := range list {
		if described := s.manager.Describe(p.ID, p.State); described != p {
			t.Errorf("listed %+v, described %+v", p, described)
		}
		if p.Installed {
			found[p.Name], names = p, append(names, p.Name)
		}
	}
	if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(run(t, s.list+"; "+s.check+" >/dev/null"))), slices.Sorted(slices.Values(names))); err != nil || diff != "" {
		t.Fatalf("List: %v\n%s", err, diff)
	}
	return found
}

func contract(t *testing.T, s subject) {
	ctx, m := t.Context(), s.manager
	run(t, s.setup+"; echo '# mine' >>"+s.config)
	before := s.installed(t)
	library, app := before[s.library], before[s.app]

	if files := m.Files(ctx, library.ID); !slices.Contains(files, s.config) || len(m.Files(ctx, "absent")) > 0 {
		t.Errorf("Files: %q", files)
	}
	if err := m.Remove(ctx, packages.Real, library.ID); err == nil {
		t.Error("a package that another needs was removed")
	}
	if stay := packages.RemoveWhatCan(ctx, m, packages.DryRun, []string{library.ID, app.ID}); len(stay) > 0 || len(s.installed(t)) != len(before) {
		t.Errorf("a dry run: %v", stay)
	}
	if stay := packages.RemoveWhatCan(ctx, m, packages.Real, []string{library.ID, app.ID}); len(stay) > 0 || len(s.installed(t)) != len(before)-2 {
		t.Errorf("a removal: %v", stay)
	}
	run(t, "grep -q mine "+s.config+"*")

	if err := m.Install(ctx, packages.DryRun, library); err != nil || s.installed(t)[s.library].Installed {
		t.Errorf("a dry run of Install: %v", err)
	}
	if err := m.Install(ctx, packages.DryRun, app); err == nil {
		t.Error("a package that no repository has can be installed")
	}
	if err := m.Install(ctx, packages.Real, library); err != nil || s.installed(t)[s.library] != library {
		t.Errorf("Install: %v", err)
	}
	if repaired, err := m.Repair(ctx); repaired || err != nil {
		t.Errorf("Repair of a sound database: %t, %v", repaired, err)
	}
	layoutContract(t, s, library)
}

// layoutContract runs the commands that the manager says a person or a sandbox would run.
func layoutContract(t *testing.T, s subject, library packages.Package) {
	ctx, m := t.Context(), s.manager
	layout := m.Layout()
	if own, err := Own(); err != nil || own.Layout().Name != layout.Name || ByCommand(layout.Install[0]).Layout().Name != layout.Name {
		t.Errorf("the host's own manager is %v: %v", own, err)
	}
	run(t, shell.Join(append(layout.Remove, s.library)))
	if s.installed(t)[s.library].Installed {
		t.Error("the Layout's Remove leaves the package")
	}
	// A sandbox runs these, and only cuts off the network.
	split := m.Split(append(layout.Install[1:], s.library), s.helperDir)
	for _, args := range [][]string{split.Online, split.Offline} {
		if args != nil {
			run(t, layout.Install[0]+" "+shell.Join(args))
		}
	}
	if !split.Changes || s.installed(t)[s.library] != library {
		t.Errorf("the package is not installed by %+v", split)
	}
	shipped := m.Shipped(ctx, s.pristine, func(string) bool { return true })
	sums := strings.Fields(run(t, "md5sum "+s.pristine+"; sha256sum "+s.pristine))
	if !slices.Contains(shipped, sums[0]) && !slices.Contains(shipped, sums[2]) {
		t.Errorf("%s is not among the %d shipped files", s.pristine, len(shipped))
	}
}

func TestAnEmptyRootHasNoPackages(t *testing.T) {
	for _, other := range All(t.TempDir()) {
		if list, err := other.List(t.Context()); len(list) > 0 || err != nil {
			t.Errorf("%s in an empty root: %v, %v", other.Layout().Name, list, err)
		}
	}
}
