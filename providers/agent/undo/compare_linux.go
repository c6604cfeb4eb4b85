package undo

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/planner/platform"
	"remedy/providers/agent/wire"
	"remedy/providers/system/live"
	"remedy/providers/system/tool"
)

// round names one series of writes to a path.
type round struct {
	path   rawText
	number int
}

// comparison is a fix's log, to be held against the host.
type comparison struct {
	root root
	log  string
	pack *pack // takes the text of the files after the fix, if set
	notes
	contents  map[round]entry // of files whose first entry has attributes alone
	ended     map[round]image
	cancelled map[round]bool
	inRounds  map[rawText]bool // the paths that have an image from after a write
	links     func(link image) bool
}

// compare fills in a fix from its log, and from the host as it is now.
func (s *Store) compare(ctx context.Context, f *fix, pack *pack) error {
	c := &comparison{
		root: s.root, log: f.stem + logSuffix, pack: pack,
		contents: map[round]entry{}, ended: map[round]image{}, cancelled: map[round]bool{}, inRounds: map[rawText]bool{},
	}
	if err := readLines(c.log, c.index); err != nil {
		return err
	}
	c.links = linksAskedFor(ctx, c.Requests)
	f.summary, f.each = summary{Origin: c.Origin, Of: c.Of, Blind: c.Blind, Requests: c.Requests}, c.each
	f.compareLive(ctx, c.Before)
	f.Packages = map[string]transaction{}
	for _, manager := range s.managers() {
		name := manager.Layout().Name
		if before := c.Before.Packages[name]; before != nil {
			after, err := readPackages(ctx, manager)
			if err != nil {
				return err
			}
			f.Packages[name] = transactionBetween(before, after)
		}
	}
	return nil
}

// compareLive keeps, of the differences in the running system, those that the fix asked for.
func (f *fix) compareLive(ctx context.Context, before system) {
	if boot, _ := live.BootID(); boot != before.BootID { // also if nothing was read
		return
	}
	after := readLive(ctx, slices.Collect(maps.Keys(before.Live))...)
	f.Live = liveShifts(before.Live, after)
	maps.DeleteFunc(f.Live[live.Sysctl], func(name string, _ shift) bool { return !f.Requests.setsSysctl(name) })
	f.Restarted = restarted(before, system{Live: after, Invocations: live.Invocations()})
	ours := f.Requests.concerned(ctx, slices.Concat(f.Live[live.Unit].names(), f.Restarted))
	maps.DeleteFunc(f.Live[live.Unit], func(unit string, _ shift) bool { return !ours[unit] })
	f.Restarted = slices.DeleteFunc(f.Restarted, func(unit string) bool { return !ours[unit] })
}

func restarted(before, after system) []string {
	return slices.DeleteFunc(live.Differing(before.Invocations, after.Invocations), func(unit string) bool {
		return before.Live[live.Unit][unit] == "" || after.Live[live.Unit][unit] == ""
	})
}

func (c *comparison) index(e entry) error {
	key := round{e.Path, e.Round}
	switch _, known := c.contents[key]; {
	case e.Note != nil:
		return json.Unmarshal(e.Note, &c.notes)
	case e.Cancelled:
		c.cancelled[key] = true
	case e.Ended:
		c.ended[key], c.inRounds[e.Path] = e.image, true
	case e.Again && (!known || c.contents[key].attrsOnly()):
		c.contents[key] = e
	}
	return nil
}

