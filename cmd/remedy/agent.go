package main

import (
	"github.com/spf13/cobra"

	"remedy/providers/agent"
	"remedy/providers/agent/keeper"
	"remedy/providers/agent/sandbox"
)

func (a *app) agentCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "agent",
		Short:  "Serve a controller on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return agent.Serve(cmd.Context(), a.stdin, a.stdout)
		},
	}
}

func (a *app) sandboxCommand() *cobra.Command {
	return &cobra.Command{
		Use:                sandbox.Verb,
		Short:              "Be the first process of a rehearsal's sandbox, or a recorded tool in it",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := sandbox.Main(cmd.Context(), args, sandbox.Streams{In: a.stdin, Out: a.stdout, Err: a.stderr}, agent.SandboxHandlers)
			if err != nil {
				return err
			}
			return exitStatus(status)
		},
	}
}

// undoHelperCommand is how the agent starts its watchdog on a host.
func undoHelperCommand() *cobra.Command {
	return &cobra.Command{
		Use:    keeper.HelperVerb + " JOB",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(cmd *cobra.Command, args []string) error { return keeper.Helper(cmd.Context(), args[0]) },
	}
}
