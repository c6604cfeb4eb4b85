package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"remedy/config"
	"remedy/config/scap"
)

const starterFile = "main.hcl"

func (a *app) initCommand() *cobra.Command {
	var starter config.Starter
	cmd := &cobra.Command{
		Use:   "init [DATASTREAM [PROFILE]]",
		Short: "Write a starter configuration",
		Long: "Write " + starterFile + " for a datastream and one of its profiles, with a family for the rules that\n" +
			"need a reboot. The directory must hold no configuration yet.",
		Example: "  remedy init\n  remedy init ssg-rhel9-ds.xml stig --host web1.example.com --user deploy",
		Args:    cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			for i, flag := range []string{"datastream", "profile"}[:len(args)] {
				if cmd.Flags().Changed(flag) {
					return fmt.Errorf("the %s is given twice, as an argument and with --%[1]s", flag)
				}
				if err := cmd.Flags().Set(flag, args[i]); err != nil {
					return err
				}
			}
			starter.Addresses = slices.Compact(slices.Sorted(slices.Values(starter.Addresses)))
			return a.writeStarter(starter)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&starter.Datastream, "datastream", scap.Baseline, "the SCAP content, as a `PATH`")
	flags.StringVar(&starter.Profile, "profile", "", "the profile's `ID`; leave it out to list them")
	flags.StringArrayVar(&starter.Addresses, "host", nil, "add the host at `ADDRESS` (default: this machine)")
	flags.StringVar(&starter.User, "user", "", "log in as `NAME`")
	return cmd
}

func (a *app) writeStarter(starter config.Starter) error {
	existing, err := config.FileNames(".")
	if err != nil {
		return err
	}
	if len(existing) > 0 {
		return fmt.Errorf("this directory already has a configuration (%s): run init in an empty one", existing[0])
	}
	content, err := starter.Render()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(starterFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(starterFile))
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s. Read it, then run \"remedy plan\", which changes nothing.\n", starterFile)
	return err
}
