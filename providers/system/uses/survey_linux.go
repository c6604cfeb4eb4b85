package uses

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"remedy/providers/system/packages/managers"
	"remedy/providers/system/tool"
)

// Take surveys this host, and changes nothing. What it cannot read it leaves out.
func Take(ctx context.Context, caller Caller) *Survey {
	s := &Survey{}
	var units []unitFacts
	var slow sync.WaitGroup
	slow.Go(func() { units = listUnits(ctx) })
	slow.Go(func() { s.Packages = surveyPackages(ctx) })
	processes, db := listProcesses(), readAccounts()
	sockets := readSockets()
	s.Client, s.Server = sshConnection()
	s.Address, s.Interface = entrance(s.Server.Addr())
	s.Accounts = surveyAccounts(ctx, db, processes, caller)
	s.Kernel = surveyKernel()
	s.Tunnels = surveyTunnels(sockets, processes, caller)
	slow.Wait()
	s.Ports = listeners(sockets, processes, units)
	s.Time = surveyTime(units, s.Ports)
	s.Services = s.surveyServices(units, processes)
	s.Files = s.surveyFiles(db, units, processes)
	return s
}

// Probes returns one for each kind of use.
func (s *Survey) Probes(system System) []Probe {
	accountFiles := []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/shells"}
	return []Probe{
		{Reads: under(accountFiles...), Try: s.tryAccounts},
		s.sshProbe(),
		s.sudoProbe(),
		s.cronProbe(),
		{Reads: under("/etc/pam.d", "/usr/lib/pam.d", "/etc/authselect"), Try: s.tryPAM},
		s.serviceProbe(system),
		s.portProbe(system),
		s.fileProbe(),
		s.kernelProbe(),
		{Reads: managers.InDatabase, Try: s.tryPackages},
		packageManagerProbe(),
		s.timeProbe(system),
		{Reads: under(loginShellFiles()...), Try: tryLoginShells},
	}
}

// Try runs all probes on the running host.
func (s *Survey) Try(ctx context.Context, system System) (attempt Attempt) {
	var lasting []string
	for _, v := range s.Services {
		if v.Unit != "" && !v.OnDemand {
			lasting = append(lasting, v.Unit)
		}
	}
	// These come first: what has started by then is seen by the probes.
	progress, _ := ask(ctx, "systemctl", "is-system-running") // it fails unless all is well
	attempt.Booting = progress == "starting\n" || progress == "initializing\n"
	for _, u := range system.Units(ctx, lasting) {
		attempt.ServiceStarting = attempt.ServiceStarting || u.Starting
	}
	// In a sandbox a package's set-up may fail only for want of a daemon or a network, so that is judged here alone.
	attempt.Results = inParallel(append(s.Probes(system), Probe{Try: unfinishedPackages}), func(p Probe) []Result { return p.Try(ctx) })
	return attempt
}

// inParallel keeps the order of the results.
func inParallel[T any](all []T, try func(T) []Result) []Result {
	results := make([][]Result, len(all))
	var group errgroup.Group
	group.SetLimit(4)
	for i, one := range all {
		group.Go(func() error {
			results[i] = try(one)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return slices.Concat(results...)
}

// ask runs a program that should answer at once.
func ask(ctx context.Context, args ...string) (string, error) {
	result, err := tool.Command{Args: args, Timeout: time.Minute}.Run(ctx)
	return result.Stdout, err
}

// maxSettingsSize is far above that of any file of settings.
const maxSettingsSize = 4 << 20

// settings returns the lines of regular files, trimmed, without comment lines and blank ones.
func settings(names ...string) (lines []string) {
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsSize {
			continue
		}
		text, _ := os.ReadFile(name) // what cannot be read says nothing
		for line := range strings.Lines(string(text)) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && line[0] != ';' {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
