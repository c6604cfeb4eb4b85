package effect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/planner/edit"
	"remedy/providers/system/pam"
)

func TestWaysThroughAPAMStack(t *testing.T) {
	const (
		guard  = "auth required pam_wheel.so\n"
		debian = "auth [success=1 default=ignore] pam_unix.so\nauth requisite pam_deny.so\nauth required pam_permit.so\n"
		redHat = "auth sufficient pam_unix.so\nauth required pam_deny.so\n"
	)
	for name, tt := range map[string]struct {
		stack, other string
		bypassed     bool
	}{
		"first":                          {guard + redHat, "", false},
		"after lines that all run":       {debian + guard, "", false},
		"after a sufficient line":        {redHat + guard, "", true},
		"after one that is included":     {"@include OTHER\n" + guard, redHat, true},
		"after one in a substack":        {"auth substack OTHER\n" + guard, redHat, false},
		"in a substack":                  {"auth substack OTHER\n" + redHat, guard, false},
		"jumped over":                    {"auth [success=1 default=ignore] pam_succeed_if.so user = a\n" + guard + debian, "", true},
		"only optional":                  {"auth optional pam_wheel.so\n" + debian, "", true},
		"for another purpose":            {"account required pam_wheel.so\n" + debian, "", true},
		"on two lines, with a comment":   {"AUTH Required \\\n pam_wheel.so # why\n" + redHat, "", false},
		"in a file that includes itself": {guard + "auth include OTHER\n", "auth include OTHER\n" + redHat, false},
	} {
		dir := t.TempDir()
		for file, text := range map[string]string{"su": tt.stack, "other": tt.other} {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(text, "OTHER", dir+"/other")), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		stack := pam.Read(dir+"/su", "auth")
		if !passes(stack, true, func(pam.Line) bool { return false }) {
			t.Errorf("%s: nobody can pass at all", name)
		}
		if got := passes(stack, false, func(l pam.Line) bool { return l.Module == "pam_wheel.so" }); got != tt.bypassed {
			t.Errorf("%s: bypassed is %v", name, got)
		}
	}
}

func TestConnectionForAMatchLine(t *testing.T) {
	for criteria, want := range map[string]string{
		"User backup,rsync":                   "user=backup,",
		"user git* Address 10.0.0.0/8":        "user=git1,host=stranger.invalid,addr=10.0.0.0,",
		`Address="192.168.*.*" LocalPort 443`: "addr=192.168.1.1,laddr=192.0.2.253,lport=443",
		"All":                                 "user=remedy-stranger,",
		"User *,!root":                        "",
		"Group no-such-group":                 "",
		"RDomain 1":                           "",
	} {
		if got, ok := connectionFor(criteria); ok != (want != "") || !strings.Contains(got.String(), want) {
			t.Errorf("%s: %v, %v", criteria, got, ok)
		}
	}
}

func TestTheLaterMountOptionCounts(t *testing.T) {
	for options, want := range map[string]bool{"noexec": true, "noexec,exec": false, "exec,noexec": true, "user": true, "user,exec": false, "nodev": false} {
		if got := hasOption(strings.Split(options, ","), "noexec"); got != want {
			t.Errorf("%s: %v", options, got)
		}
	}
}

func TestSpellingsOfAValue(t *testing.T) {
	for value, want := range map[string]bool{"yes": true, "True": true, `"on"`: true, "no": false, "": false} {
		if got := allows(edit.Want{Value: "yes"}, value); got != want {
			t.Errorf("%q: %v", value, got)
		}
	}
}
