package zypper

import (
	"context"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"

	"remedy/planner/edit"
	"remedy/providers/system/packages"
	"remedy/providers/system/packages/rpm"
	"remedy/providers/system/tool"
)

// catalogue implements packages.Catalogue.
type catalogue struct {
	Manager
	cache string
	env   []string
}

// Catalogue implements packages.Updater.
func (m Manager) Catalogue(ctx context.Context, dir string) packages.Catalogue {
	c := catalogue{m, "/var/cache/zypp", []string{"ZYPP_LOCK_TIMEOUT=120"}}
	if dir != "" {
		_ = tool.Run(ctx, "cp", "-a", "--reflink=auto", c.cache, dir) // without the copy, zypper only has more to download
		c.cache, c.env = dir+"/zypp", append(c.env, "ZYPP_LOGFILE="+dir+"/log")
	}
	return c
}

// solvable is a package in zypper's XML.
type solvable struct {
	Name    string `xml:"name,attr"`
	Arch    string `xml:"arch,attr"`
	Edition string `xml:"edition,attr"`
}

func (s solvable) pin() edit.Pin {
	return edit.Pin{Package: s.Name, Arch: s.Arch, To: rpm.Plain(s.Edition)}
}

// answer is all that remedy reads of that XML.
type answer struct {
	Updates    []solvable `xml:"update-status>update-list>update"`
	Upgraded   []solvable `xml:"install-summary>to-upgrade>solvable"`
	Installed  []solvable `xml:"install-summary>to-install>solvable"`
	Downgraded []solvable `xml:"install-summary>to-downgrade>solvable"`
	Removed    []solvable `xml:"install-summary>to-remove>solvable"`
}

func (c catalogue) run(ctx context.Context, args ...string) (tool.Result, error) {
	return tool.Command{Args: command(append([]string{"--cache-dir", c.cache}, args...)...), Env: c.env, Timeout: packages.NetworkTime}.Run(ctx)
}

func (c catalogue) ask(ctx context.Context, args ...string) (a answer, err error) {
	const skippedARepository = 106
	result, err := c.run(ctx, append([]string{"--xmlout", "--no-refresh"}, args...)...)
	if err != nil && tool.Status(err) != skippedARepository {
		return a, err
	}
	return a, xml.Unmarshal([]byte(result.Stdout), &a)
}

var skipped = regexp.MustCompile(`Skipping repository '(.*)' because`)

// Refresh implements packages.Catalogue.
func (c catalogue) Refresh(ctx context.Context) (unreached []string) {
	result, err := c.run(ctx, "refresh")
	for _, found := range skipped.FindAllStringSubmatch(result.Stdout+result.Stderr, -1) {
		unreached = append(unreached, packages.Unreached(ctx, found[1], "failed"))
	}
	if err != nil && len(unreached) == 0 {
		return []string{fmt.Sprintf("The package lists could not be renewed: %v", err)}
	}
	return unreached
}

// Offers implements packages.Catalogue.
func (c catalogue) Offers(ctx context.Context) ([]packages.Offer, []string, error) {
	allowed, err := c.ask(ctx, "list-updates")
	if err != nil {
		return nil, nil, err
	}
	all, err := c.ask(ctx, "list-updates", "--all")
	if err != nil {
		return nil, nil, err
	}
	var newer []rpm.Newer
	for i, s := range slices.Concat(allowed.Updates, all.Updates) {
		newer = append(newer, rpm.Newer{Pin: s.pin()})
		if i >= len(allowed.Updates) {
			newer[i].Lock = "zypper keeps it, for a lock, another vendor or what it needs"
		}
	}
	return c.Database.Offers(ctx, newer, c.cache+"/raw/*/repodata/*updateinfo*.xml*")
}

// Resolve implements packages.Catalogue.
func (c catalogue) Resolve(ctx context.Context, upgrades []edit.Pin) (pins []edit.Pin, err error) {
	a, err := c.ask(ctx, installArgs(upgrades, "--dry-run", "--download", "as-needed")...)
	for _, s := range slices.Concat(a.Upgraded, a.Installed, a.Downgraded) {
		pins = append(pins, s.pin())
	}
	for _, s := range a.Removed {
		pins = append(pins, edit.Pin{Package: s.Name, Arch: s.Arch, From: rpm.Plain(s.Edition)})
	}
	return pins, err
}

// Command implements packages.Catalogue.
func (c catalogue) Command(work packages.Work, upgrades []edit.Pin) []string {
	var options []string
	if work == packages.Download {
		options = append(options, "--download-only")
	}
	return command(append([]string{"--no-refresh"}, installArgs(upgrades, options...)...)...)
}

func installArgs(upgrades []edit.Pin, options ...string) []string {
	args := append([]string{"install", "--no-recommends", "--no-force-resolution", "--auto-agree-with-licenses"}, options...)
	for _, pin := range upgrades {
		args = append(args, pin.Package+"."+pin.Arch+"="+pin.To)
	}
	return args
}
