package merge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == ';'
}

// isHeader knows the sections of INI files, and the Match and Host blocks of OpenSSH.
func isHeader(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	return strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") || strings.HasPrefix(line, "match ") || strings.HasPrefix(line, "host ")
}

var (
	pamRule    = regexp.MustCompile(`^-?(auth|account|password|session)\s.*?(\S+\.so)\b`)
	assignment = regexp.MustCompile(`^((?:export\s+|Defaults\S*\s+)?[^\s=]+)\s*\+?=`)
	mountLine  = regexp.MustCompile(`^\S+\s+(/\S*)\s+\w\S*\s+\S+\s+\d+\s+\d+$`)
)

// key is the name of the setting that a line holds, also if it is commented out. Most formats start with that name.
// In those that list things, every line starts alike, so more of the line is needed to tell two apart.
func key(line string) string {
	line = strings.TrimSpace(strings.TrimLeft(line, "#; \t"))
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return ""
	}
	for _, pattern := range []*regexp.Regexp{pamRule, assignment, mountLine} {
		if found := pattern.FindStringSubmatch(line); found != nil {
			return strings.Join(found[1:], " ")
		}
	}
	lists := []string{"Defaults", "install", "blacklist", "options", "server", "pool", "Include", "include", "export", "readonly", "*"}
	switch {
	case strings.HasPrefix(line, "-"): // audit and iptables rules
		return line
	case fields[0] == "*" && len(fields) > 2:
		return strings.Join(fields[:len(fields)-1], " ")
	case slices.Contains(lists, fields[0]) && len(fields) > 1:
		return fields[0] + " " + fields[1]
	}
	return strings.ToLower(fields[0])
}

func sameKey(a, b string) bool { return key(a) != "" && key(a) == key(b) }

// extends reports whether b is a with more words.
func extends(a, b string) bool {
	return sameKey(a, b) && onlyInserts(lcs.DiffLines(bare(tokens(a)), bare(tokens(b))))
}

// token is a word with the separators ahead of it, or a quote.
var token = regexp.MustCompile(`[\s,]*(?:["']|[^\s,"']+)|[\s,]+`)

func tokens(line string) []string { return token.FindAllString(line, -1) }

func bare(tokens []string) []string {
	words := make([]string, len(tokens))
	for i, token := range tokens {
		words[i] = strings.TrimLeft(token, " \t,")
	}
	return words
}

func onlyInserts(hunks []lcs.Diff) bool {
	return !slices.ContainsFunc(hunks, func(h lcs.Diff) bool { return h.Start != h.End })
}

// words takes a change out of one line, such as the kernel's arguments or a mount's options. Two changes of one
// line are independent only if they are about different words, and one of them does no more than add some.
// If not, it returns now.
func words(before, after, now string) (line string, ok bool) {
	old, base, current := tokens(before), tokens(after), tokens(now)
	ours, theirs := lcs.DiffLines(bare(base), bare(old)), lcs.DiffLines(bare(base), bare(current))
	weOnlyAdded := onlyInserts(lcs.DiffLines(bare(old), bare(base)))
	if !weOnlyAdded && !onlyInserts(theirs) || isComment(before) != isComment(now) || isComment(after) != isComment(now) {
		return now, false
	}
	for _, our := range slices.Backward(ours) {
		start := our.Start
		for _, their := range theirs {
			if their.Start < our.End && our.Start < their.End {
				return now, false
			}
			if their.End <= our.Start {
				start += their.ReplEnd - their.ReplStart - (their.End - their.Start)
			}
		}
		end := start + our.End - our.Start
		// The word that follows takes the separators of the first that goes, as in "a b" without a.
		if our.ReplStart == our.ReplEnd && end < len(current) && !strings.ContainsAny(current[start], " \t,") {
			current[end] = bare(current)[end]
		}
		current = slices.Replace(current, start, end, old[our.ReplStart:our.ReplEnd]...)
	}
	return strings.Join(current, ""), true
}
