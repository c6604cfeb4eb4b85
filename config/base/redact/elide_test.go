package redact

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// knowing returns a Redactor for a small host that has learned the scripts.
func knowing(t *testing.T, scripts ...string) *Redactor {
	t.Helper()
	root := t.TempDir()
	for name, content := range map[string]string{
		"etc/passwd": "carol:x:1000:1000::/home/carol:/bin/sh\n", "etc/group": "staff7:x:50:\n", "opt/ledger/app.ini": "",
	} {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	r := New([]string{"plum pudding"})
	r.SetRoot(root)
	r.Learn(slices.Values(scripts))
	return r
}

// marks lets a test write ~ for Elided.
func marks(text string) string { return strings.ReplaceAll(text, "~", Elided) }

func TestSetting(t *testing.T) {
	r := knowing(t, `^\s*PermitRootLogin\s+(\S+)`, "echo plum pudding\n# a comment about a walrus\nrocommunity=public\n")
	for text, want := range map[string]string{
		"PermitRootLogin prohibit-password":                    "",
		"permitrootlogin Zq81xk":                               "permitrootlogin ~",
		"PASS_MAX_DAYS\t99999":                                 "",
		"size=512M,nodev,mode=1777":                            "",
		"max = 4294967295":                                     "",
		"max = 48291357":                                       "max = ~",
		"max = 4012-8888-8888-1881":                            "max = ~",
		"server 192.0.2.7 iburst":                              "",
		"allow carol %staff7 mallory":                          "allow carol %staff7 ~",
		"file=/opt/ledger/app.ini /opt/ledger/hook/abc":        "file=/opt/ledger/app.ini /opt/ledger/~",
		"password requisite pam_unix.so use_first_pass nullok": "",
		"user=zork,pass=root,nodev":                            "user=~,pass=~,nodev",
		"rocommunity public default":                           "rocommunity ~",
		"GATE_CODE=1234":                                       "~",
		"gatecode 1234":                                        "~",
		"value Kx9;a,7":                                        "value ~",
		"value pudding walrus":                                 "value ~",
		"value plum pudding":                                   "value (sensitive)",
		"value \xff\xfeabc пароль":                             "value ~",
		"value !@#$%^&*":                                       "value ~",
	} {
		if want == "" {
			want = text
		}
		if got := r.Setting(text); got != marks(want) {
			t.Errorf("%q: got %q, want %q", text, got, marks(want))
		}
	}
}

func TestOutputKeepsAMessageReadable(t *testing.T) {
	r := knowing(t, "apt-get install -y frobnicator")
	for text, want := range map[string]string{
		"E: Unable to locate package frobnicator":                                          "",
		"sed: can't read /opt/ledger/app.ini: No such file or directory":                   "",
		"curl: (7) Failed to connect to 127.0.0.1 port 80: Couldn't connect to server":     "",
		"sudo: a password is required":                                                     "",
		"Job for nginx.service failed because the control process exited with error code.": "",
		"/opt/ledger/app.ini: line 3: Bad configuration option: Xk2pW9":                    "/opt/ledger/app.ini: line 3: Bad configuration option: ~",
		"connecting with mysql -ubackup -pSw0rdfish\npassword: default":                    "connecting with ~\npassword: ~",
	} {
		if want == "" {
			want = text
		}
		if got := r.Output(text); got != marks(want) {
			t.Errorf("%q: got %q, want %q", text, got, marks(want))
		}
	}
}

func TestDiff(t *testing.T) {
	const shipped = "# The walrus setting.\nWalrus tusks\nUMASK 022\n"
	for name, tt := range map[string]struct {
		change Change
		want   string
	}{
		"the site's lines are no context": {
			Change{Before: "a=Zq81xk\nuser root\nDEBUG=true\nb=Zq81xk\n", After: "a=Zq81xk\nuser root\nDEBUG=false\nb=Zq81xk\n"},
			"@@ -3 +3 @@\n-DEBUG=true\n+DEBUG=false\n"},
		"shipped lines are": {
			Change{Before: "Zq81xk\n" + shipped, After: "Zq81xk\n" + strings.Replace(shipped, "022", "027", 1)},
			"@@ -2,3 +2,3 @@\n # The walrus setting.\n Walrus tusks\n-UMASK 022\n+UMASK 027\n"},
		"a shipped line that changes": {
			Change{Before: "Walrus tusks\n", After: "Walrus tusks 2\n"}, "@@ -1 +1 @@\n-Walrus tusks\n+Walrus tusks 2\n"},
		"a name that no fix has": {
			Change{Before: "GIZMO_LEVEL=3\n", After: "GIZMO_LEVEL=5\n"}, "@@ -1 +1 @@\n-GIZMO_LEVEL=3\n+GIZMO_LEVEL=5\n"},
		"a name within a line": {
			Change{Before: "gizmo('ZED_OSPREY', true);\n", After: "gizmo('ZED_OSPREY', false);\n"},
			"@@ -1 +1 @@\n-~('ZED_OSPREY', true);\n+~('ZED_OSPREY', false);\n"},
		"a secret that is replaced": {
			Change{Before: "Gizmo Zq81xk\n", After: "Gizmo Hh72mv\n"}, "@@ -1 +1 @@\n-Gizmo ~\n+Gizmo ~\n"},
		"the rest of a changed line": {
			Change{Before: "//nas/x /mnt cifs pass=Zq81xk,ro 0 0\n", After: "//nas/x /mnt cifs pass=Zq81xk,ro,nodev 0 0\n"},
			"@@ -1 +1 @@\n-~ cifs pass=~ 0 0\n+~ cifs pass=~,nodev 0 0\n"},
		"removed lines": {
			Change{Before: "Zq81xk\n# zed's is open then close\nset Zq81xk\n"}, "@@ -1,3 +0,0 @@\n-~\n-# ~\n-set ~\n"},
		"a copy, and what the fix adds": {
			Change{After: "Zq81xk\nOsprey nests here"}, "@@ -0,0 +1,2 @@\n+~\n+Osprey nests here\n\\ No newline at end of file\n"},
		"a private file": {
			Change{Before: "4711\nuser carol\nGizmo 3 daily\n", After: "Gizmo 5 daily\n", Private: true},
			"@@ -1,3 +1 @@\n-~\n-~\n-Gizmo 3 ~\n+Gizmo 5 ~\n"},
		"the order of PAM's modules": {
			Change{Path: "/etc/pam.d/su", Before: "auth sufficient pam_ldap.so Zq81xk\n", After: "auth sufficient pam_ldap.so Zq81xk\nauth required pam_wheel.so\n"},
			"@@ -1 +1,2 @@\n auth sufficient pam_ldap.so ~\n+auth required pam_wheel.so\n"},
	} {
		r := knowing(t, "echo 'Osprey nests here' >>file")
		r.LearnShipped(shipped)
		if got, more, err := r.Diff(tt.change); got != marks(tt.want) || more != 0 || err != nil {
			t.Errorf("%s: %d more, %v:\n%swant\n%s", name, more, err, got, marks(tt.want))
		}
	}
}

func TestALongDiffIsCut(t *testing.T) {
	got, more, err := knowing(t).Diff(Change{After: strings.Repeat("set\n", maxDiffLines+7)})
	if strings.Count(got, "+set\n") != maxDiffLines || more != 7 || err != nil {
		t.Errorf("%d more, %v: %s", more, err, got)
	}
}

// With nothing to elide, the hunks must be those of any other diff.
func TestDiffOfShippedTextIsComplete(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		var before, after string
		for i := range 40 {
			line := fmt.Sprintf("line%d\n", i)
			if random.IntN(12) > 0 {
				before += line
			}
			if random.IntN(12) > 0 {
				after += line
			}
		}
		r := New(nil)
		r.LearnShipped(before + after)
		got, _, err := r.Diff(Change{Before: before, After: after})
		want := strings.TrimPrefix(udiff.Unified("a", "b", before, after), "--- a\n+++ b\n")
		if got != want || err != nil {
			t.Fatalf("seed %d: %v:\n%swant\n%s", seed, err, got, want)
		}
	}
}

