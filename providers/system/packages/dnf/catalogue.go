package dnf

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/rpm"
	"remedy/providers/system/tool"
)

// catalogue implements packages.Catalogue.
type catalogue struct {
	Manager
	cache   string
	options []string
}

// Catalogue implements packages.Updater.
func (m Manager) Catalogue(ctx context.Context, dir string) packages.Catalogue {
	c := catalogue{m, "/var/cache/dnf", []string{"--color=never", "--setopt=install_weak_deps=False", "--setopt=*.skip_if_unavailable=True"}}
	if dir != "" {
		_ = tool.Run(ctx, "cp", "-a", "--reflink=auto", c.cache, dir) // without the copy, dnf only has more to download
		c.cache = dir + "/dnf"
		c.options = append(c.options, "--setopt=cachedir="+c.cache, "--setopt=logdir="+dir, "--setopt=zchunk=False", "--setopt=*.countme=False")
	}
	return c
}

func (c catalogue) run(ctx context.Context, args ...string) (tool.Result, error) {
	return tool.Command{Args: slices.Concat([]string{command()}, c.options, args), Timeout: packages.NetworkTime}.Run(ctx)
}

var failedRepository = regexp.MustCompile(`(?m)Failed to download metadata for repo '([^']*)':?(.*)`)

// Refresh implements packages.Catalogue.
func (c catalogue) Refresh(ctx context.Context) (unreached []string) {
	result, err := c.run(ctx, "--assumeyes", "makecache", "--refresh")
	for _, found := range failedRepository.FindAllStringSubmatch(result.Stderr, -1) {
		unreached = append(unreached, packages.Unreached(ctx, found[1], found[2]))
	}
	if err != nil && len(unreached) == 0 {
		return []string{fmt.Sprintf("The package lists could not be renewed: %v", err)}
	}
	return slices.Compact(unreached)
}

// cached keeps dnf from trying the network again, which a repository that is down makes slow.
const cached = "--cacheonly"

// Offers implements packages.Catalogue.
func (c catalogue) Offers(ctx context.Context) ([]packages.Offer, []string, error) {
	allowed, err := c.upgrades(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	all, err := c.upgrades(ctx, "a version lock or an exclusion in dnf's configuration keeps it", "--disableexcludes=all", "--disableplugin=versionlock")
	if err != nil {
		return nil, nil, err
	}
	return c.Database.Offers(ctx, append(allowed, all...), c.cache+"/*/repodata/*updateinfo*.xml*")
}

// upgradeRow is a name with its architecture, a version and a repository. A long name has a line to itself.
var upgradeRow = regexp.MustCompile(`(?m)^(\S+)\.(\w+)\s+(\S+-\S+)\s+\S+ *$`)

func (c catalogue) upgrades(ctx context.Context, lock string, options ...string) (newer []rpm.Newer, err error) {
	const someArePending = 100
	result, err := c.run(ctx, append(options, cached, "--quiet", "--setopt=obsoletes=False", "check-update")...)
	if tool.Status(err) == someArePending {
		err = nil
	}
	for _, row := range upgradeRow.FindAllStringSubmatch(result.Stdout, -1) {
		newer = append(newer, rpm.Newer{Pin: edit.Pin{Package: row[1], Arch: row[2], To: row[3]}, Lock: lock})
	}
	return newer, err
}

// Resolve implements packages.Catalogue. dnf prints the transaction, and fails since the answer to it is no.
func (c catalogue) Resolve(ctx context.Context, upgrades []edit.Pin) ([]edit.Pin, error) {
	result, err := c.run(ctx, append([]string{cached, "--assumeno"}, upgradeArgs(upgrades)...)...)
	if table, _, whole := strings.Cut(result.Stdout, "\nTransaction Summary"); whole {
		return readTransaction(table), nil
	}
	return nil, err
}

var (
	tableSection = regexp.MustCompile(`(?m)^(\w+)[^:\n]*:\n((?: .*\n)+)`)
	// tableRow is a name, an architecture, a version, a repository and a size.
	tableRow  = regexp.MustCompile(`(?m)^ (\S+)\s+(\w+)\s+(\S+-\S+)\s+\S+\s+[\d.]+`)
	replacing = regexp.MustCompile(`(?m)^ +replacing +(\S+)\.(\w+) (\S+)$`)
)

func readTransaction(table string) (pins []edit.Pin) {
	for _, section := range tableSection.FindAllStringSubmatch(table+"\n", -1) {
		for _, row := range tableRow.FindAllStringSubmatch(section[2], -1) {
			switch section[1] {
			case "Removing":
				pins = append(pins, edit.Pin{Package: row[1], Arch: row[2], From: rpm.Plain(row[3])})
			case "Installing", "Upgrading", "Downgrading":
				pins = append(pins, edit.Pin{Package: row[1], Arch: row[2], To: rpm.Plain(row[3])})
			}
		}
		for _, row := range replacing.FindAllStringSubmatch(section[2], -1) {
			pins = append(pins, edit.Pin{Package: row[1], Arch: row[2], From: rpm.Plain(row[3])})
		}
	}
	return pins
}

// Command implements packages.Catalogue.
func (c catalogue) Command(work packages.Work, upgrades []edit.Pin) []string {
	// Without keepcache, the first family's transaction would delete what was downloaded for the others.
	args := slices.Concat([]string{command()}, c.options, []string{"--assumeyes", "--setopt=keepcache=True", "--setopt=*.metadata_expire=never"})
	if work == packages.Download {
		args = append(args, "--downloadonly")
	}
	return append(args, upgradeArgs(upgrades)...)
}

func upgradeArgs(upgrades []edit.Pin) []string {
	args := []string{"--setopt=clean_requirements_on_remove=False", "--best", "upgrade"}
	for _, pin := range upgrades {
		args = append(args, pin.Package+"-"+pin.To+"."+pin.Arch)
	}
	return args
}
