package rehearse

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent/sandbox"
)

const maxDamages = 5

// damageBy holds a script to the standard that edits meet by construction. It goes by what the script did to files.
func (r *rehearsal) damageBy(step *plan.Step, changes sandbox.Changes) (harms []state.Harm) {
	if len(step.Edits) > 0 {
		return nil
	}
	for _, c := range changes.Files {
		var what string
		switch {
		case c.ByPackage || c.After == nil:
		case c.Before == nil:
			if isStray(c.Path) {
				what = "would leave the stray file %s."
			}
		case c.Before.Mode&fs.ModeSymlink != 0 && c.After.Mode.IsRegular():
			what = "would replace the link %s by a file."
		case c.After.Mode.IsRegular() && joinsLines(c):
			what = "would join its text to the last line of %s, which lacks its newline."
		case changesSystemDir(c) && !r.checkNames(step.Rule, c.Path):
			what = "would change the owner or mode of %s, which the check does not name."
		}
		if what != "" && len(harms) < maxDamages {
			harms = append(harms, state.Harm{SID: sid.ScriptDamages, Detail: r.redactor.String("The script " + fmt.Sprintf(what, c.Path))})
		}
	}
	return harms
}

var (
	// leftover is what editors, patch and scripts add to the name of a file that they work on.
	leftover = regexp.MustCompile(`(?:\.(?:bak|backup|tmp|orig|rej|swp)|~)$`)
	sedWork  = regexp.MustCompile(`^sed[[:alnum:]]{6}$`)
)

// isStray looks only where a copy can be taken for configuration.
func isStray(name string) bool {
	original := leftover.ReplaceAllString(name, "")
	_, err := os.Lstat(original)
	return subtree.Within(name, "/etc") && (original != name && err == nil || sedWork.MatchString(path.Base(name)))
}

// joinsLines recognises ">>" on a file with no final newline. sed, which may mean to lengthen that line, adds none.
func joinsLines(c sandbox.Change) bool {
	before, errBefore := c.Before.Content()
	after, errAfter := c.After.Content()
	last := before[bytes.LastIndexByte(before, '\n')+1:]
	if errBefore != nil || errAfter != nil || len(bytes.TrimSpace(last)) == 0 || bytes.IndexByte(before, 0) >= 0 {
		return false
	}
	joined := false
	for line := range bytes.Lines(after) {
		if bytes.Equal(bytes.TrimSuffix(line, []byte("\n")), last) {
			return false
		}
		joined = joined || bytes.HasPrefix(line, last) && bytes.HasSuffix(line, []byte("\n")) && !bytes.Contains(before, line)
	}
	return joined
}

func changesSystemDir(c sandbox.Change) bool {
	same := c.Before.Mode == c.After.Mode && c.Before.UID == c.After.UID && c.Before.GID == c.After.GID
	return c.Before.Mode.IsDir() && !same && slices.Contains([]string{"/", "/usr", "/usr/local", "/var"}, path.Dir(c.Path))
}

// checkNames reports whether a rule's check mentions the directory. A check that is a script of the content's may mention any.
func (r *rehearsal) checkNames(id scap.RuleID, dir string) bool {
	i := slices.IndexFunc(r.Checks.Rules, func(rule scap.RuleCheck) bool { return rule.ID == id })
	if i < 0 || r.Checks.Rules[i].Check.Script != nil {
		return true
	}
	own := scap.Checks{Rules: r.Checks.Rules[i : i+1], OVAL: map[scap.Href]*oval.Document{}}
	own.Rules[0].Check.EachOVAL(func(check *scap.OVALCheck) {
		document := r.Checks.OVAL[check.Href]
		own.OVAL[check.Href+scap.Href(check.Definition)] = document.Subset(check.Definitions(document))
	})
	mention := regexp.MustCompile(`(?:^|[^\w/])` + regexp.QuoteMeta(dir) + `/?(?:$|[^\w/])`)
	for text := range own.Texts() {
		if mention.MatchString(strings.ReplaceAll(text, `\`, "")) {
			return true
		}
	}
	return false
}
