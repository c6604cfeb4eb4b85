package firewall

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxIncludeDepth is nft's own limit.
const maxIncludeDepth = 16

var nftToken = regexp.MustCompile(`#.*|"[^"\n]*"|\\\n|[{};,\n]|[^\s{};,"#]+`)

// Nft follows an nft script, or the arguments of one command joined by spaces. Includes are read from
// root. As in nft, a script that fails changes nothing.
func (r *Ruleset) Nft(script string, root fs.FS) error {
	n := &nft{Ruleset: r.Clone(), root: root, names: map[string][]string{}}
	if err := n.script(script); err != nil {
		return err
	}
	*r = n.Ruleset
	return nil
}

type nft struct {
	Ruleset
	root fs.FS
	// names holds the values of each $variable and @set.
	names map[string][]string
	depth int
}

func (n *nft) script(text string) error {
	tokens := slices.DeleteFunc(nftToken.FindAllString(text, -1), func(t string) bool { return t[0] == '#' || t == "\\\n" })
	depth := 0
	for _, token := range tokens {
		depth += map[string]int{"{": 1, "}": -1}[token]
	}
	if depth != 0 {
		return errors.New("syntax error: unbalanced braces")
	}
	for _, s := range statements(tokens) {
		if err := n.command(s); err != nil {
			return err
		}
	}
	return nil
}

// statements splits tokens at the semicolons and line ends that are outside braces.
func statements(tokens []string) [][]string {
	var all [][]string
	start, depth := 0, 0
	for i, token := range append(slices.Clip(tokens), ";") {
		switch token {
		case "{":
			depth++
		case "}":
			depth--
		case ";", "\n":
			if depth == 0 {
				if i > start {
					all = append(all, tokens[start:i])
				}
				start = i + 1
			}
		}
	}
	return all
}

// body returns the statements between the first brace and the last.
func body(tokens []string) [][]string {
	open := slices.Index(tokens, "{")
	if open < 0 || tokens[len(tokens)-1] != "}" {
		return nil
	}
	return statements(tokens[open+1 : len(tokens)-1])
}

func word(tokens []string, i int) string {
	if i < len(tokens) {
		return tokens[i]
	}
	return ""
}

func after(tokens []string, i int) []string { return tokens[min(i, len(tokens)):] }

func (n *nft) command(s []string) error {
	verb := "add"
	switch s[0] {
	case "include":
		return n.include(strings.Trim(word(s, 1), `"`))
	case "define", "redefine":
		n.names["$"+word(s, 1)], _ = n.values(after(s, 3))
		return nil
	case "add", "create", "insert", "flush", "delete", "destroy":
		verb, s = s[0], s[1:]
	}
	object, table := word(s, 0), tableID{family: IPv4}
	s = after(s, 1)
	if slices.Contains([]string{"ip", "ip6", "inet", "arp", "bridge", "netdev"}, word(s, 0)) {
		table.family, s = Family(s[0]), s[1:]
	}
	table.name = word(s, 0)
	id := chainID{table, word(s, 1)}
	switch {
	case verb == "flush" || verb == "delete" || verb == "destroy":
		n.remove(verb == "flush", object, id)
	case object == "table":
		n.table(table, body(s))
	case object == "chain":
		n.chain(id, body(s))
	case object == "rule":
		if _, ok := n.chains[id]; !ok {
			return fmt.Errorf("there is no chain %s in table %s %s", id.name, table.family, table.name)
		}
		n.insert(id, map[bool]int{true: 0, false: math.MaxInt}[verb == "insert"], n.rule(after(s, 2)))
	}
	return nil
}

func (n *nft) include(pattern string) error {
	n.depth++
	if n.depth > maxIncludeDepth {
		return fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
	}
	defer func() { n.depth-- }()
	if !path.IsAbs(pattern) {
		pattern = path.Join("/etc", pattern)
	}
	names, err := fs.Glob(n.root, pattern[1:])
	if err != nil {
		return err
	}
	for _, name := range names {
		text, err := fs.ReadFile(n.root, name)
		if err != nil {
			return err
		}
		if err := n.script(string(text)); err != nil {
			return err
		}
	}
	return nil
}

func (n *nft) remove(onlyRules bool, object string, named chainID) {
	hit := func(id chainID, _ chain) bool {
		return object == "ruleset" || object == "table" && id.tableID == named.tableID || object == "chain" && id == named
	}
	if !onlyRules || object == "ruleset" {
		maps.DeleteFunc(n.chains, hit)
		return
	}
	for id, c := range n.chains {
		if hit(id, c) {
			n.chains[id] = chain{c.hook, c.drops, nil}
		}
	}
}

