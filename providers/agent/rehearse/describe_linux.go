package rehearse

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"remedy/config/base/redact"
	"remedy/config/base/subtree"
	"remedy/planner/platform"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
	"remedy/providers/system/packages/managers"
)

// What is shown of one run of a fix.
const (
	maxFiles    = 40
	maxEffects  = 40
	maxDiffSize = 1 << 20
)

// noise is what tools write for themselves.
func noise(c sandbox.Change) bool {
	onlyContent := c.Before == nil || c.After == nil || len(attributeNotes(c.Before, c.After)) == 0
	return managers.InBookkeeping(c.Path) ||
		subtree.Within(c.Path, "/run", "/etc/ld.so.cache", "/etc/.pwd.lock", "/var/lib/systemd/deb-systemd-helper-enabled") ||
		onlyContent && (subtree.Within(c.Path, "/tmp", "/var/tmp", "/var/cache") || subtree.Within(c.Path, "/var/log") && c.ByPackage)
}

// describer says what fixes did. No secret gets past it.
type describer struct {
	ctx      context.Context // of the one rehearsal that it serves
	redactor *redact.Redactor
	shipped  shippedFiles
}

// describe adds what one run of a fix did. Of a package's files it lists the settings that are edited, and for an update also
// those that come or go.
func (d *describer) describe(f *state.RehearsedFix, changes sandbox.Changes, isUpdate bool) {
	type group struct {
		dir    string
		action state.FileAction
	}
	bulk, listed := map[group]int{}, 0
	for _, c := range changes.Files {
		f.Boot = f.Boot || !c.Before.SameContent(c.After) && platform.Is(c.Path, platform.DecidesBoot)
		f.Accounts = append(f.Accounts, accountChanges(c, d.redactor, time.Now())...)
		switch edited := (isUpdate || c.Before != nil && c.After != nil) && subtree.Within(c.Path, "/etc"); {
		case noise(c):
		case c.ByPackage && !edited || listed >= maxFiles:
			top, _, _ := strings.Cut(c.Path[1:], "/")
			bulk[group{"/" + top, actionOf(c)}]++
		default:
			listed++
			f.Files = append(f.Files, d.file(c, changes.Files))
		}
	}
	var lines []string
	for g := range maps.Keys(bulk) {
		verb := map[state.FileAction]string{state.Created: "created", state.Modified: "changed", state.Deleted: "deleted"}[g.action]
		paths := map[bool]string{true: "path", false: "paths"}[bulk[g] == 1]
		lines = append(lines, d.redactor.String(fmt.Sprintf("%s: %d more %s %s", g.dir, bulk[g], paths, verb)))
	}
	slices.Sort(lines)
	f.Bulk = append(f.Bulk, lines...)
	f.Boot = f.Boot || slices.ContainsFunc(changes.Effects, func(e state.Effect) bool {
		program, _, _ := strings.Cut(e.Detail, " ")
		return e.Kind == state.CommandEffect && platform.BuildsBoot(program)
	})
	for i, effect := range changes.Effects {
		if i == maxEffects {
			f.Bulk = append(f.Bulk, fmt.Sprintf("%d more changes to the running system", len(changes.Effects)-i))
			break
		}
		effect.Detail = d.effect(effect)
		if !slices.Contains(f.Effects, effect) {
			f.Effects = append(f.Effects, effect)
		}
	}
}

func actionOf(c sandbox.Change) state.FileAction {
	switch {
	case c.Before == nil:
		return state.Created
	case c.After == nil:
		return state.Deleted
	}
	return state.Modified
}

// effect elides what comes from a command line or a ruleset. The sandbox itself words the rest, from names and numbers.
func (d *describer) effect(e state.Effect) string {
	isNumber := e.Kind == state.SysctlEffect && numericSysctl.MatchString(e.Detail)
	if e.Kind == state.UnitEffect || isNumber {
		return d.redactor.String(e.Detail)
	}
	return d.redactor.Output(e.Detail)
}

var numericSysctl = regexp.MustCompile(`^\S+ = [-0-9 ]* \(was [-0-9 ]*\)$`)

func (d *describer) file(c sandbox.Change, all []sandbox.Change) state.FileChange {
	out := state.FileChange{Path: d.redactor.String(c.Path), Action: actionOf(c), Notes: attributeNotes(c.Before, c.After)}
	if original := originalOf(c, all); original != "" {
		out.Notes = append(out.Notes, "a copy of "+original+" as it was")
	} else if !c.Before.SameContent(c.After) {
		var note string
		out.Diff, note = d.diff(c)
		if note != "" {
			out.Notes = append(out.Notes, note)
		}
	} else if len(out.Notes) == 0 {
		out.Notes = []string{"its ACL or extended attributes change"}
	}
	for i, note := range out.Notes {
		out.Notes[i] = d.redactor.String(note)
	}
	return out
}

