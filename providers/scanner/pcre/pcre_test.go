package pcre

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func mustCompile(t testing.TB, pattern string, flags Flags) *Regexp {
	t.Helper()
	re, err := Compile(pattern, flags)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func TestWhatCannotBeTranslatedIsRefused(t *testing.T) {
	for pattern, want := range map[string]string{
		`a\Kb`:                          `unsupported escape \K`,
		`\Ga`:                           `unsupported escape \G`,
		`(a(?1)?b)`:                     "unsupported kind of group",
		`(a)?(?(1)b|c)`:                 "unsupported kind of group",
		`(?|(a)|(b))`:                   "unsupported kind of group",
		`(*CRLF)a$`:                     "unsupported verb",
		`\p{Greek}`:                     "unsupported Unicode property",
		"\xff":                          "not valid UTF-8",
		strings.Repeat("(", maxDepth+1): "nested too deeply",
		strings.Repeat("a", 1<<20):      "longer than",
	} {
		if _, err := Compile(pattern, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%.20q) = %.200v, want an error with %q", pattern, err, want)
		}
	}
}

func TestAByteThatIsNotUTF8IsOneCharacter(t *testing.T) {
	const text = "caf\xe9=é\xff1\nx=2\n"
	// The look-ahead takes the second pattern to the backtracking engine.
	for _, pattern := range []string{`^caf.=(..\d)`, `^(?!#)caf.=(..\d)`} {
		matches, err := mustCompile(t, pattern, Multiline).FindAll(text)
		if err != nil || len(matches) != 1 || matches[0].Text != "caf\xe9=é\xff1" || matches[0].Groups[0] != "é\xff1" {
			t.Errorf("%s: %+v, %v", pattern, matches, err)
		}
	}
}

func TestCostlyMatchIsAnErrorThatHidesTheText(t *testing.T) {
	_, err := mustCompile(t, `(?!#)(?:(s)|(e)|(c)|(r)|(t))*\d`, 0).FindAll(strings.Repeat("secret", 1<<18))
	if !errors.Is(err, ErrTooCostly) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %.200v", err)
	}
}

func TestLongFile(t *testing.T) {
	matches, err := mustCompile(t, `\A(?:(?!last).*\n)*(last)`, 0).FindAll(strings.Repeat("line\n", 50_000) + "last\n")
	if err != nil || len(matches) != 1 || matches[0].Groups[0] != "last" {
		t.Errorf("got %d matches, %v", len(matches), err)
	}
}

func TestOnlyNineteenGroupsAreKept(t *testing.T) {
	for _, engine := range []string{"", "(?=a)"} {
		matches, err := mustCompile(t, engine+strings.Repeat("(a)", 25), 0).FindAll(strings.Repeat("a", 25))
		if err != nil || len(matches) != 1 || len(matches[0].Groups) != 19 {
			t.Errorf("with %q: got %v, %v", engine, matches, err)
		}
	}
}

func TestFirstGroup(t *testing.T) {
	re := mustCompile(t, `(é+)|(b)`, 0)
	for subject, want := range map[string]string{"aéé é": "éé", "b é": "", "none": ""} {
		if got, err := re.FirstGroup(subject); got != want || err != nil {
			t.Errorf("FirstGroup(%q) = %q, %v", subject, got, err)
		}
	}
}

func TestPruning(t *testing.T) {
	re := mustCompile(t, `^\/etc/(ssh|pam\.d)/[^/]+\.conf$`, 0)
	if got := re.LiteralPrefix(); got != "/etc/" {
		t.Errorf("LiteralPrefix = %q", got)
	}
	for dir, want := range map[string]bool{"/": true, "/etc/ssh/": true, "/etc/ssl": false, "/etc/ssh/keys/": false, "/var": false} {
		if got := re.CanMatchPrefix(dir); got != want {
			t.Errorf("CanMatchPrefix(%q) = %v", dir, got)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`^(?i)[[:blank:]]*(?<n>a|\Qb\E){1,2}\k<n>$`, "aa\n")
	f.Fuzz(func(t *testing.T, pattern, subject string) {
		re, err := Compile(pattern, Multiline)
		if err != nil {
			return
		}
		matches, err := re.FindAll(subject)
		if ok, err2 := re.MatchString(subject); err == nil && err2 == nil && ok != (len(matches) > 0) {
			t.Errorf("MatchString = %v, but FindAll = %v", ok, matches)
		}
	})
}

func BenchmarkAuditRules(b *testing.B) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "-a always,exit -F arch=b64 -S call%d -F auid>=1000 -F auid!=unset -F key=k\n", i)
	}
	const pattern = `^[\s]*-a[\s]+always,exit[\s]+(?:.*-F[\s]+arch=b64[\s]+)(?:.*(-S[\s]+call99[\s]+|([\s]+|[,])call99([\s]+|[,])))(?:.*-F\s+auid>=1000[\s]+).*(-k[\s]+|-F[\s]+key=)[\S]+[\s]*$`
	for name, suffix := range map[string]string{"standard": "", "backtracking": "(?!x)"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if matches, err := mustCompile(b, pattern+suffix, Multiline).FindAll(text.String()); err != nil || len(matches) != 1 {
					b.Fatal(matches, err)
				}
			}
		})
	}
}