func (n *nft) table(table tableID, parts [][]string) {
	for _, part := range parts {
		switch part[0] {
		case "chain":
			n.chain(chainID{table, word(part, 1)}, body(part))
		case "set":
			for _, s := range body(part) {
				if s[0] == "elements" {
					n.names["@"+word(part, 1)], _ = n.values(after(s, 2))
				}
			}
		}
	}
}

func (n *nft) chain(id chainID, parts [][]string) {
	n.put(id, n.chains[id])
	for _, part := range parts {
		c := n.chains[id]
		switch part[0] {
		case "type":
			if word(part, 1) == "filter" {
				c.hook = word(part, 3)
			}
		case "policy":
			c.drops = word(part, 1) == "drop"
		case "comment":
		default:
			c.rules = append(slices.Clip(c.rules), n.rule(part))
		}
		n.put(id, c)
	}
}

// values reads one value, a list or a set in braces, and returns the tokens that follow.
func (n *nft) values(tokens []string) (values, rest []string) {
	end := min(1, len(tokens))
	if word(tokens, 0) == "{" {
		end = max(slices.Index(tokens, "}")+1, end)
	}
	for word(tokens, end) == "," {
		end = min(end+2, len(tokens))
	}
	for _, token := range tokens[:end] {
		if named, ok := n.names[token]; ok {
			values = append(values, named...)
		} else if !strings.Contains("{},\n", token) {
			values = append(values, token)
		}
	}
	return values, tokens[end:]
}

// nftField returns the field that the tokens start with, the family that it implies, and its length.
func nftField(tokens []string) (f field, family Family, length int) {
	first, second := word(tokens, 0), word(tokens, 1)
	meta := map[string]field{"iif": inInterface, "iifname": inInterface, "oif": outInterface, "oifname": outInterface, "l4proto": protocol}
	if f, ok := meta[first]; ok {
		return f, both, 1
	}
	switch first {
	case "ip", "ip6":
		f = map[string]field{"saddr": sourceAddress, "daddr": destinationAddress, "protocol": protocol, "nexthdr": protocol}[second]
		return f, Family(first), 2
	case "tcp", "udp", "th":
		f = map[string]field{"sport": sourcePort, "dport": destinationPort}[second]
	case "ct":
		f = map[string]field{"state": connectionState}[second]
	}
	return f, both, 2
}

func (n *nft) rule(tokens []string) rule {
	parsed := rule{text: strings.Join(strings.Fields(strings.Join(tokens, " ")), " "), verdict: next}
	// How many tokens each word that has no bearing on the verdict takes up.
	ignored := map[string]int{"meta": 1, "counter": 1, "log": 1, "packets": 2, "bytes": 2, "prefix": 2, "level": 2, "comment": 2,
		"limit": 3, "burst": 3}
	for len(tokens) > 0 {
		first := tokens[0]
		f, family, length := nftField(tokens)
		ending, ends := map[string]verdict{"accept": accept, "drop": drop, "reject": drop, "return": back, "jump": jump, "goto": goTo}[first]
		switch {
		case ends:
			parsed.verdict, parsed.target = ending, word(tokens, 1)
			return parsed
		case slices.Contains(tokens, "vmap") || first == "limit" && word(tokens, 2) == "over":
			return rule{text: parsed.text, matches: append(parsed.matches, always(Maybe)), verdict: accept}
		case f != nil:
			if first == "tcp" || first == "udp" {
				parsed.matches = append(parsed.matches, field(protocol).anyOf([]string{first}, false))
			}
			tokens = after(tokens, length)
			negate := word(tokens, 0) == "!="
			if negate || word(tokens, 0) == "==" {
				tokens = tokens[1:]
			}
			var values []string
			values, tokens = n.values(tokens)
			parsed.matches = append(parsed.matches, f.anyOf(values, negate), func(p packet) Answer {
				return answer(family == both || family == p.family())
			})
		case first == "tcp" || first == "udp":
			parsed.matches, tokens = append(parsed.matches, field(protocol).anyOf([]string{first}, false), always(Maybe)), tokens[1:]
		case slices.Contains([]string{"icmp", "icmpv6", "igmp", "sctp"}, first):
			return rule{text: parsed.text, verdict: next}
		case ignored[first] > 0:
			tokens = after(tokens, ignored[first])
		default:
			parsed.matches, tokens = append(parsed.matches, always(Maybe)), tokens[1:]
		}
	}
	return parsed
}
