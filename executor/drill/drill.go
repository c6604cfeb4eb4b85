// Package drill proves that findings fire, by provoking them for real.
//
// [Blocks] and [Scenarios] turn a configuration into [Job]s, [Runner.Run] runs them on hosts, and
// [Cover] compares what they raised with what the configuration declares. Package fixture does the
// same for remedy's own SIDs, against scripted hosts.
package drill

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/agent/exercise"
)

// Job is one drill on one host.
type Job struct {
	Name string
	Host *config.Host
	// Subject is what the drill covers if it passes.
	Subject Subject

	// Exactly one of these is set.
	rule     *exercise.Drill
	detector *config.Drill
	// settled is the outcome of a drill that need not, or cannot, be run.
	settled *exercise.Outcome
}

// Subject is a rule, or one SID of a detector.
type Subject struct {
	Rule     scap.RuleID
	Detector string
	// SID is zero for a datastream's rule.
	SID sid.SID
	// variant tells apart the fixes and checks that a site gives to one rule on different hosts.
	variant scap.Digest
}

func (s Subject) String() string {
	if s.Detector != "" {
		return "detector " + s.Detector
	}
	return string(s.Rule)
}

// Result is how a Job ended.
type Result struct {
	Job
	exercise.Outcome
	// Emitted lists the site's SIDs that the drill brought about.
	Emitted []sid.SID
}

// Runner runs jobs.
type Runner struct {
	// Connect starts the agent on a host. done ends the connection.
	Connect func(ctx context.Context, host *config.Host) (client *agent.Client, done func(), err error)
	// Live runs the drills on the hosts themselves, one at a time, and not in sandboxes.
	Live bool
	// Holder names this controller to whoever finds a host locked by a live drill.
	Holder string
	Now    func() time.Time
}

// Run returns a result for each job, in order, and an error for each host that failed. The drills
// of such a host are unjudged, and cost the other hosts nothing.
func (r Runner) Run(ctx context.Context, jobs []Job) ([]Result, []error) {
	results := make([]Result, len(jobs))
	pending := map[*config.Host][]*Result{}
	var hosts []*config.Host
	for i, job := range jobs {
		results[i] = Result{Job: job, Outcome: exercise.Outcome{Status: exercise.Unjudged, Detail: "the host failed"}}
		switch {
		case job.settled != nil:
			results[i].Outcome = *job.settled
		case job.detector != nil && !r.Live:
			results[i].Detail = "a detector is drilled only with --live, on a disposable host"
		default:
			if pending[job.Host] == nil {
				hosts = append(hosts, job.Host)
			}
			pending[job.Host] = append(pending[job.Host], &results[i])
		}
	}
	failures := make([]error, len(hosts))
	var wg sync.WaitGroup
	for i, host := range hosts {
		wg.Go(func() { failures[i] = r.runHost(ctx, host, pending[host]) })
	}
	wg.Wait()
	var errs []error
	for i, err := range failures {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", hosts[i].Name, err))
		}
	}
	return results, errs
}

func (r Runner) runHost(ctx context.Context, host *config.Host, results []*Result) error {
	if r.Live && !host.Disposable {
		return errNotDisposable
	}
	client, done, err := r.Connect(ctx, host)
	if err != nil {
		return err
	}
	defer done()
	if r.Live {
		return r.runLive(ctx, client, results)
	}
	const inFlight = 16 // more than any agent runs at once
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for _, result := range results {
		group.Go(func() error {
			outcome, err := client.Drill(ctx, *result.rule)
			if err == nil {
				result.record(outcome)
			}
			return err
		})
	}
	return group.Wait()
}

func (r *Result) record(outcome exercise.Outcome) {
	r.Outcome = outcome
	if outcome.Raised && r.Subject.SID != 0 {
		r.Emitted = []sid.SID{r.Subject.SID}
	}
}
