package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"remedy/cmd/remedy/view"
	"remedy/config/scap"
	"remedy/planner/state"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what changed between two states, or two releases of a datastream",
		Long: "Of two states, show what began to fail or to pass on each host. Of two releases of a datastream, show\n" +
			"what changes for the configured profiles: rules, values and fixes, and the waivers and other blocks\n" +
			"that would be left without a rule. No host is contacted.",
		Args: cobra.ExactArgs(2),
	}
	format := formatFlag(cmd, formatText, formatJSON, formatMarkdown)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit 2 if a state got worse, or a datastream changes anything")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var sides [2]diffSide
		var loading errgroup.Group
		for i, path := range paths {
			loading.Go(func() (err error) {
				sides[i], err = readDiffSide(path)
				return err
			})
		}
		err := loading.Wait()
		alarming := false
		switch before, after := sides[0], sides[1]; {
		case err != nil:
		case before.kind() != after.kind():
			err = fmt.Errorf("%s is a %s, and %s is a %s: give two states, or two datastreams", paths[0], before.kind(), paths[1], after.kind())
		case before.state != nil:
			alarming, err = a.diffStates(before.state, after.state, *format)
		default:
			alarming, err = a.diffContent(cmd.Context(), before.content, after.content, *format)
		}
		if err == nil && *detailed && alarming {
			return exitChanges
		}
		return err
	}
	return cmd
}

// diffSide has one of its fields set.
type diffSide struct {
	state   *state.State
	content *scap.Datastream
}

func (s diffSide) kind() string {
	if s.state != nil {
		return "state"
	}
	return "datastream"
}

// readDiffSide tells a state from content by how the file starts. It reads a pipe only once.
func readDiffSide(path string) (side diffSide, err error) {
	if scap.IsBuiltin(path) {
		side.content, err = scap.Load(path)
		return side, err
	}
	file, err := os.Open(path)
	if err != nil {
		return side, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return side, err
	}
	reader := bufio.NewReader(file)
	head, _ := reader.Peek(reader.Size()) // A shorter file gives what it has, and a failure shows when it is read.
	switch {
	case state.StartsDocument(head):
		side.state, err = state.Read(reader)
		if err != nil {
			return side, fmt.Errorf("%s: %w", path, err)
		}
		side.state = state.Merge(side.state)
	case info.Mode().IsRegular() && len(head) == 0:
		return side, fmt.Errorf("%s is empty", path)
	case info.Mode().IsRegular():
		side.content, err = scap.Load(path)
	default:
		var data []byte
		data, err = scap.ReadLimited(reader, 0)
		if err == nil {
			side.content, err = scap.Parse(path, data)
		}
	}
	if err != nil {
		return side, fmt.Errorf("%w (it was read as a datastream, since it does not start with \"{\" as a state does)", err)
	}
	return side, nil
}

// diffStates reports whether something got worse.
func (a *app) diffStates(before, after *state.State, as format) (bool, error) {
	if at := after.ScannedAt(); !at.IsZero() && at.Before(before.ScannedAt()) {
		fmt.Fprintln(a.stderr, "Warning: the second state is the older, so what got worse is shown as better.")
	}
	drift := state.Compare(before, after)
	return drift.Worse(), buffered(a.stdout, func(w io.Writer) error {
		switch as {
		case formatJSON:
			return state.Encode(w, &struct {
				state.Header
				Worse bool        `json:"worse"`
				Hosts state.Drift `json:"hosts"`
			}{state.Header{FormatVersion: 1, Kind: "drift"}, drift.Worse(), drift})
		case formatMarkdown:
			return view.DriftMarkdown(w, drift)
		default:
			return view.Drift(w, a.style(a.stdout), drift)
		}
	})
}

// diffContent reports whether anything changes.
func (a *app) diffContent(ctx context.Context, before, after *scap.Datastream, as format) (bool, error) {
	if as == formatMarkdown {
		return false, errors.New("--format markdown is for two states")
	}
	cfg, err := a.loadConfig(ctx, true)
	if err != nil {
		return false, err
	}
	updates, err := cfg.Updates(before, after)
	if err != nil {
		return false, err
	}
	diff := view.NewContentDiff(before, after, updates)
	changes := slices.ContainsFunc(diff.Profiles, view.ProfileDiff.Any)
	if as == formatJSON {
		return changes, json.NewEncoder(a.stdout).Encode(diff)
	}
	return changes, diff.WriteText(a.stdout, a.style(a.stdout))
}