// each streams the differences. Only the paths that were written in several rounds are held in memory.
func (c *comparison) each(yield func(fileChange) error) error {
	series, seen := map[rawText][]fileChange{}, map[pathKey]bool{}
	visit := func(e entry) error {
		if e.Note != nil || e.Ended || e.Again || c.cancelled[round{e.Path, e.Round}] {
			return nil
		}
		if c.covers(e.path()) {
			seen[keyOf(e.path())] = true
		}
		change, changed, err := c.change(e)
		switch {
		case err != nil || !changed:
			return err
		case c.inRounds[e.Path]:
			series[e.Path] = append(series[e.Path], change)
			return nil
		default:
			return yield(change)
		}
	}
	if err := readLines(c.log, visit); err != nil {
		return err
	}
	if c.Copied != nil {
		err := c.Copied.walk(c.root, func(path string) error {
			if seen[keyOf(path)] {
				return nil
			}
			return visit(entry{image: image{Path: rawText(path)}, Indirect: true})
		})
		if err != nil {
			return err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(series)) {
		for _, change := range c.worthKeeping(series[path]) {
			if err := yield(change); err != nil {
				return err
			}
		}
	}
	return nil
}

// worthKeeping shortens a path's series. It is empty if the file is as it was, as after a rename that failed.
func (c *comparison) worthKeeping(series []fileChange) (short []fileChange) {
	first := series[0].Before
	if now, err := c.root.current(last(series).After); err == nil && now.equal(first) && !now.attrsOnly() && !last(series).Busy {
		return nil
	}
	for len(series) > 0 {
		end := 1
		for end < len(series) && series[end].Manager == series[0].Manager {
			end++
		}
		short, series = append(short, joined(series[:end])...), series[end:]
	}
	return short
}

func (c *comparison) change(e entry) (change fileChange, changed bool, err error) {
	key := round{e.Path, e.Round}
	if content, ok := c.contents[key]; ok && e.attrsOnly() {
		content.attrs = e.attrs
		e.image, e.Busy = content.image, content.Busy
	}
	change = fileChange{Before: e.image, Manager: e.Manager}
	after, ended := c.ended[key]
	if !ended {
		after, err = c.after(e)
	}
	change.After = after
	if e.regular() && after.regular() && isData(e.path()) {
		rewritten := e.Hash != after.Hash && !ended && after.Inode == e.Inode
		change.Busy = e.Busy && e.Mtime != after.Mtime || rewritten && c.root.writers(e.path()) == inUse
	}
	switch {
	case err != nil || e.equal(after) && !change.Busy:
		return change, false, err
	case e.attrsOnly() && !after.regular():
		return change, false, nil // a fix that removed it would have had its content kept
	default:
		return change, !e.Indirect || c.askedFor(change), nil
	}
}

// after reads a path as the fix has left it, and keeps its text for merging.
func (c *comparison) after(e entry) (image, error) {
	after, err := c.root.current(e.image)
	after.Offset = notKept
	// What a package brings is never merged, and is most of what fixes write.
	brought := e.Manager != "" && !e.exists() && !isRecords(e.path())
	if err != nil || c.pack == nil || brought || after.sameContent(e.image) || !after.regular() {
		return after, err
	}
	return c.root.inspect(e.path(), c.pack.keepText)
}

// askedFor reports whether a change that no process of the fix made can be a daemon's answer to it.
func (c *comparison) askedFor(change fileChange) bool {
	switch {
	case c.Requests.Unknown:
		return true
	case !subtree.Within(change.path(), "/etc/systemd"):
		return c.Requests.RanUnits
	case change.Before.dir() || change.After.dir():
		return change.action() != wire.Attributes && slices.Contains([]string{".wants", ".requires"}, filepath.Ext(change.path()))
	default:
		return platform.Is(change.path(), platform.Systemd) && (c.links(change.Before) || c.links(change.After))
	}
}

// linksAskedFor tells whether a link is one that systemd makes for a unit that the fix named, or for its Also= units.
func linksAskedFor(ctx context.Context, asked requests) func(link image) bool {
	var also *requests
	named := func(q requests, link image) bool {
		return q.names(filepath.Base(link.path())) || q.names(filepath.Base(string(link.Link)))
	}
	return func(link image) bool {
		if link.Link == "" || named(asked, link) {
			return link.Link != ""
		}
		if also == nil {
			also = &requests{Units: map[string]bool{}}
			// It fails if one of the units has gone, and still prints the others.
			text, _ := tool.Output(ctx, slices.Concat([]string{"systemctl", "cat", "--"}, slices.Sorted(maps.Keys(asked.Units)))...)
			for line := range strings.Lines(text) {
				key, units, _ := strings.Cut(line, "=")
				if file, isName := strings.CutPrefix(line, "# /"); isName { // the unit's own name, if the fix used an alias
					key, units = "Also", filepath.Base(file)
				}
				for unit := range strings.FieldsSeq(units) {
					also.Units[unit] = also.Units[unit] || strings.TrimSpace(key) == "Also"
				}
			}
			maps.DeleteFunc(also.Units, func(_ string, isAlso bool) bool { return !isAlso })
		}
		return named(*also, link)
	}
}
