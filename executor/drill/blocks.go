package drill

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/providers/agent/exercise"
)

const defaultTimeout = 2 * time.Minute

var errNotDisposable = errors.New("--live changes the host, so it runs only on hosts marked disposable = true")

// Stages picks the hosts to drill on: one of each kind that is configured alike, a disposable one
// for choice. Live drills run on disposable hosts alone.
func Stages(hosts []*config.Host, live bool) ([]*config.Host, error) {
	var chosen []*config.Host
	for _, host := range hosts {
		if host.Root != "" || live && !host.Disposable {
			continue
		}
		i := slices.IndexFunc(chosen, func(other *config.Host) bool { return other.RuleSet == host.RuleSet })
		if i < 0 {
			chosen = append(chosen, host)
		} else if host.Disposable && !chosen[i].Disposable {
			chosen[i] = host
		}
	}
	switch {
	case len(chosen) > 0:
		return chosen, nil
	case live:
		return nil, fmt.Errorf("%w, and no selected host is", errNotDisposable)
	default:
		return nil, errors.New("drills need a running host, and none is selected")
	}
}

// Named returns the drill blocks with the given names, or all of them if there are no names.
func Named(cfg *config.Config, names []string) ([]*config.Drill, error) {
	var known []string
	for _, d := range cfg.Drills {
		known = append(known, d.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no drill or fixture named %q.%s", name, config.DidYouMean(name, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(cfg.Drills), func(d *config.Drill) bool {
		return len(names) > 0 && !slices.Contains(names, d.Name)
	}), nil
}

// Blocks makes a job of each drill block on each of the hosts that has its rule.
func Blocks(p *planner.Planner, drills []*config.Drill, hosts []*config.Host) []Job {
	var jobs []Job
	for _, d := range drills {
		before := len(jobs)
		for _, host := range hosts {
			if d.Detector != nil {
				jobs = append(jobs, Job{Name: d.Name, Host: host, Subject: Subject{Detector: d.Detector.Name, SID: d.SID}, detector: d})
			} else if rule := host.Rule(d.Rule); rule != nil {
				jobs = append(jobs, Job{Name: d.Name, Host: host, Subject: subjectOf(rule), rule: &exercise.Drill{
					Checks: host.Checks().Only(rule.ID),
					Break:  script(d.Break.Reveal(), d.Timeout),
					Fix:    p.Runnable(rule),
				}})
			}
		}
		if len(jobs) == before {
			jobs = append(jobs, Job{Name: d.Name, Subject: Subject{Rule: d.Rule, SID: d.SID}, settled: skip("no host that is drilled has this rule")})
		}
	}
	return jobs
}

func subjectOf(rule *config.Rule) Subject {
	s := Subject{Rule: rule.ID, SID: rule.SID}
	if ownedBySite(rule) {
		s.variant = scap.DigestOf(rule.Check.Shown(), rule.Fix.Shown())
	}
	return s
}

func ownedBySite(rule *config.Rule) bool {
	return rule.IsSites() || rule.FixSource == config.FixSite
}

func script(text string, timeout time.Duration) plan.Step {
	return plan.Step{Script: text, Timeout: plan.Duration(cmp.Or(timeout, defaultTimeout))}
}

func skip(format string, args ...any) *exercise.Outcome {
	return &exercise.Outcome{Status: exercise.Skipped, Detail: fmt.Sprintf(format, args...)}
}
