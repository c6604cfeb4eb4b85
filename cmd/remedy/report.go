package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remedy/cmd/remedy/report"
	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
	"remedy/executor"
	"remedy/planner/state"
)

const (
	formatHTML        format = "html"
	formatCSV         format = "csv"
	formatOpenMetrics format = "openmetrics"
	formatXCCDF       format = "xccdf"
	formatARF         format = "arf"
	formatCKLB        format = "cklb"
	formatCKL         format = "ckl"
	formatSARIF       format = "sarif"
	formatJUnit       format = "junit"
)

type reportOptions struct {
	*selection
	format    *format
	states    []string
	out, stig string
	warnings  io.Writer
}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report --format FORMAT --out PATH",
		Short: "Write the hosts' results for an auditor or another tool",
		Long: "Write the results of a saved state, or else of a new scan. html, csv, openmetrics, sarif and junit cover the\n" +
			"fleet in one file. xccdf, arf, cklb and ckl cover one host each, so for several hosts PATH is a directory.",
		Args: cobra.NoArgs,
	}
	opts := reportOptions{
		selection: selectionFlags(cmd),
		format:    formatFlag(cmd, formatHTML, formatCSV, formatOpenMetrics, formatXCCDF, formatARF, formatCKLB, formatCKL, formatSARIF, formatJUnit),
	}
	cmd.Flags().StringArrayVar(&opts.states, "state", nil, "report on the state saved in `FILE`, and contact no host")
	cmd.Flags().StringVar(&opts.out, "out", "", "write to `PATH`")
	cmd.Flags().StringVar(&opts.stig, "stig", "", "take a checklist's ids and text from DISA's manual STIG in `FILE`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if !cmd.Flags().Changed("format") {
			*opts.format, err = formatOfName(opts.out)
			if err != nil {
				return err
			}
		}
		opts.warnings = a.stderr
		return a.writeReport(cmd.Context(), opts)
	}
	return cmd
}

// formatOfName keeps a web page from being written under the name of a checklist.
func formatOfName(path string) (format, error) {
	switch extension := format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); extension {
	case formatCKLB, formatCKL, formatSARIF, formatARF, formatCSV:
		return extension, nil
	case "prom":
		return formatOpenMetrics, nil
	case "xml", formatJSON:
		return "", fmt.Errorf("%s could be one of several formats: name it with --format", path)
	default:
		return formatHTML, nil
	}
}

func (o reportOptions) isChecklist() bool { return *o.format == formatCKL || *o.format == formatCKLB }

func (a *app) writeReport(ctx context.Context, opts reportOptions) error {
	switch {
	case opts.out == "":
		return errors.New("say where to write the report, with --out PATH")
	case opts.stig != "" && !opts.isChecklist():
		return errors.New("--stig is for the formats cklb and ckl")
	}
	f, err := a.openFleet(ctx, opts.selection, len(opts.states) > 0)
	if err != nil {
		return err
	}
	hosts := f.hosts()
	stigs, err := opts.stigsFor(hosts)
	if err != nil {
		return err
	}
	var st *state.State
	if len(opts.states) == 0 {
		showsPasses := !slices.Contains([]format{formatSARIF, formatJUnit, formatOpenMetrics}, *opts.format)
		st = f.gather(ctx, executor.GatherOptions{FullEvidence: showsPasses})
	} else {
		st, err = readStates(opts.states)
	}
	if err != nil {
		return err
	}
	files, err := config.FileNames(f.cfg.Dir)
	if err != nil {
		return err
	}
	r := report.New(hosts, st, opts.rules, report.About{Now: a.now(), Version: version(), ConfigFile: files[0]})
	ofFleet := map[format]func(io.Writer) error{
		formatHTML: r.HTML, formatCSV: r.CSV, formatOpenMetrics: r.OpenMetrics, formatSARIF: r.SARIF, formatJUnit: r.JUnit,
	}
	if whole := ofFleet[*opts.format]; whole != nil {
		err = writeFile(opts.out, whole)
	} else {
		err = opts.writeEachHost(r, stigs)
	}
	for _, h := range r.Unreached {
		err = errors.Join(err, fmt.Errorf("%s: no results: %s", h.Name, h.Why))
	}
	return err
}

// stigsFor finds, before any host is scanned, the STIG from which each profile's checklists take their text.
func (o reportOptions) stigsFor(hosts []*config.Host) (map[*config.Profile]*report.STIG, error) {
	if !o.isChecklist() {
		return nil, nil
	}
	var manual *report.STIG
	if o.stig != "" {
		ds, err := scap.LoadManual(o.stig)
		if err == nil {
			manual, err = report.NewSTIG(ds)
		}
		if err != nil {
			return nil, fmt.Errorf("--stig: %w", err)
		}
	}
	stigs := map[*config.Profile]*report.STIG{}
	for _, host := range hosts {
		if manual != nil {
			stigs[host.Profile] = manual
		} else if stigs[host.Profile] == nil {
			own, err := report.OwnSTIG(host)
			if err != nil {
				return nil, fmt.Errorf("a checklist needs DISA's ids and text, so name the manual STIG with --stig FILE (%w)", err)
			}
			stigs[host.Profile] = own
		}
	}
	return stigs, nil
}

func (o reportOptions) writeEachHost(r *report.Report, stigs map[*config.Profile]*report.STIG) error {
	info, err := os.Stat(o.out)
	oneFile := len(r.Hosts)+len(r.Unreached) == 1 && !strings.HasSuffix(o.out, "/") && (err != nil || !info.IsDir())
	var errs []error
	if !oneFile {
		if err := os.MkdirAll(o.out, 0o700); err != nil {
			return fmt.Errorf("each host gets a file of its own, so --out must be a directory: %w", err)
		}
		errs = append(errs, listUnreached(filepath.Join(o.out, "unreached.txt"), r.Unreached))
	}
	for _, h := range r.Hosts {
		write, extension, err := o.hostWriter(h, stigs[h.Profile])
		switch {
		case err != nil:
		case oneFile:
			err = writeFile(o.out, write)
		default:
			err = writeFile(filepath.Join(o.out, h.Name+extension), write)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (o reportOptions) hostWriter(h *report.Host, stig *report.STIG) (write func(io.Writer) error, extension string, err error) {
	switch *o.format {
	case formatXCCDF:
		return h.XCCDF, "-xccdf.xml", nil
	case formatARF:
		return h.ARF, "-arf.xml", nil
	default:
	}
	list, err := h.Checklist(stig)
	if err != nil {
		return nil, "", err
	}
	if warning := list.Warning(); warning != "" {
		fmt.Fprintf(o.warnings, "Warning: %s: %s\n", view.Line(h.Name), warning)
	}
	if *o.format == formatCKL {
		return list.CKL, ".ckl", nil
	}
	return list.CKLB, ".cklb", nil
}

// listUnreached writes the list, or removes the one from an earlier run.
func listUnreached(path string, hosts []report.Unreached) error {
	if len(hosts) == 0 {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	var list strings.Builder
	for _, h := range hosts {
		fmt.Fprintf(&list, "%s: %s\n", view.Line(h.Name), view.Line(h.Why))
	}
	return writeFile(path, func(w io.Writer) error { _, err := io.WriteString(w, list.String()); return err })
}
