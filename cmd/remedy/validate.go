package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/providers/scanner/probe"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Check the configuration, contacting no host",
		Long: "Check the configuration and every name in it against the datastreams. All mistakes are\n" +
			"reported at once. No host is contacted, and a variable need not have a value. Rules that no\n" +
			"scan can judge are listed, with the reason.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.loadConfigWith(cmd.Context(), config.Options{ValidateOnly: true})
			if err != nil {
				return err
			}
			return buffered(a.stdout, func(w io.Writer) error {
				style := a.style(a.stdout)
				fmt.Fprintf(w, "%s %s, %s.\n", style.Green("The configuration is valid:"),
					view.Plural(len(cfg.Hosts), "host"), view.Plural(countRules(cfg.Hosts), "rule"))
				if lines := unjudgeable(cfg); len(lines) > 0 {
					heading := "No scan can judge " + view.Plural(len(lines), "rule") + `. An "attest" block gives a person's verdict.`
					fmt.Fprintf(w, "\n%s\n  %s\n", style.Yellow(heading), strings.Join(lines, "\n  "))
				}
				return nil
			})
		},
	}
}

func countRules(hosts []*config.Host) int {
	ids := map[scap.RuleID]bool{}
	for _, host := range hosts {
		for _, rule := range host.Rules {
			ids[rule.ID] = true
		}
	}
	return len(ids)
}

// unjudgeable lists the selected rules that can have no verdict, each with the reason. It leaves out those
// that are attested on all their hosts.
func unjudgeable(cfg *config.Config) []string {
	var lines []string
	for _, profile := range cfg.Profiles {
		hosts := slices.DeleteFunc(slices.Clone(cfg.Hosts), func(h *config.Host) bool { return h.Profile != profile })
		onlyOscap := len(hosts) > 0 && !slices.ContainsFunc(hosts, func(h *config.Host) bool { return h.Scanner != config.ScannerOscap })
		collects := func(kind oval.Kind) bool { return onlyOscap || probe.Supports(kind) }
		for _, rule := range profile.Policy.Rules {
			why := profile.Policy.Obstacle(rule, collects)
			isOpen := func(h *config.Host) bool { return h.Rule(rule.ID).Attest == nil }
			if why != "" && (len(hosts) == 0 || slices.ContainsFunc(hosts, isOpen)) {
				lines = append(lines, view.Line(string(rule.ID)+": "+why))
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
