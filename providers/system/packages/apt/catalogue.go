package apt

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"pault.ag/go/debian/version"

	"remedy/planner/edit"
	"remedy/providers/system/packages"
	"remedy/providers/system/tool"
)

// Installed implements packages.Updater.
func (m Manager) Installed(context.Context) (builds []packages.Build, err error) {
	entries, err := m.entries()
	for _, e := range entries {
		if e.state() == "installed" || strings.HasPrefix(e.state(), "triggers-") {
			builds = append(builds, e.build())
		}
	}
	return builds, err
}

func (e Entry) build() packages.Build {
	source, own, _ := strings.Cut(strings.TrimSuffix(e.Source, ")"), " (")
	return packages.Build{
		Name: e.Name, Arch: e.Architecture, Version: e.Version, ID: e.ID(),
		Source: cmp.Or(source, e.Name), SourceVersion: cmp.Or(own, e.Version),
	}
}

// Compare implements packages.Updater.
func (Manager) Compare(a, b string) int {
	first, _ := version.Parse(a) // one that is malformed comes before all others
	second, _ := version.Parse(b)
	return version.Compare(first, second)
}

// catalogue implements packages.Catalogue.
type catalogue struct {
	Manager
	// dir is empty for the host's own lists.
	dir     string
	options []string
}

// noHooks keeps a refresh of the copy from writing the host's stamps and indexes, or starting its services.
const noHooks = `#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
#clear AptCli::Hooks;
`

// Catalogue implements packages.Updater.
func (m Manager) Catalogue(ctx context.Context, dir string) packages.Catalogue {
	c := catalogue{Manager: m, dir: dir, options: []string{"-o", "Dir::Log::Planner="}}
	if dir == "" {
		return c
	}
	// apt fails where one of these has. Without the copy, it only has more to download.
	_ = tool.Run(ctx, "cp", "-a", "--reflink=auto", "/var/lib/apt/lists", dir)
	_ = os.MkdirAll(dir+"/lists/partial", 0o755)
	_ = os.WriteFile(dir+"/apt.conf", []byte(noHooks), 0o644)
	c.options = append(c.options, "-c", dir+"/apt.conf")
	for _, option := range []string{
		"Dir::State::Lists=" + dir + "/lists", "Dir::Cache=" + dir, "Dir::Cache::archives=" + dir,
		"Dir::Cache::pkgcache=pkgcache.bin", "Dir::Cache::srcpkgcache=", "Acquire::Languages=none", "Debug::NoLocking=true",
	} {
		c.options = append(c.options, "-o", option)
	}
	return c
}

func (c catalogue) command(program string, args ...string) tool.Command {
	return tool.Command{Args: slices.Concat([]string{program}, c.options, args), Dir: c.dir, Timeout: packages.NetworkTime}
}

var failedFetch = regexp.MustCompile(`(?m)^Err:\d+ (\S+) (\S+).*\n +(.*)`)

// Refresh implements packages.Catalogue. Unless it is told otherwise, apt succeeds when it cannot connect.
func (c catalogue) Refresh(ctx context.Context) (unreached []string) {
	result, err := c.command("apt-get", "-o", "APT::Update::Error-Mode=any", "-o", "Acquire::Retries=1", "update").Run(ctx)
	// It also prints an error for a list that it then gets in another form.
	if err == nil && !strings.Contains(result.Stderr, "Failed to fetch") {
		return nil
	}
	for _, found := range failedFetch.FindAllStringSubmatch(result.Stdout, -1) {
		// The rest of an address may hold a token.
		repository := found[2]
		if address, err := url.Parse(found[1]); err == nil && address.Host != "" {
			repository += " at " + address.Host
		}
		unreached = append(unreached, packages.Unreached(ctx, repository, found[3]))
	}
	if len(unreached) == 0 {
		return []string{packages.Unreached(ctx, "of an unknown name", result.Stderr)}
	}
	slices.Sort(unreached)
	return slices.Compact(unreached)
}

// simulated reads "Inst nginx [1.26.3-3] (1.26.3-4 Debian-Security:13/stable-security [amd64])", and "Remv telnet [0.17]".
var simulated = regexp.MustCompile(`(?m)^(?:Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+) .*?\[(\S+)\]\)|(?:Remv|Purg) ([^\s:]+)\S* \[(\S+)\])`)

// Resolve implements packages.Catalogue.
func (c catalogue) Resolve(ctx context.Context, upgrades []edit.Pin) (pins []edit.Pin, err error) {
	result, err := c.command("apt-get", append([]string{"--simulate"}, installArgs(upgrades)...)...).Run(ctx)
	if err != nil {
		return nil, err
	}
	for _, found := range simulated.FindAllStringSubmatch(result.Stdout, -1) {
		pins = append(pins, edit.Pin{Package: found[1] + found[4], To: found[2], Arch: found[3], From: found[5]})
	}
	return pins, nil
}

// Command implements packages.Catalogue.
func (c catalogue) Command(work packages.Work, upgrades []edit.Pin) []string {
	options := []string{"--yes", "--no-remove", "-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold"}
	if work == packages.Download {
		options = append(options, "--download-only", "-o", "DPkg::Lock::Timeout=120")
	}
	return c.command("apt-get", append(options, installArgs(upgrades)...)...).Args
}

func installArgs(upgrades []edit.Pin) []string {
	args := []string{"install", "--only-upgrade", "--no-install-recommends", "-o", "APT::Get::AutomaticRemove=false"}
	for _, pin := range upgrades {
		args = append(args, pin.Package+":"+pin.Arch+"="+pin.To)
	}
	return args
}
