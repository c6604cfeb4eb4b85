package firewall

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// iptablesTable names the filter table of iptables, the only one that is followed.
const iptablesTable = "iptables"

var quotedOrWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

// Restore follows iptables-restore.
func (r *Ruleset) Restore(family Family, text string, flush bool) error {
	table, filter, work := tableID{family, iptablesTable}, false, r.Clone()
	for line := range strings.Lines(text) {
		words := quotedOrWord.FindAllString(line, -1)
		switch {
		case len(words) == 0 || words[0][0] == '#' || words[0] == "COMMIT":
		case words[0][0] == '*':
			filter = words[0] == "*filter"
			if filter && flush {
				maps.DeleteFunc(work.chains, func(id chainID, _ chain) bool { return id.tableID == table })
			}
		case !filter:
		case words[0][0] == ':':
			id := chainID{table, words[0][1:]}
			c, _ := work.builtin(id)
			if c.hook == "" {
				c.rules = nil
			} else if len(words) > 1 && words[1] != "-" {
				c.drops = words[1] == "DROP"
			}
			work.put(id, c)
		default:
			if err := work.Iptables(family, words); err != nil {
				return err
			}
		}
	}
	*r = work
	return nil
}

// builtin returns a chain. The three built-in ones always exist.
func (r *Ruleset) builtin(id chainID) (chain, bool) {
	c, ok := r.chains[id]
	if slices.Contains([]string{"INPUT", "OUTPUT", "FORWARD"}, id.name) {
		c.hook, ok = strings.ToLower(id.name), true
	}
	return c, ok
}

// Iptables follows one iptables command. It fails where iptables would for want of a chain or rule.
func (r *Ruleset) Iptables(family Family, args []string) error {
	verb, name, rest, filter := splitCommand(args)
	if !filter || verb == 0 {
		return nil
	}
	table := tableID{family, iptablesTable}
	if name == "" {
		for id := range r.Clone().chains {
			if id.tableID == table {
				_ = r.change(verb, id, nil) // it exists
			}
		}
		return nil
	}
	return r.change(verb, chainID{table, name}, rest)
}

func splitCommand(args []string) (verb byte, name string, rest []string, filter bool) {
	verbs := map[string]byte{
		"--append": 'A', "--insert": 'I', "--delete": 'D', "--check": 'C', "--policy": 'P', "--flush": 'F',
		"--new-chain": 'N', "--new": 'N', "--delete-chain": 'X', "--list": 'L', "--list-rules": 'S',
	}
	filter = true
	for i := 0; i < len(args); i++ {
		arg, valued := args[i], i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && args[i+1] != "!"
		short := len(arg) == 2 && arg[0] == '-' && strings.Contains("AIDCPFNXLS", arg[1:])
		switch {
		case (arg == "-t" || arg == "--table") && valued:
			i++
			filter = args[i] == "filter"
		case arg == "-w" || arg == "--wait" || arg == "-n" || arg == "-v":
			if valued && verb == 0 {
				i++
			}
		case verb == 0 && (short || verbs[arg] != 0):
			verb = verbs[arg]
			if short {
				verb = arg[1]
			}
			if valued {
				i++
				name = args[i]
			}
		default:
			rest = append(rest, arg)
		}
	}
	return verb, name, rest, filter
}

func (r *Ruleset) change(verb byte, id chainID, args []string) error {
	c, exists := r.builtin(id)
	if exists == (verb == 'N') {
		return fmt.Errorf("chain %s: it must not exist for -N, and must for anything else", id.name)
	}
	position, numbered := 1, false
	if len(args) > 0 {
		if n, err := strconv.Atoi(args[0]); err == nil && n > 0 {
			position, numbered, args = n, true, args[1:]
		}
	}
	r.put(id, c)
	switch verb {
	case 'A':
		r.insert(id, math.MaxInt, parseIptablesRule(args))
	case 'I':
		r.insert(id, position-1, parseIptablesRule(args))
	case 'C', 'D':
		at := position - 1
		if !numbered {
			at = slices.IndexFunc(c.rules, func(have rule) bool { return have.text == strings.Join(args, " ") })
		}
		if at < 0 || at >= len(c.rules) {
			return fmt.Errorf("chain %s has no such rule", id.name)
		}
		if verb == 'D' {
			r.put(id, chain{c.hook, c.drops, slices.Delete(slices.Clone(c.rules), at, at+1)})
		}
	case 'P':
		r.put(id, chain{c.hook, slices.Contains(args, "DROP"), c.rules})
	case 'F':
		r.put(id, chain{c.hook, c.drops, nil})
	case 'X':
		if c.hook == "" {
			delete(r.chains, id)
		}
	}
	return nil
}

func iptablesField(option string) field {
	switch option {
	case "-p", "--protocol":
		return protocol
	case "-s", "--source", "--src", "--src-range":
		return sourceAddress
	case "-d", "--destination", "--dst", "--dst-range":
		return destinationAddress
	case "-i", "--in-interface":
		return inInterface
	case "-o", "--out-interface":
		return outInterface
	case "--sport", "--sports", "--source-port", "--source-ports":
		return sourcePort
	case "--dport", "--dports", "--destination-port", "--destination-ports":
		return destinationPort
	case "--state", "--ctstate":
		return connectionState
	case "--dst-type":
		return func(p packet, v string) Answer { return answer(v == "LOCAL" && p.in != "") }
	case "--rt-type":
		return func(packet, string) Answer { return No }
	}
	return nil
}

func parseIptablesRule(args []string) rule {
	parsed := rule{text: strings.Join(args, " "), verdict: next}
	harmless := []string{"-m", "--match", "--comment", "--limit", "--limit-burst", "--reject-with", "--log-prefix", "--log-level"}
	for i, option := range args {
		if !strings.HasPrefix(option, "-") || slices.Contains(harmless, option) {
			continue
		}
		value := ""
		if i+1 < len(args) {
			value = args[i+1]
		}
		switch f := iptablesField(option); {
		case f != nil:
			parsed.matches = append(parsed.matches, f.anyOf(strings.Split(value, ","), i > 0 && args[i-1] == "!"))
		case option == "-g" || option == "--goto":
			parsed.verdict, parsed.target = goTo, value
		case option == "-j" || option == "--jump":
			// A target such as LOG acts as a jump to an empty chain does.
			parsed.verdict, parsed.target = jump, value
			if v, ok := map[string]verdict{"ACCEPT": accept, "DROP": drop, "REJECT": drop, "RETURN": back}[value]; ok {
				parsed.verdict = v
			}
		default:
			parsed.matches = append(parsed.matches, always(Maybe))
		}
	}
	return parsed
}
