package apt

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"remedy/providers/system/packages"
)

// Offers implements packages.Catalogue. An update is for security if a security suite has a version newer than the
// installed one, or its changelog names a CVE. The latter finds the fixes that a point release has taken over.
func (c catalogue) Offers(ctx context.Context) (offers []packages.Offer, unknown []string, err error) {
	entries, err := c.entries()
	if err != nil {
		return nil, nil, err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !e.Installed() })
	args := []string{"policy"}
	sources, err := c.command("apt-cache", args...).Run(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		args = append(args, e.Name+":"+e.Architecture)
	}
	versions, err := c.command("apt-cache", args...).Run(ctx)
	if err != nil {
		return nil, nil, err
	}
	security := securityLists(sources.Stdout)
	if len(security) == 0 {
		unknown = append(unknown, "None of the host's repositories is a security suite.")
	}
	policies := readPolicies(versions.Stdout, security)
	for _, e := range entries {
		p, foreign := policies[e.Name+":"+e.Architecture]
		if !foreign {
			p = policies[e.Name]
		}
		if offer, found := p.offer(e); found {
			offers = append(offers, offer)
		}
	}
	return offers, append(unknown, c.readChangelogs(ctx, offers)...), nil
}

var (
	// listLine is a package list with its priority, in both forms of "apt-cache policy".
	listLine      = regexp.MustCompile(`^ +-?\d+ ([a-z+]+:.*|/.*)$`)
	securitySuite = regexp.MustCompile(`(?i)^ +release (.*,)?[anl]=[^,]*security`)
)

// securityLists finds the package lists whose suite, codename or label says that they are for security.
func securityLists(policy string) map[string]bool {
	lists, last := map[string]bool{}, ""
	for line := range strings.SplitSeq(policy, "\n") {
		if found := listLine.FindStringSubmatch(" " + line); found != nil {
			last = found[1]
		} else if securitySuite.MatchString(line) {
			lists[last] = true
		}
	}
	return lists
}

// policy is what apt knows of one package.
type policy struct {
	candidate string
	// newer has the versions above the installed one, the newest first, and security those of them in a security suite.
	newer, security []string
}

// readPolicies reads the version tables of "apt-cache policy NAME...".
func readPolicies(text string, securityLists map[string]bool) map[string]policy {
	policies, name, inTable := map[string]policy{}, "", false
	for line := range strings.SplitSeq(text, "\n") {
		p, words := policies[name], strings.Fields(line)
		list := listLine.FindStringSubmatch(line)
		switch {
		case len(words) == 0:
		case line[0] != ' ':
			name, inTable = strings.TrimSuffix(line, ":"), false
			continue
		case words[0] == "Candidate:":
			p.candidate = words[len(words)-1]
		case words[0] == "Version" || words[0] == "***":
			inTable = words[0] == "Version"
		case inTable && list == nil:
			p.newer = append(p.newer, words[0])
		case inTable && len(p.newer) > 0 && securityLists[list[1]]:
			p.security = append(p.security, p.newer[len(p.newer)-1])
		}
		policies[name] = p
	}
	return policies
}

func (p policy) offer(e Entry) (offer packages.Offer, found bool) {
	offer = packages.Offer{Build: e.build(), To: p.candidate, Security: len(p.security) > 0}
	switch {
	case slices.Contains(p.newer, p.candidate):
	case offer.Security:
		offer.To, offer.Lock = p.security[0], "apt's preferences pin it"
	default:
		return offer, false
	}
	if strings.HasPrefix(e.Status, "hold ") {
		offer.Lock = "apt-mark holds it"
	}
	return offer, true
}
