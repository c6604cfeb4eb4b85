//go:build long

package e2e

import (
	"os"
	"testing"

	"remedy/config/scap"
	"remedy/providers/lab"
)

// Scripts that make the reference host pass for a relative, or make more of the rules apply.
const (
	asDebian12 = `echo 12.11 >/etc/debian_version
		sed -i 's/13/12/; s/trixie/bookworm/' /usr/lib/os-release`
	asUbuntu2404 = `printf 'DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=24.04\nDISTRIB_CODENAME=noble\n' >/etc/lsb-release
		printf 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\nVERSION_CODENAME=noble\n' >/usr/lib/os-release
		useradd --system --shell /usr/sbin/nologin syslog`
	withMounts = `for dir in /var/tmp /var/log/audit; do mount -t tmpfs -o nodev tmpfs $dir; done
		mount --bind /home /home
		echo 'tmpfs /var/tmp tmpfs nodev 0 0' >>/etc/fstab`
	withEveryRPM = `dnf -qy install '*'`
)

// compareProfiles compares every profile, and the selection of all rules, before and after harden.
func compareProfiles(t *testing.T, h *lab.Host, content string, harden func(*testing.T)) {
	datastream, err := scap.Load(content)
	must(t, err)
	profiles := []string{"(all)"}
	for _, profile := range datastream.Profiles {
		profiles = append(profiles, profile.FullID)
	}
	compareAll := func(root string) func(*testing.T) {
		return func(t *testing.T) {
			for i, profile := range profiles {
				t.Run(profile, func(t *testing.T) {
					if verdicts := (judgedScan{host: h, content: content, profile: profile, root: root}).compare(t); i == 0 {
						requireSubstance(t, verdicts)
					}
				})
			}
		}
	}
	liveAndOffline := func(t *testing.T) {
		t.Run("live", compareAll(""))
		copyConfiguration(t, h)
		t.Run("offline", compareAll(smallImage))
	}
	t.Run("fresh", liveAndOffline)
	t.Run("hardened", func(t *testing.T) {
		harden(t)
		liveAndOffline(t)
	})
}

// hardenTo runs a profile's fixes twice, since some make further rules apply.
func hardenTo(h *lab.Host, product, profile string) func(*testing.T) {
	return func(t *testing.T) {
		scan := judgedScan{host: h, content: lab.Content(t, product), profile: profile}
		for range 2 {
			scan.runFixes(t, func(string) bool { return true })
		}
	}
}

func TestParityOfEveryProfile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		product, strictest, shape string
		boot                      func(testing.TB, lab.Options) *lab.Host
	}{
		{"debian13", "cis_level2_server", "", lab.Container},
		{"debian12", "anssi_bp28_high", asDebian12, lab.Container},
		{"ubuntu2404", "cis_level2_server", asUbuntu2404, lab.Container},
		{"rhel9", "stig", withEveryRPM, lab.EL9},
	} {
		t.Run(c.product, func(t *testing.T) {
			t.Parallel()
			h := c.boot(t, lab.Options{Setup: withMounts + "\n" + c.shape})
			compareProfiles(t, h, lab.Content(t, c.product), hardenTo(h, c.product, c.strictest))
		})
	}
}

func TestParityOfDISABenchmark(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	benchmark := os.Getenv("REMEDY_DISA_BENCHMARK")
	if benchmark == "" {
		t.Skip("set REMEDY_DISA_BENCHMARK to the XML file of DISA's RHEL 9 SCAP benchmark, which no distribution packages")
	}
	h := lab.EL9(t, lab.Options{Setup: withMounts + "\n" + withEveryRPM})
	compareProfiles(t, h, benchmark, hardenTo(h, "rhel9", "stig"))
}

// oscap stops collecting for a test's states at the first variable without values, here the uid of
// syslog. It then cannot see that nginx's logs belong to a system user, which a later state allows.
func TestOscapSkipsStatesAfterAnEmptyVariable(t *testing.T) {
	h := lab.Container(t, lab.Options{Setup: asUbuntu2404})
	judge := "oscap xccdf eval --skip-validation --progress --profile '(all)' --rule xccdf_org.ssgproject.content_rule_file_ownerships_var_log " +
		h.CopyContent(t, "ubuntu2404") + " | cut -d: -f2"
	if with, without := h.Run(t, judge), h.Run(t, "userdel syslog; "+judge); with != "pass" || without != "error" {
		t.Errorf("oscap says %q with a user who owns no log, and %q without", with, without)
	}
}

func TestTenThousandMutations(t *testing.T) {
	t.Parallel()
	compareMutations(t, 2, 5000)
}
