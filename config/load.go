package config

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Options are the inputs to Load other than the directory.
type Options struct {
	Vars     []string // name=value, as given to --var
	VarFiles []string // HCL, or JSON if named *.json
	Environ  []string // as os.Environ gives it

	// Confined is for a configuration that nobody has reviewed: Load fetches nothing, and reads nothing
	// outside the repository but datastreams and VarFiles. A sensitive string may then lack a value,
	// so the result serves for planning and not for running.
	Confined bool
	// ValidateOnly makes a warning of a variable with no value, or of content that only a host has.
	// The Config then leaves out whatever depends on them.
	ValidateOnly bool

	// ReadRemote fetches a remote_path from a host, of which only Name and Connection are set yet.
	// If it is nil, the copy from the last fetch is used.
	ReadRemote func(ctx context.Context, host *Host, path string) ([]byte, error)
	// MayFetch, if set, is asked about the Source of each datastream that is not in the cache. One that it turns
	// down is left out with a warning, and so are its hosts.
	MayFetch func(source string) bool
	// CacheDir keeps fetched datastreams. The default is under os.UserCacheDir.
	CacheDir string
}

// loading is the state of one Load.
type loading struct {
	*report
	opts  Options
	files files
	base  *hcl.EvalContext // has the functions

	blocks   map[blockKind][]*block // of all modules: by module, then file name, then position
	declared map[string]*block      // by full address
	composed map[string]string      // a text with sensitive parts, to how it is shown
	modules  []*loader              // the root is first

	hosts  []*hostEntry
	isFeed map[*block]bool
	// partial is set once some host or content is missing, when a name that matches nothing proves nothing.
	partial bool
	// unparsed is set once a module could not be read. Past that, all else would be noise.
	unparsed bool
}

// loader is a Load as one module sees it.
type loader struct {
	*loading
	dir    string // relative to the root's, unless a source is absolute
	prefix string // what the addresses of its blocks start with, such as "module.common."
	call   *args  // the module block that brought it in; nil for the root

	scope  *hcl.EvalContext
	own    map[blockKind][]*block
	locals map[string]*hcl.Attribute
}

// Load reads the *.hcl files of dir. It reports every mistake that it can find, for WriteDiagnostics
// to print, and returns no Config if any is an error.
func Load(ctx context.Context, dir string, opts Options) (*Config, hcl.Diagnostics) {
	all := &loading{
		report: newReport(), opts: opts,
		blocks: map[blockKind][]*block{}, declared: map[string]*block{}, composed: map[string]string{},
	}
	// As in Terraform, the root's path is ".", which keeps digests the same in every checkout.
	l := all.newModule(".", "", nil)
	var cfg *Config
	if l.readRoot(dir) {
		cfg = l.resolve(ctx)
	}
	diags := l.diagnostics()
	if diags.HasErrors() {
		return nil, diags
	}
	return cfg, diags
}

// readRoot reads the configuration with its modules, and reports whether every file parsed.
func (l *loader) readRoot(dir string) bool {
	names, err := FileNames(dir)
	if err == nil {
		l.files, err = newFiles(dir, l.opts.Confined)
	}
	if err != nil {
		l.fail(nil, "Unreadable directory", "%s.", err)
		return false
	}
	names = slices.DeleteFunc(names, l.isVarFile)
	if len(names) == 0 {
		l.fail(nil, "No configuration", `There is no *.hcl file in %s. Write one with "remedy init", or name another directory with -C.`, l.files.dir)
		return false
	}
	if !l.readFiles(names) {
		return false
	}
	l.base = &hcl.EvalContext{Functions: l.functions()}
	l.evalModule(l.inputs())
	return !l.unparsed
}

// readFiles declares the blocks of a module's files, and reports whether all of them parsed.
func (l *loader) readFiles(names []string) bool {
	parsed, schema, shapes := true, fileSchema(), shapes()
	for _, name := range names {
		name = filepath.Join(l.dir, name)
		text, err := l.files.text(name)
		if err != nil {
			l.fail(nil, "Unreadable file", "%s.", err)
		}
		body := l.parse(name, text)
		if err != nil || body == nil {
			parsed = false
			continue
		}
		content, diags := body.Content(schema)
		l.partial = l.add(diags) || l.partial
		for _, raw := range content.Blocks {
			l.declare(raw, shapes[blockKind(raw.Type)])
		}
	}
	return parsed
}

func (l *loader) isVarFile(name string) bool {
	info, err := os.Stat(filepath.Join(l.files.dir, name))
	return err == nil && slices.ContainsFunc(l.opts.VarFiles, func(path string) bool {
		other, err := os.Stat(path)
		return err == nil && os.SameFile(info, other)
	})
}

func (l *loader) resolve(ctx context.Context) *Config {
	l.isFeed = l.feeds()
	l.expandHosts()

	cfg := &Config{Dir: l.files.dir}
	profiles := l.readProfiles()
	datastreams := l.loadDatastreams(ctx, profiles)
	for _, b := range l.blocks[kindDatastream] {
		if ds := datastreams[b]; ds != nil && !l.isFeed[b] {
			cfg.Datastreams = append(cfg.Datastreams, ds)
		}
	}
	resolved := l.resolveProfiles(profiles, datastreams)
	cfg.Profiles = slices.SortedFunc(maps.Values(resolved), func(a, b *Profile) int { return strings.Compare(a.Name, b.Name) })
	if l.siteOnly() {
		resolved[nil] = l.siteProfile()
	}
	for _, module := range l.modules {
		module.defineHosts()
	}

	fleet := l.newFleet()
	book := l.readRulebook(fleet, cfg.Datastreams, datastreams)
	cfg.Rollout = l.readRollout(fleet)
	l.readDrills(cfg, book)
	l.attachOperations(fleet)
	for _, entry := range l.hosts {
		entry.Profile = resolved[entry.profile]
		if entry.Profile != nil {
			entry.RuleSet = book.ruleSet(entry.Host)
			entry.checkHasRules()
			entry.Digest = entry.digest()
			cfg.Hosts = append(cfg.Hosts, entry.Host)
		}
	}
	findJumpHosts(cfg.Hosts)
	book.warnUnused()
	for _, b := range slices.Concat(l.blocks[kindProfile], []*block{nil}) {
		if standIn := (&Host{Name: "any host", Profile: resolved[b]}); len(l.hosts) == 0 && standIn.Profile != nil {
			standIn.RuleSet = book.ruleSet(standIn)
			cfg.StandIns = append(cfg.StandIns, standIn)
		}
	}
	cfg.secrets = l.sortedSecrets()
	return cfg
}

// Select returns the hosts that have one of the names or one of the tags, or all if neither is given.
func (c *Config) Select(names []string, tags []Tag) ([]*Host, error) {
	var allNames []string
	var allTags []Tag
	for _, h := range c.Hosts {
		allNames, allTags = append(allNames, h.Name), append(allTags, h.Tags...)
	}
	for _, name := range names {
		if c.Host(name) == nil {
			return nil, fmt.Errorf("there is no host %q.%s", name, DidYouMean(name, allNames))
		}
	}
	for _, tag := range tags {
		if !slices.Contains(allTags, tag) {
			return nil, fmt.Errorf("no host has the tag %q.%s", tag, DidYouMean(tag, sortedSet(allTags)))
		}
	}
	part := scope{hosts: setOf(names), tags: tags, everywhere: len(names)+len(tags) == 0}
	return slices.DeleteFunc(slices.Clone(c.Hosts), func(h *Host) bool { return !part.covers(h) }), nil
}
