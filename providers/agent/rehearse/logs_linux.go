package rehearse

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/config/scap/oval"
)

// logRules finds the rules that look at log files. A daemon creates those when it starts, which none does
// in the sandbox.
func logRules(checks *scap.Checks) map[scap.RuleID]bool {
	rules := map[scap.RuleID]bool{}
	for _, rule := range checks.Rules {
		if ref := rule.Check.OVAL; ref != nil && checks.OVAL[ref.Href] != nil {
			objects := checks.OVAL[ref.Href].Subset([]oval.ID{ref.Definition}).Objects
			rules[rule.ID] = slices.ContainsFunc(slices.Collect(maps.Values(objects)), mayBeLog)
		}
	}
	return rules
}

// namesLogs matches an object's id by whole words, so that "login" is not taken for a log. The id is the only clue
// where the path is a variable that has no value until the daemon is installed.
var namesLogs = regexp.MustCompile(`[:_-](r?sys)?log(s|files?)?[:_-]`)

// mayBeLog is true of files under /var/log, and of files whose path a logging daemon's configuration gives.
func mayBeLog(object *oval.Object) bool {
	return slices.ContainsFunc(object.Entities, func(e oval.Entity) bool {
		if e.Name != "path" && e.Name != "filepath" {
			return false
		}
		place := strings.NewReplacer(`\`, "", "^", "").Replace(e.Value)
		return strings.HasPrefix(place, "/var/log") || object.Kind == "file" && e.Variable != "" && namesLogs.MatchString(string(object.ID))
	})
}
