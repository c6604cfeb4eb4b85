package editor

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/providers/system/fsys"
)

var (
	auditedPath = regexp.MustCompile(`(?:^-w\s+|\s-F\s+(?:path|dir)=)(/\S+)`)
	digits      = regexp.MustCompile(`[0-9]+`)
)

// AuditLoad is what auditctl is given when auditd starts, and how far it gets.
type AuditLoad struct {
	// Rules are the lines, as their Value, in the order of loading.
	Rules []Assignment
	// Loaded counts those that come before the one at which auditctl gives up. Why ends a sentence about that one.
	Loaded int
	Why    string
}

// ReadAuditLoad joins the files as augenrules does: in the order of ls -v, and with the last -e at the very end.
func ReadAuditLoad() (AuditLoad, error) {
	files := fsys.Glob(auditRulesDir + "*.rules")
	if loadsOneAuditFile() {
		files = []string{auditRulesFile}
	}
	padded := func(path string) string {
		return digits.ReplaceAllStringFunc(path, func(number string) string { return strings.Repeat("0", max(0, 20-len(number))) + number })
	}
	slices.SortStableFunc(files, func(a, b string) int { return strings.Compare(padded(a), padded(b)) })
	var rules, lock []Assignment
	for _, path := range files {
		lines, err := readLines(path)
		if err != nil {
			return AuditLoad{}, err
		}
		for i, line := range lines {
			rule := Assignment{Value: line, Place: placeOf(path, i)}
			if auditLock.MatchString(line) {
				lock = []Assignment{rule}
			} else if len(words(line)) > 0 {
				rules = append(rules, rule)
			}
		}
	}
	load := AuditLoad{Rules: append(rules, lock...)}
	load.Loaded, load.Why = firstRefused(load.Rules)
	return load, nil
}

// firstRefused finds a rule that is there twice, or has a path whose directory does not exist. After -c or -i, auditctl goes on.
func firstRefused(rules []Assignment) (index int, why string) {
	seen := map[string]string{}
	for i, line := range rules {
		rule := strings.ReplaceAll(strings.Join(words(line.Value), " "), "-F key=", "-k ")
		switch watched := auditedPath.FindStringSubmatch(rule); {
		case rule == "-c" || rule == "-i":
			return len(rules), ""
		case seen[rule] != "":
			return i, "which repeats " + seen[rule]
		case watched != nil && !fsys.Exists(filepath.Dir(filepath.Clean(watched[1]))):
			return i, "which watches a path in a directory that does not exist"
		case strings.HasPrefix(rule, "-w ") || strings.HasPrefix(rule, "-a "):
			seen[rule] = line.Place
		}
	}
	return len(rules), ""
}
