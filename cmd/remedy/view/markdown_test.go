package view_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"remedy/cmd/remedy/view"
	"remedy/config/scap"
	"remedy/planner"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
)

// planOf puts the text wherever a plan can hold any.
func planOf(hosts, rules int, text func(host int) string) *plan.Plan {
	p := &plan.Plan{}
	for i := range hosts {
		s := text(i)
		finding := sid.Finding{SID: sid.SudoLost, Detail: s, WayOut: s}
		h := plan.Host{
			Name: fmt.Sprint("host", i, s), Status: state.OK, Profile: s, Content: s, Findings: []sid.Finding{finding},
			Families: []plan.Family{{Name: s, Verify: s}}, Snapshot: plan.Snapshot{Name: s},
			Healthchecks: []plan.Healthcheck{{Name: s, Target: s}}, Commands: []plan.Command{{Purpose: s, Script: s}},
			Changes: []*plan.Change{{Rule: "deferred", Action: plan.Defer, Family: s}, {Rule: "waived", Action: plan.Waive, Waiver: s}, {Rule: "held"}},
		}
		h.Changes[2].Hold(finding)
		for r := range rules {
			h.Changes = append(h.Changes, &plan.Change{
				Rule: scap.RuleID(fmt.Sprint("rule", r)), Action: plan.Fix, Title: s, Step: &plan.Step{Script: s},
				Rehearsal: &state.RehearsedFix{Files: []state.FileChange{{Path: s, Diff: s}}},
			})
		}
		p.Hosts = append(p.Hosts, h)
	}
	p.Hosts = append(p.Hosts, plan.Host{Name: "dead", Status: state.Unreachable, Problem: &sid.Finding{Detail: text(0)}})
	return p
}

func markdownOf(t *testing.T, p *plan.Plan) string {
	t.Helper()
	var out strings.Builder
	if err := view.Markdown(&out, p, view.PlanOptions{Style: view.Style{Color: true}}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// checkStructure renders the comment as GitHub would, and wants only remedy's own elements, all closed,
// and the word only inside code.
func checkStructure(t *testing.T, markdown, word string) {
	t.Helper()
	var page strings.Builder
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	if err := renderer.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	open := map[string]int{"h3": 0, "h4": 0, "p": 0, "pre": 0, "code": 0, "details": 0, "summary": 0, "strong": 0, "blockquote": 0}
	for tokens := html.NewTokenizer(strings.NewReader(page.String())); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		switch _, ours := open[token.Data]; {
		case token.Type == html.TextToken:
			if open["code"] == 0 && strings.Contains(token.Data, word) {
				t.Fatalf("outside code: %q", token.Data)
			}
		case !ours:
			t.Fatalf("foreign element %s", token)
		case token.Type == html.StartTagToken:
			open[token.Data]++
		default:
			open[token.Data]--
		}
	}
	for element, depth := range open {
		if depth != 0 {
			t.Errorf("<%s> is unbalanced by %d", element, depth)
		}
	}
	if !utf8.ValidString(markdown) || strings.ContainsAny(markdown, "\x1b\r") {
		t.Error("the comment has a control character, or is not UTF-8")
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	const hostile = "MARK\n```\n````\n~~~\n</code></summary></details>\n\n<script>MARK</script> @MARK [MARK](//x)\r\x1b[2J\xff\n/merge MARK"
	p := planOf(2, 2, func(int) string { return hostile })
	checkStructure(t, markdownOf(t, p), "MARK")

	var out strings.Builder
	if err := view.ComparisonMarkdown(&out, p, planner.Compare(planOf(3, 3, func(int) string { return hostile }), p), view.PlanOptions{}); err != nil {
		t.Fatal(err)
	}
	checkStructure(t, out.String(), "MARK")
}

func TestMarkdownAlwaysFitsAComment(t *testing.T) {
	for name, p := range map[string]*plan.Plan{
		"unlike hosts": planOf(300, 30, func(i int) string { return fmt.Sprint("MARK", i) }),
		"many rules":   planOf(1, 5000, func(int) string { return "MARK" }),
		"long lines":   planOf(20, 5, func(i int) string { return fmt.Sprint("MARK", i, strings.Repeat("é<`", 5000)) }),
		"long scripts": planOf(2, 5, func(int) string { return strings.Repeat("MARK\n", 20_000) }),
	} {
		t.Run(name, func(t *testing.T) {
			markdown := markdownOf(t, p)
			if len(markdown) >= 65_535 {
				t.Errorf("%d bytes", len(markdown))
			}
			for _, want := range []string{"Shortened to fit", "<code>dead</code>", "! held", "↻ family", "~ rule0"} {
				if !strings.Contains(markdown, want) {
					t.Errorf("no %q", want)
				}
			}
			checkStructure(t, markdown, "MARK")
		})
	}
}

func TestMarkdownShowsWhatHostsShareOnce(t *testing.T) {
	p := planOf(50, 3, func(int) string { return "x" })
	p.Hosts[7].Changes[3].Step = &plan.Step{Script: "its own"}
	markdown := markdownOf(t, p)
	if a, b := strings.Count(markdown, "~ rule0"), strings.Count(markdown, "~ rule1"); a != 2 || b != 1 || strings.Contains(markdown, "Shortened") {
		t.Errorf("want the fix that differs on one host twice, and the other once:\n%s", markdown)
	}
}

func TestMarkdownColoursOnlyTheLinesThatChange(t *testing.T) {
	file := state.FileChange{Path: "/etc/audit/audit.rules", Action: state.Modified, Diff: "@@ -1,2 +1,2 @@\n -D\n--e 0\n+-e 2\n"}
	p := &plan.Plan{Hosts: []plan.Host{{Name: "web1", Status: state.OK, Changes: []*plan.Change{
		{Rule: "immutable", Action: plan.Fix, Rehearsal: &state.RehearsedFix{Files: []state.FileChange{file}}},
	}}}}
	if got, want := markdownOf(t, p), "\n         -D\n-        -e 0\n+        -e 2\n"; !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}
