package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remedy/config/scap"
	"remedy/planner/plan"
	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/agent"
	"remedy/providers/lab"
	"remedy/providers/transport"
)

// TestReferenceHost is the one full apply that the ordinary suite affords.
func TestReferenceHost(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	c := referenceController(t, h, lab.Deploy)
	requireRollback := prepareRollback(t, h, c)
	hardenReferenceHost(t, h, c, lab.Deploy, "sudo_require_authentication")
	wantPasswordsJudged(t, h)
	requireSubstance(t, requireParity(t, h, "debian13", "cis_level2_server"))
	requireRollback()
}

// wantPasswordsJudged sets passwords through PAM, on a copy of the files that they change, so that a rollback can still be compared.
func wantPasswordsJudged(t *testing.T, h *lab.Host) {
	t.Helper()
	set := func(password string) error {
		_, err := h.Exec(t.Context(), `unshare --mount bash -ec 'cp -a /etc /run/etc-$$; mount --bind /run/etc-$$ /etc; echo deploy:`+password+` | chpasswd'`)
		return err
	}
	if err := set("Vt7%plume-Kx29wq"); err != nil {
		t.Errorf("a strong password was refused: %v", err)
	}
	if set("summer2020") == nil {
		t.Error("a weak password was accepted")
	}
}

// referenceController has a datastream, a profile and a host, and nothing else.
func referenceController(t testing.TB, h *lab.Host, user lab.User) *controller {
	t.Helper()
	return newController(t, h.HCL(user), referenceProfile(t))
}

func referenceProfile(t testing.TB) string {
	return fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile \"cis_level2_server\" {}", lab.Content(t, "debian13"))
}

// hardenReferenceHost plans, applies and reboots. lockOuts are the rules that would shut an account out.
func hardenReferenceHost(t *testing.T, h *lab.Host, c *controller, user lab.User, lockOuts ...scap.RuleID) (planned *plan.Host, applied *invocation) {
	planned, _ = planOf(t, c)
	var harmful []scap.RuleID
	for _, change := range planned.Changes {
		if change.Action == plan.Hold && change.Rehearsal != nil && len(change.Rehearsal.Harms) > 0 {
			harmful = append(harmful, change.Rule)
		}
	}
	want := append([]scap.RuleID{"package_nginx_removed", "service_nginx_disabled"}, lockOuts...)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(harmful))); diff != "" {
		t.Errorf("held for harm (-want +got):\n%s", diff)
	}

	// Some rules cannot be met in a container.
	applied = c.run(t, 3, "apply", "plan.json", "--format", "json", "--out", "after.json")
	if undone := applied.events(t).withSID(sid.RuleUndone); len(undone) > 0 {
		t.Errorf("the guard met harm that the rehearsal missed: %+v", undone)
	}
	wantPredictionsHeld(t, planned, filepath.Join(c.dir, "after.json"))
	wantRehearsedFiles(t, h, user, planned)
	h.Reboot(t)
	wantAccess(t, h.Endpoint, user)
	return planned, applied
}

func wantPredictionsHeld(t *testing.T, planned *plan.Host, stateFile string) {
	t.Helper()
	file, err := os.Open(stateFile)
	must(t, err)
	defer file.Close()
	after, err := state.Read(file)
	must(t, err)
	verdicts := state.VerdictsOf(after.Hosts[0].Results)
	var all, definite int
	for _, change := range planned.Changes {
		if change.Rehearsal == nil || change.Action == plan.Hold {
			continue
		}
		all++
		predicted, met := change.Rehearsal.Prediction, verdicts[change.Rule].Met()
		if predicted != state.AfterApply {
			definite++
		}
		if predicted == state.WillPass && !met {
			t.Errorf("%s was predicted to pass, and is %s", change.Rule, verdicts[change.Rule])
		} else if predicted == state.WillFail && met {
			t.Logf("%s was predicted to fail, and passes", change.Rule)
		}
	}
	t.Logf("%d of %d fixes had a definite prediction", definite, all)
	if all < 100 || definite*100 < all*90 {
		t.Error("under 90% are definite")
	}
}

// connectAgent starts an agent that lasts as long as the test.
func connectAgent(t *testing.T, h *lab.Host, user lab.User) *agent.Client {
	t.Helper()
	dialer, err := transport.NewDialer(t.Context(), transport.SSH{
		Address: h.Address, Port: h.Port, User: string(user), IdentityFile: h.IdentityFile, KnownHosts: h.KnownHosts,
	})
	must(t, err)
	conn, err := dialer.Dial(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	client, err := agent.Connect(t.Context(), conn, agent.Options{Sudo: user != lab.Root, Binaries: &agent.Binaries{Self: lab.Binary(t)}})
	must(t, err)
	return client
}

func wantRehearsedFiles(t *testing.T, h *lab.Host, user lab.User, planned *plan.Host) {
	t.Helper()
	client := connectAgent(t, h, user)
	defer client.Close()
	paths := slices.DeleteFunc(planned.Basis.Expected.Paths(), func(path string) bool { return !strings.HasPrefix(path, "/etc/") })
	actual, err := client.HashFiles(t.Context(), paths)
	must(t, err)
	expected := planned.Basis.Expected.Map()
	differing := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return actual[path] == expected[path] })
	t.Logf("%d of %d rehearsed paths in /etc differ: %v", len(differing), len(paths), differing)
	if len(paths) < 100 || len(differing)*100 > len(paths)*2 {
		t.Error("under 98% are equal")
	}
}

// BenchmarkVsOscapRehearsedPlan sets a whole plan, with every fix rehearsed, against OpenSCAP's scan alone.
func BenchmarkVsOscapRehearsedPlan(b *testing.B) {
	for _, host := range []struct{ name, setup string }{{"overlay", ""}, {"copy", hideOverlay}} {
		b.Run(host.name, func(b *testing.B) {
			h := lab.Container(b, lab.Options{Setup: host.setup})
			c := referenceController(b, h, lab.Deploy)
			c.run(b, 0, "scan")
			theirs := timeOscap(b, h, "", "")
			for b.Loop() {
				if planned, _ := planOf(b, c); !planned.Rehearsed {
					b.Fatalf("not rehearsed: %v", planned.Findings)
				}
			}
			reportAgainstOscap(b, theirs)
		})
	}
}
