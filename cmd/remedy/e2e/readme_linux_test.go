package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"remedy/providers/lab"
)

func TestThePlanInTheReadmeIsReal(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../../README.md")
	must(t, err)
	// The heading is left out, since it has the content's version.
	shown := regexp.MustCompile("(?s)```text\nweb1 .*?\n(.*?)```").FindSubmatch(readme)
	if shown == nil {
		t.Fatal("the README shows no plan")
	}
	args := []string{"plan", "--by-file"}
	for _, rule := range regexp.MustCompile(`(?m)^  (?:! |~ /\S+  )(\w+)`).FindAllSubmatch(shown[1], -1) {
		args = append(args, "--rule", string(rule[1]))
	}
	if got := referenceController(t, lab.Container(t, lab.Options{}), lab.Deploy).run(t, 0, args...).stdout(); !strings.Contains(got, string(shown[1])) {
		t.Errorf("the README has:\n%s\nand remedy prints:\n%s", shown[1], got)
	}
}
