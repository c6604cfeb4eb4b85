package live

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remedy/providers/system/tool"
)

var chainCounters = regexp.MustCompile(` \[\d+:\d+\]$`)

// readFirewall has a setting for each table, such as "nft inet filter" or "iptables nat", so that
// undoing one leaves those of Docker or fail2ban alone.
func readFirewall(ctx context.Context) (Values, error) {
	tables := Values{}
	for _, program := range []string{"iptables", "ip6tables"} {
		if tool.Find(program+"-save") == "" {
			continue
		}
		// It fails where the kernel lacks the family, which then has no tables.
		if saved, err := tool.Output(ctx, program+"-save"); err == nil {
			addIPTables(tables, program, saved)
		}
	}
	if tool.Find("nft") == "" {
		return tables, nil
	}
	ruleset, err := tool.Output(ctx, "nft", "--stateless", "list", "ruleset")
	addNFTables(tables, ruleset)
	return tables, err
}

// addIPTables leaves out a table that lets everything through, as one that does not exist does.
func addIPTables(tables Values, program, saved string) {
	var name, text string
	var matters bool
	for line := range strings.SplitSeq(saved, "\n") {
		switch line = chainCounters.ReplaceAllString(line, ""); {
		case strings.HasPrefix(line, "*"):
			name, text, matters = line[1:], "", false
		case line == "COMMIT" && matters:
			tables[program+" "+name] = text
		case strings.HasPrefix(line, ":") || strings.HasPrefix(line, "-"):
			text += line + "\n"
			matters = matters || line[0] == '-' || !strings.HasSuffix(line, " ACCEPT")
		}
	}
}

// addNFTables leaves out the tables that iptables keeps in nftables, which nft cannot write back.
func addNFTables(tables Values, ruleset string) {
	for text := range strings.SplitAfterSeq(ruleset, "\n}\n") {
		_, text, _ = strings.Cut("\n"+text, "\ntable ")
		words := strings.SplitN(text, " ", 3)
		if len(words) < 3 {
			continue
		}
		chains := builtinChains(words[1])
		isChain := func(chain string) bool { return strings.Contains(text, "\tchain "+chain+" {") }
		if (words[0] == "ip" || words[0] == "ip6") && slices.ContainsFunc(chains, isChain) {
			continue
		}
		// The kernel lets no other process change a table that has an owner.
		if name := "nft " + words[0] + " " + words[1]; !isFirewallds(name) && !strings.Contains(text, "\n\tflags owner") {
			tables[name] = "table " + text
		}
	}
}

// isFirewallds tells the tables that go back through firewalld. It finds its rules by their handles, which nft would renew.
func isFirewallds(name string) bool {
	return strings.HasPrefix(name, "nft ") && strings.Contains(name, " firewalld")
}

func builtinChains(table string) []string {
	return map[string][]string{
		"filter":   {"INPUT", "FORWARD", "OUTPUT"},
		"security": {"INPUT", "FORWARD", "OUTPUT"},
		"nat":      {"PREROUTING", "INPUT", "OUTPUT", "POSTROUTING"},
		"mangle":   {"PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"},
		"raw":      {"PREROUTING", "OUTPUT"},
	}[table]
}

// setFirewall replaces one table in one transaction.
func setFirewall(ctx context.Context, name, text string) error {
	program, table, _ := strings.Cut(name, " ")
	if program == "nft" {
		script := fmt.Sprintf("add table %s\ndelete table %[1]s\n%s", table, text)
		_, err := tool.Command{Args: []string{"nft", "-f", "-"}, Stdin: script}.Run(ctx)
		return err
	}
	if text == "" {
		for _, chain := range builtinChains(table) {
			text += ":" + chain + " ACCEPT\n"
		}
	}
	_, err := tool.Command{Args: []string{program + "-restore", "--wait"}, Stdin: "*" + table + "\n" + text + "COMMIT\n"}.Run(ctx)
	return err
}
