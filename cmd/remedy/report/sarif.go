package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version,omitempty"`
			Rules   []sarifRule `json:"rules,omitempty"`
		} `json:"driver"`
	} `json:"tool"`
	Properties struct {
		Benchmarks []string `json:"benchmarks,omitempty"`
	} `json:"properties"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID         string    `json:"id"`
	Short      sarifText `json:"shortDescription"`
	Full       sarifText `json:"fullDescription"`
	Help       sarifText `json:"help"`
	Properties struct {
		Tags     []string `json:"tags"`
		Severity string   `json:"security-severity"`
		Numbers  []string `json:"numbers,omitempty"`
	} `json:"properties"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	RuleID       string             `json:"ruleId"`
	RuleIndex    int                `json:"ruleIndex"`
	Kind         string             `json:"kind"`
	Level        string             `json:"level"`
	Message      sarifText          `json:"message"`
	Locations    []sarifLocation    `json:"locations"`
	Fingerprints map[string]string  `json:"partialFingerprints"`
	Suppressions []sarifSuppression `json:"suppressions"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Logical []sarifLogicalLocation `json:"logicalLocations"`
}

type sarifLogicalLocation struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Status        string `json:"status"`
	Justification string `json:"justification"`
}

// SARIF writes a SARIF 2.1.0 log with a result for each rule that fails or is undecided on a host.
func (r *Report) SARIF(w io.Writer) error {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{r.sarifInvocation()}}
	run.Properties.Benchmarks = r.benchmarks()
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "remedy", r.Version
	index := map[scap.RuleID]int{}
	for _, row := range r.unmet {
		if _, listed := index[row.ID]; !listed {
			index[row.ID] = len(driver.Rules)
			driver.Rules = append(driver.Rules, newSARIFRule(row.Rule))
		}
	}
	empty, err := json.Marshal(sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
	if err != nil {
		return err
	}
	// A fleet's results are too many to hold, so they go one by one into the log's last field.
	const end = "]}]}"
	out, separator := bufio.NewWriter(w), ""
	fmt.Fprintf(out, "%s\n", empty[:len(empty)-len(end)])
	partsOf := once(func(row *row) [][]byte {
		encoded, _ := json.Marshal(r.sarifResult(row, index[row.ID])) // it is plain data
		return bytes.Split(encoded, []byte(gap))
	})
	var last *Host
	var inMessage, inLocation []byte
	for h, row := range r.unmet {
		if h != last {
			last, inMessage, inLocation = h, inQuotes(sarifMessage(h.Name).Text), inQuotes(view.Line(h.Name))
		}
		// All results share one line, so GitHub's own fingerprint would merge the hosts.
		parts, fingerprint := partsOf(row), []byte(scap.DigestOf(h.Name, string(row.ID))[:32])
		_, _ = out.WriteString(separator) // Flush reports it.
		for _, part := range [][]byte{parts[0], inMessage, parts[1], inLocation, parts[2], fingerprint, parts[3]} {
			_, _ = out.Write(part)
		}
		separator = "\n,"
	}
	fmt.Fprintln(out, "\n"+end)
	return out.Flush()
}

// inQuotes is text as it stands inside a string of JSON.
func inQuotes(text string) []byte {
	quoted, _ := json.Marshal(text) // any string has a form
	return quoted[1 : len(quoted)-1]
}

// unmet yields each rule that fails or is undecided, and each advisory, with its host.
func (r *Report) unmet(yield func(*Host, *row) bool) {
	for _, h := range r.Hosts {
		for _, row := range slices.Concat(h.rows, h.advisoryRows()) {
			if (row.verdict == scap.Fail || row.verdict.Undecided()) && !yield(h, row) {
				return
			}
		}
	}
}

func (r *Report) sarifInvocation() sarifInvocation {
	invocation := sarifInvocation{Successful: len(r.Unreached) == 0}
	note := func(level, host, text string) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{level, sarifMessage(host + ": " + text)})
	}
	for _, h := range r.Unreached {
		note("error", h.Name, "no results: "+h.Why)
	}
	for _, h := range r.Hosts {
		if policy := h.Profile.Policy; policy.AssumePlatform || len(policy.Deferred) > 0 {
			note("warning", h.Name, h.content())
		}
	}
	return invocation
}

// sarifMessage keeps text from being read as a placeholder, "{0}", or as a link, "[text](target)".
func sarifMessage(text string) sarifText { return sarifText{sarifEscaper.Replace(view.Lines(text))} }

var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

// sarifSeverity gives SARIF's level, and the score by which GitHub ranks security findings.
func sarifSeverity(severity scap.Severity) (level, score string) {
	switch severity {
	case scap.SeverityHigh:
		return "error", "8.0"
	case scap.SeverityLow, scap.SeverityInfo:
		return "note", "2.0"
	default:
		return "warning", "5.0"
	}
}

func newSARIFRule(rule *config.Rule) sarifRule {
	prose, title := proseOf(rule), cmp.Or(rule.Title, string(rule.ID))
	described := sarifRule{
		ID:    string(rule.ID),
		Short: sarifMessage(title),
		Full:  sarifMessage(cmp.Or(prose.Description, title)),
		Help:  sarifMessage(cmp.Or(prose.FixText, prose.Rationale, prose.Description, title)),
	}
	// GitHub shows ten of a rule's tags, and refuses a file that has many more.
	const mostTags = 10
	tags := slices.Concat([]string{"security"}, rule.STIGIDs, numbersOf(rule, scap.CIS, scap.NIST))
	described.Properties.Tags, described.Properties.Numbers = tags[:min(len(tags), mostTags)], numbersOf(rule, frameworks()...)
	_, described.Properties.Severity = sarifSeverity(rule.Severity)
	return described
}

// gap stands where a result has something of its host's. No other text has it, since view escapes it, and JSON does not.
const gap = "\x7f"

// sarifResult has a gap for the host's name in the message, one for it in the location, and one for the fingerprint.
func (r *Report) sarifResult(row *row, ruleIndex int) sarifResult {
	location := sarifLocation{Logical: []sarifLogicalLocation{{Name: gap, Kind: "resource"}}}
	location.Physical.Artifact.URI = (&url.URL{Path: r.ConfigFile}).EscapedPath()
	location.Physical.Region.StartLine = 1
	result := sarifResult{
		RuleID: view.Line(string(row.ID)), RuleIndex: ruleIndex, Kind: "review", Level: "none",
		Message:      sarifText{gap + sarifMessage(strings.TrimSpace(fmt.Sprintf(": %s: %s\n%s", row.verdict, row.Title, row.brief()))).Text},
		Locations:    []sarifLocation{location},
		Fingerprints: map[string]string{"primaryLocationLineHash": gap + ":1"},
		Suppressions: []sarifSuppression{},
	}
	if row.verdict == scap.Fail {
		result.Kind = "fail"
		result.Level, _ = sarifSeverity(row.Severity)
	}
	if row.standing() == waived {
		result.Suppressions = []sarifSuppression{{Kind: "external", Status: "accepted", Justification: describeWaiver(row.Waiver, row.now)}}
	}
	return result
}