func randomSecret(random *rand.Rand) string {
	const lower, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	mixed := lower + strings.ToUpper(lower) + digits
	alphabet := []string{lower, digits, digits + "abcdef", mixed, mixed + "+/", mixed + "-_.!@#$%^&*,;:="}[random.IntN(6)]
	secret := make([]byte, 12+random.IntN(30))
	for i := range secret {
		secret[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(secret)
}

// plant puts the secret in a line in one of the ways that it may stand there.
func plant(random *rand.Rand, line, secret string) string {
	return fmt.Sprintf([]string{"%s %s", "%s,%s", `%s x="%s"`, "%s # %s", "%s -p%s", "%s https://u:%s@h/", "%s\n%s", "%s\n#%s", "%s\nname = %s"}[random.IntN(9)],
		line, secret)
}

func TestPlantedSecretsStayAndChangesShow(t *testing.T) {
	settings := []struct{ line, from, to string }{
		{"PermitRootLogin %s", "yes", "no"}, {"PASS_MAX_DAYS\t%s", "99999", "365"}, {"minlen = %s", "8", "14"},
		{"tmpfs /dev/shm tmpfs %s", "defaults", "defaults,noexec"}, {`GRUB_CMDLINE_LINUX="%s"`, "quiet", "quiet audit=1"},
		{"password required pam_unix.so %s", "md5", "yescrypt"}, {"Storage=%s", "auto", "persistent"}, {"umask %s", "022", "027"},
	}
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 2))
		var before, after string
		var secrets, changed []string
		secret := func() string {
			secrets = append(secrets, randomSecret(random))
			return secrets[len(secrets)-1]
		}
		r := New(nil)
		for _, s := range settings {
			from, to, rest := s.from, s.to, plant(random, "", secret())
			switch random.IntN(4) {
			case 0:
				to = from
			case 1:
				from = secret()
			case 2:
				before += strings.TrimSpace(plant(random, "", secret())) + "\n"
			}
			before, after = before+fmt.Sprintf(s.line, from)+rest+"\n", after+fmt.Sprintf(s.line, to)+rest+"\n"
			if from != to {
				changed = append(changed, "\n+"+strings.TrimSuffix(fmt.Sprintf(s.line, to), `"`))
				r.Learn(slices.Values([]string{"echo '" + fmt.Sprintf(s.line, to) + "'"}))
			}
		}
		edit, _, err := r.Diff(Change{Path: []string{"/etc/pam.d/x", "/etc/x"}[seed%2], Before: before, After: after})
		copied, _, _ := r.Diff(Change{After: before})
		removed, _, _ := r.Diff(Change{Before: before})
		shown := edit + copied + removed + r.Setting(before) + r.Output(before)
		for _, secret := range secrets {
			const piece = 8
			for i := range len(secret) - piece + 1 {
				if strings.Contains(shown, secret[i:i+piece]) {
					t.Fatalf("seed %d: part of %q is shown:\n%s", seed, secret, shown)
				}
			}
		}
		for _, line := range changed {
			if !strings.Contains(edit, line) || err != nil {
				t.Fatalf("seed %d: %q is not shown: %v\n%s\nof\n%s", seed, line, err, edit, after)
			}
		}
	}
}