func attributeNotes(before, after *sandbox.Entry) []string {
	var notes []string
	if after == nil {
		return nil
	}
	isLink := after.Mode.Type() == fs.ModeSymlink
	switch {
	case isLink && before != nil && before.Target != "" && before.Target != after.Target:
		notes = append(notes, fmt.Sprintf("link to %s (was %s)", after.Target, before.Target))
	case isLink && !after.SameContent(before):
		notes = append(notes, "link to "+after.Target)
	case after.Mode.IsDir() && !after.SameContent(before):
		notes = append(notes, "directory")
	}
	if before == nil {
		// The usual mode and owner of a new file go without saying.
		usual := sandbox.Entry{Mode: 0o644}
		if after.Mode.IsDir() {
			usual.Mode = 0o755
		}
		if !isLink && octal(after.Mode) != octal(usual.Mode) {
			notes = append(notes, "mode "+octal(after.Mode))
		}
		if after.UID != 0 || after.GID != 0 {
			notes = append(notes, "owner "+owner(after))
		}
		return notes
	}
	if !isLink && octal(before.Mode) != octal(after.Mode) {
		notes = append(notes, "mode "+octal(before.Mode)+" -> "+octal(after.Mode))
	}
	if before.UID != after.UID || before.GID != after.GID {
		notes = append(notes, "owner "+owner(before)+" -> "+owner(after))
	}
	return notes
}

func octal(mode fs.FileMode) string {
	bits := uint32(mode.Perm())
	for flag, bit := range map[fs.FileMode]uint32{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return fmt.Sprintf("%04o", bits)
}

func owner(e *sandbox.Entry) string {
	name, group := strconv.Itoa(e.UID), strconv.Itoa(e.GID)
	if u, err := user.LookupId(name); err == nil {
		name = u.Username
	}
	if g, err := user.LookupGroupId(group); err == nil {
		group = g.Name
	}
	return name + ":" + group
}

// diff returns hunks, and a note if they are not the whole story.
func (d *describer) diff(c sandbox.Change) (hunks, note string) {
	change := redact.Change{Path: c.Path}
	for e, text := range map[*sandbox.Entry]*string{c.Before: &change.Before, c.After: &change.After} {
		if e == nil || !e.Mode.IsRegular() || e.Size == 0 {
			continue
		}
		if redact.HoldsSecrets(c.Path) {
			return "", "contents withheld: the file may hold secrets"
		}
		if e.Size > maxDiffSize {
			return "", fmt.Sprintf("contents not shown: the file is over %d MiB", maxDiffSize>>20)
		}
		content, err := e.Content()
		if err != nil {
			return "", "contents not shown: " + err.Error()
		}
		if bytes.IndexByte(content, 0) >= 0 {
			return "", "contents not shown: the file is binary"
		}
		*text, change.Private = string(content), change.Private || withheld(c, e.Mode)
	}
	if !change.Private {
		for _, original := range d.shipped.originals(d.ctx, c.Path, change.Before, change.After) {
			d.redactor.LearnShipped(original)
		}
	}
	hunks, more, err := d.redactor.Diff(change)
	switch {
	case err != nil:
		return "", "contents not shown: " + err.Error()
	case more > 0:
		return hunks, fmt.Sprintf("%d more lines of the diff are not shown", more)
	}
	return hunks, ""
}

// originalOf names the file of which a new one is a copy, if the same fix changed that too. That is how backups are made.
func originalOf(c sandbox.Change, all []sandbox.Change) string {
	if c.Before != nil || c.After == nil || !c.After.Mode.IsRegular() || c.After.Size == 0 {
		return ""
	}
	for _, other := range all {
		if other.Before != nil && other.Before.SameContent(c.After) {
			return other.Path
		}
	}
	return ""
}

// withheld also counts a file as private if a directory above it keeps others out, or is gone and may have.
func withheld(c sandbox.Change, mode fs.FileMode) bool {
	for dir := path.Dir(c.Path); dir != "/"; dir = path.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			mode = 0
		}
	}
	return c.Private && redact.Withheld(c.Path, 0) || redact.Withheld(c.Path, mode)
}
