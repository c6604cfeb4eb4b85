package apt

import (
	"slices"
	"strings"
	"testing"
)

const changelog = `openssl (3.0.9-1+deb12u2) bookworm-security; urgency=medium

  * CVE-2026-1002 and CVE-2026-1001.
  * Mend the patch for CVE-2026-1002.

openssl (3.0.9-1+deb12u1) bookworm-security; urgency=medium

  * CVE-2025-0900
`

func TestAdvisoriesEndAtTheInstalledVersion(t *testing.T) {
	for installed, want := range map[string][]string{
		"3.0.9-1":         {"CVE-2026-1002", "CVE-2026-1001", "CVE-2025-0900"},
		"3.0.9-1+deb12u1": {"CVE-2026-1002", "CVE-2026-1001"},
		"1:1.0":           nil,
	} {
		var got []string
		for _, a := range advisoriesIn(changelog, installed) {
			got = append(got, a.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("above %s: got %v, want %v", installed, got, want)
		}
	}
}

func FuzzChangelog(f *testing.F) {
	f.Add(changelog, "3.0.9-1")
	f.Fuzz(func(t *testing.T, text, installed string) {
		for _, a := range advisoriesIn(text, installed) {
			if !strings.Contains(text, a.ID) || strings.ContainsAny(a.ID, " \n\x1b") {
				t.Errorf("%q is no id from the text", a.ID)
			}
		}
	})
}
