package report

import (
	"bufio"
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
	Cases      []*Case // suites may share them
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
	// A fleet's document is too large to hold, so each case is written as it is made.
	out, texts := bufio.NewWriter(w), map[*Case][]byte{}
	fmt.Fprintf(out, "%s%s>\n", xml.Header, startTag(root))
	for _, suite := range suites {
		el := element("testsuite", "name", suite.Name)
		setCounts(el, suite)
		fmt.Fprintf(out, "%s>\n", startTag(el))
		addProperties(el, suite.Properties)
		for _, properties := range el.ChildElements() {
			_, _ = out.Write(nested(properties)) // Flush reports it.
		}
		start := append([]byte("  "), startTag(element("testcase", "classname", suite.Name))...)
		for _, c := range suite.Cases {
			if texts[c] == nil {
				texts[c] = bytes.TrimPrefix(nested(c.element()), []byte("  <testcase"))
			}
			_, _ = out.Write(start)
			_, _ = out.Write(texts[c])
		}
		fmt.Fprintln(out, "</testsuite>")
	}
	fmt.Fprintln(out, "</testsuites>")
	return out.Flush()
}

// startTag is that of an empty element, and lacks its end.
func startTag(el *etree.Element) []byte { return bytes.TrimSuffix(serialize(el), []byte("/>\n")) }

// nested is an element as it stands in a suite, indented and on lines of its own.
func nested(el *etree.Element) []byte {
	suite := element("s")
	suite.AddChild(el)
	return bytes.TrimSuffix(bytes.TrimPrefix(serialize(suite), []byte("<s>\n")), []byte("</s>\n"))
}

// element lacks the suite's name.
func (c *Case) element() *etree.Element {
	test := element("testcase", "name", c.Name, "time", fmt.Sprintf("%.3f", c.Duration.Seconds()))
	addProperties(test, c.Properties)
	if c.Outcome != Passed {
		add(test, string(c.Outcome), c.Detail, "message", c.Message)
	} else if c.Detail != "" {
		add(test, "system-out", c.Detail)
	}
	return test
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
	caseOf := once((*row).testCase)
	for _, h := range r.Hosts {
		suite := Suite{Name: h.Name, Cases: make([]*Case, len(h.rows))}
		suite.Properties = []Property{{"benchmark", h.benchmark()}, {"profile", h.profile()}}
		for i, row := range h.rows {
			suite.Cases[i] = caseOf(row)
		}
		suites = append(suites, suite)
	}
	for _, h := range r.Unreached {
		suites = append(suites, Suite{Name: h.Name, Cases: []*Case{{Name: "scan", Outcome: Errored, Message: h.Why}}})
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

func (r *row) testCase() *Case {
	c := &Case{Name: string(r.ID), Outcome: Skipped, Message: fmt.Sprintf("%s: %s", r.verdict, r.Title), Detail: r.brief(), Properties: numberProperties(r.Rule)}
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
