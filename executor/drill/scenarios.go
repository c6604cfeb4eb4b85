package drill

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"remedy/config"
	"remedy/config/scap"
	"remedy/planner"
	"remedy/providers/agent/exercise"
)

//go:embed packages.sh
var installPackages string

// Scenarios makes a job of each scenario on each host. One that does not suit the host is skipped,
// with the reason.
func Scenarios(scenarios []Scenario, hosts []*config.Host) []Job {
	var jobs []Job
	for _, host := range hosts {
		for _, s := range scenarios {
			job := Job{Name: s.Rule + "/" + s.File, Host: host, Subject: Subject{Rule: scap.RuleID(s.Rule)}}
			if err := job.fill(s); err != nil {
				job.settled = &exercise.Outcome{Status: exercise.Failed, Detail: err.Error()}
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (job *Job) fill(s Scenario) error {
	job.settled = s.unsuited(job.Host)
	if job.settled != nil {
		return nil
	}
	rule, checks, err := s.rule(job.Host)
	if err != nil {
		return err
	}
	if rule == nil {
		job.settled = skip("neither the configuration nor the datastream has this rule")
		return nil
	}
	if engines := s.header("check"); !suitsCheck(engines, checks.Rules[0].Check) {
		job.settled = skip("it is for a check of another kind: %s", strings.Join(engines, ", "))
		return nil
	}
	text, err := s.script()
	if err != nil {
		return err
	}
	prepare, err := installScript(s.header("packages"))
	job.Subject = subjectOf(rule)
	job.rule = &exercise.Drill{
		Checks: checks, Break: script(text, 0),
		Scenario: &exercise.Scenario{Want: s.Want, Prepare: script(prepare, planner.DefaultFixTimeout)},
	}
	if kinds := s.header("remediation"); len(kinds) == 0 || hasFold(kinds, "bash") || hasFold(kinds, "all") {
		// A shared planner would keep each variant's whole policy alive. No date bears on a fix.
		job.rule.Fix = planner.New(time.Time{}).Runnable(rule)
	}
	return err
}

func (s Scenario) unsuited(host *config.Host) *exercise.Outcome {
	policy := host.Profile.Policy
	platforms, profiles := s.header("platform"), s.header("profiles")
	switch {
	case s.needsJinja():
		return skip("it needs Jinja")
	case len(platforms) > 0 && !slices.ContainsFunc(platforms, func(name string) bool { return isFor(policy.Datastream, name) }):
		return skip("it is for another platform")
	case len(profiles) > 0 && !hasFold(profiles, policy.Profile.ID) && !hasFold(profiles, policy.Profile.FullID):
		return skip("it is for another profile")
	}
	return nil
}

// rule returns the scenario's rule and its check, with the scenario's variables in force.
func (s Scenario) rule(host *config.Host) (*config.Rule, *scap.Checks, error) {
	id, variables := scap.RuleID(s.Rule), s.header("variables")
	configured := host.Rule(id)
	if configured != nil && (configured.Content == nil || len(variables) == 0) {
		return configured, host.Checks().Only(id), nil
	}
	values, err := parseVariables(variables)
	if err != nil {
		return nil, nil, err
	}
	rule, checks, err := host.Profile.Variant(id, values)
	if rule != nil && configured != nil && configured.FixSource == config.FixSite {
		rule = configured
	}
	return rule, checks, err
}

// parseVariables takes a piece without "=" for more of the value before it, as in a list of ciphers.
func parseVariables(pieces []string) (map[string]string, error) {
	values := map[string]string{}
	last := ""
	for _, piece := range pieces {
		name, value, ok := strings.Cut(piece, "=")
		switch {
		case ok:
			last = strings.TrimSpace(name)
			values[last] = strings.TrimSpace(value)
		case last != "":
			values[last] += "," + piece
		default:
			return nil, fmt.Errorf("the variables header has %q, which is not name=value", piece)
		}
	}
	return values, nil
}

func installScript(packages []string) (string, error) {
	if len(packages) == 0 {
		return "", nil
	}
	line := "set --"
	for _, name := range packages {
		quoted, err := syntax.Quote(name, syntax.LangBash)
		if err != nil {
			return "", err
		}
		line += " " + quoted
	}
	return line + "\n" + installPackages, nil
}

func suitsCheck(engines []string, check scap.Check) bool {
	return len(engines) == 0 || hasFold(engines, "any") || check.Shell != nil ||
		hasFold(engines, "sce") && check.Script != nil || hasFold(engines, "oval") && check.Script == nil
}

var product = regexp.MustCompile(`_benchmark_([A-Za-z]+)`)

// isFor matches a platform header, as ComplianceAsCode does, against the datastream's product and
// not against the host.
func isFor(content *scap.Datastream, platform string) bool {
	family, multi := strings.CutPrefix(strings.ToLower(platform), "multi_platform_")
	if !multi {
		return strings.HasSuffix(strings.ToLower(content.Title), " "+family)
	}
	match := product.FindStringSubmatch(content.BenchmarkID)
	return family == "all" || match != nil && strings.EqualFold(match[1], family)
}

func hasFold(list []string, want string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, want) })
}
