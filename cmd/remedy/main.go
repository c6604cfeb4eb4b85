// Command remedy plans and applies Linux hardening. Each verb has a file of its own; start at rootCommand.
package main

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"remedy/config/base/redact"
)

// app is what every verb shares: the process's surroundings and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	now            func() time.Time
	// logRedactor masks the configuration's secrets in the debug log.
	logRedactor redact.Redactor

	dir      string
	noColor  bool
	vars     []string
	varFiles []string
}

func main() {
	cobra.EnableCommandSorting = false // the help lists verbs in the order of their use
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, now: time.Now}
	os.Exit(int(a.run(context.Background(), os.Args[1:])))
}

func (a *app) run(ctx context.Context, args []string) exitStatus {
	root := a.rootCommand()
	root.SetArgs(args)
	return a.report(root.ExecuteContext(ctx))
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "remedy",
		Short:         "Plan, review and apply SCAP hardening on Linux hosts",
		Long:          overview,
		Version:       versionLine(),
		SilenceUsage:  true,
		SilenceErrors: true,
		// As with git and make, every other path on the command line is then relative to DIR.
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.startLog(cmd); err != nil || a.dir == "" {
				return err
			}
			return os.Chdir(a.dir)
		},
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "chdir", "C", "", "change to `DIR` first")
	flags.BoolVar(&a.noColor, "no-color", false, "print no colour, even on a terminal")
	flags.StringArrayVar(&a.vars, "var", nil, "set a variable, as `NAME=VALUE`")
	flags.StringArrayVar(&a.varFiles, "var-file", nil, "read variables from `FILE`")
	root.SetVersionTemplate("{{.Version}}\n")
	for _, group := range a.verbs() {
		addGroup(root, group)
	}
	root.AddCommand(a.versionCommand(), a.manCommand(), a.agentCommand(), a.sandboxCommand(), undoHelperCommand())
	explainMisuse(root)
	return root
}

func (a *app) verbs() []verbGroup {
	return []verbGroup{
		{"Write a configuration", []*cobra.Command{a.initCommand(), a.validateCommand(), a.fmtCommand()}},
		{"Review and change hosts", []*cobra.Command{a.scanCommand(), a.planCommand(), a.showCommand(), a.applyCommand()}},
		{"Take a change back", []*cobra.Command{a.historyCommand(), a.rollbackCommand(), a.unlockCommand()}},
		{"Understand and prove", []*cobra.Command{a.explainCommand(), a.diffCommand(), a.drillCommand(), a.sidsCommand(), a.reportCommand()}},
	}
}
