package scanner_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"remedy/config/scap"
	"remedy/providers/scanner"
)

func TestOnlyARelativeIsAssumed(t *testing.T) {
	const (
		rhel9, alma9, ubuntu = "cpe:/o:redhat:enterprise_linux:9.0", "cpe:/o:almalinux:almalinux:9", "cpe:/o:canonical:ubuntu_linux:24.04::~~lts~~~"
		rocky                = "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID="
	)
	for _, c := range []struct {
		content, osRelease string
		accepted           bool
	}{
		{rhel9, rocky + `"9.6"`, true},
		{rhel9, rocky + `"8.9"`, false},
		{rhel9, rocky + `"90"`, false},
		{rhel9, "ID=ol\nID_LIKE=fedora\nVERSION_ID=9", true},
		{rhel9, "ID=solus\nID_LIKE=oldos\nVERSION_ID=9", false},
		{rhel9, "ID=debian\nVERSION_ID=9", false},
		{rhel9, "", false},
		{alma9, rocky + "9.6", true},
		{ubuntu, "ID=linuxmint\nID_LIKE='ubuntu debian'\nVERSION_ID=22", true},
		{ubuntu, "ID=debian", false},
		{"cpe:/o:example:unheard_of", "ID=debian", true},
	} {
		ds, err := scap.Parse("ds.xml", fmt.Appendf(nil, `<data-stream-collection><data-stream><checklists><component-ref href="#b"/></checklists></data-stream>
			<component id="b"><Benchmark><platform idref="%s"/></Benchmark></component></data-stream-collection>`, c.content))
		if err != nil {
			t.Fatal(err)
		}
		policy, err := ds.Resolve(scap.Selection{Profile: scap.ProfileAll, AssumePlatform: true})
		root := t.TempDir()
		err = errors.Join(err, os.Mkdir(root+"/etc", 0o755), os.WriteFile(filepath.Join(root, "etc/os-release"), []byte(c.osRelease), 0o644))
		if err != nil {
			t.Fatal(err)
		}
		if got := scan(t, newScanner(t, policy.Checks(), root), scanner.Request{}); got.WrongPlatform == c.accepted {
			t.Errorf("%s on %q: want accepted = %v", c.content, c.osRelease, c.accepted)
		}
	}
}

func TestAScanOfNoRuleTestsNoPlatform(t *testing.T) {
	const nowhere scap.PlatformID = "#nowhere"
	checks := &scap.Checks{Benchmark: []scap.PlatformID{nowhere}, Platforms: map[scap.PlatformID]scap.Platform{nowhere: {Operator: scap.Or}}}
	s, err := scanner.New(checks, scanner.Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	all, allErr := s.Scan(t.Context(), scanner.Request{})
	none, noneErr := s.Scan(t.Context(), scanner.Request{Rules: []scap.RuleID{}})
	if allErr != nil || noneErr != nil || !all.WrongPlatform || none.WrongPlatform {
		t.Errorf("of all rules: %+v, %v; of none: %+v, %v", all, allErr, none, noneErr)
	}
}
