package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/etree"

	"remedy/config"
	"remedy/config/scap"
)

// Outcome is how a JUnit test case ended.
type Outcome string

// The outcomes. All but Passed are the names of JUnit's elements.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failure"
	Errored Outcome = "error"
	Skipped Outcome = "skipped"
)

// Suite is a JUnit test suite.
type Suite struct {
	Name       string
	Properties []Property
	Cases      []Case
}

// Property is a fact about a suite or a case.
type Property struct{ Name, Value string }

// Case is a JUnit test case.
type Case struct {
	Name       string
	Outcome    Outcome
	Message    string // one line
	Detail     string
	Duration   time.Duration
	Properties []Property
}

// WriteJUnit writes the XML that Jenkins, GitLab and GitHub's test reporters read.
func WriteJUnit(w io.Writer, name string, suites []Suite) error {
	root := element("testsuites", "name", name)
	setCounts(root, suites...)
	// A fleet's document is too large to hold, so each suite is written as it is made.
	if _, err := fmt.Fprintf(w, "%s%s>\n", xml.Header, bytes.TrimSuffix(serialize(root), []byte("/>\n"))); err != nil {
		return err
	}
	for _, suite := range suites {
		if _, err := w.Write(serialize(suite.element())); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, "</testsuites>\n")
	return err
}

func (s Suite) element() *etree.Element {
	el := element("testsuite", "name", s.Name)
	setCounts(el, s)
	addProperties(el, s.Properties)
	for _, c := range s.Cases {
		test := add(el, "testcase", "", "classname", s.Name, "name", c.Name, "time", fmt.Sprintf("%.3f", c.Duration.Seconds()))
		addProperties(test, c.Properties)
		if c.Outcome != Passed {
			add(test, string(c.Outcome), c.Detail, "message", c.Message)
		} else if c.Detail != "" {
			add(test, "system-out", c.Detail)
		}
	}
	return el
}

func addProperties(parent *etree.Element, properties []Property) {
	if len(properties) > 0 {
		list := add(parent, "properties", "")
		for _, p := range properties {
			add(list, "property", "", "name", p.Name, "value", p.Value)
		}
	}
}

func setCounts(el *etree.Element, suites ...Suite) {
	counts := map[Outcome]int{}
	for _, suite := range suites {
		for _, c := range suite.Cases {
			counts[c.Outcome]++
		}
	}
	el.CreateAttr("tests", strconv.Itoa(counts[Passed]+counts[Failed]+counts[Errored]+counts[Skipped]))
	el.CreateAttr("failures", strconv.Itoa(counts[Failed]))
	el.CreateAttr("errors", strconv.Itoa(counts[Errored]))
	el.CreateAttr("skipped", strconv.Itoa(counts[Skipped]))
}

// JUnit writes a suite for each host, and a case for each rule.
func (r *Report) JUnit(w io.Writer) error {
	var suites []Suite
	details, numbers := briefs{}, map[*config.Rule][]Property{}
	for _, h := range r.Hosts {
		suite := Suite{Name: h.Name, Cases: make([]Case, 0, len(h.rows))}
		suite.Properties = []Property{{"benchmark", h.benchmark()}, {"profile", h.profile()}}
		for _, row := range h.rows {
			if _, known := numbers[row.Rule]; !known {
				numbers[row.Rule] = numberProperties(row.Rule)
			}
			c := row.testCase(details.of(row))
			c.Properties = numbers[row.Rule]
			suite.Cases = append(suite.Cases, c)
		}
		suites = append(suites, suite)
	}
	for _, h := range r.Unreached {
		suites = append(suites, Suite{Name: h.Name, Cases: []Case{{Name: "scan", Outcome: Errored, Message: h.Why}}})
	}
	return WriteJUnit(w, "remedy", suites)
}

func numberProperties(rule *config.Rule) (properties []Property) {
	for _, framework := range frameworks() {
		if numbers := rule.Numbers(framework); len(numbers) > 0 {
			properties = append(properties, Property{string(framework), strings.Join(numbers, " ")})
		}
	}
	return properties
}

func (r row) testCase(details string) Case {
	c := Case{Name: string(r.ID), Outcome: Skipped, Message: fmt.Sprintf("%s: %s", r.verdict, r.Title), Detail: details}
	switch standing := r.standing(); {
	case standing == passing:
		c.Outcome, c.Detail = Passed, strings.Join(r.remarks(), "\n")
	case standing == failing:
		c.Outcome = Failed
	case standing == waived:
		c.Message = describeWaiver(r.Waiver, r.now)
	case standing == undecided && r.verdict != scap.NotChecked:
		c.Outcome = Errored
	}
	return c
}
