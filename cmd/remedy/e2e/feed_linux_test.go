package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"remedy/config"
	"remedy/config/scap"
	"remedy/config/scap/oval"
	"remedy/planner/state"
	"remedy/providers/lab"
)

func withFeed(path string) string {
	return fmt.Sprintf("datastream \"vendor\" { path = %q }\nupdates \"security\" { feed = datastream.vendor }\n", path)
}

func hostOfState(t testing.TB, text string) state.Host {
	t.Helper()
	st, err := state.Read(strings.NewReader(text))
	must(t, err)
	return st.Hosts[0]
}

func TestAFeedAddsToWhatTheRepositoriesSay(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: publishDeb + "publish stable-security nano 'Mend a typo.'; apt-get -qq update; apt-get -qqy install nano >/dev/null"})
	feed, err := filepath.Abs("testdata/feed.xml")
	must(t, err)
	want := func(c *controller, verdict scap.Verdict, advisories ...string) {
		t.Helper()
		host := hostOfState(t, c.run(t, 0, "scan", "--format", "json").stdout())
		var got []string
		for _, a := range host.Advisories {
			got = append(got, fmt.Sprint(a.ID, " ", a.Severity, " ", a.Fix, " ", a.Packages))
		}
		if diff := cmp.Diff(advisories, got); diff != "" || state.VerdictsOf(host.Results)[config.PatchesRule] != verdict {
			t.Errorf("the verdicts are %v, and the advisories (-want +got):\n%s", state.VerdictsOf(host.Results), diff)
		}
	}
	unfixed := []string{"CVE-2027-1002 low none [less]", "CVE-2027-1004 medium none []"}
	live := newController(t, h.HCL(lab.Deploy), withFeed(feed))
	offline := newController(t, fmt.Sprintf(`host "image" { root = %q }`, h.Root(t)), withFeed(feed))
	for _, c := range []*controller{live, offline} {
		want(c, scap.Fail, append([]string{"CVE-2027-1001 high released [sed]"}, unfixed...)...)
	}
	h.Run(t, publishDeb+"VERSION=99 publish stable-security sed 'Fix CVE-2027-1001.'")
	want(live, scap.Fail, append([]string{"CVE-2027-1001 high pending [sed]"}, unfixed...)...)
	live.run(t, 0, applyAtOnce()...)
	want(offline, scap.Pass, unfixed...)

	h.Run(t, "sed -i s/13/14/ /usr/lib/os-release")
	want(offline, scap.Error)
}

// asRHEL8 also has the feed ask for the lab's signature in place of Red Hat's, or none of it would apply.
const asRHEL8 = `sed -i 's/9[.]6/8.4/' /usr/lib/os-release
	key=$(rpm -q --qf '%{RSAHEADER:pgpsig}' redhat-release)
	printf 'Name: redhat-release\nVersion: 8.4\nRelease: 1\nSummary: x\nLicense: x\n%%description\nx\n%%install\nmkdir %%{buildroot}/etc\ncp /etc/redhat-release %%{buildroot}/etc\n%%files\n/etc/redhat-release\n' >/run/release.spec
	rpmbuild --quiet --define '_rpmdir /run' -bb /run/release.spec
	rpm --erase --justdb --nodeps redhat-release; rpm --install --justdb /run/x86_64/redhat-release-*.rpm
	python3 - "${key##* }" <<'E'
import bz2, sys
text = bz2.open("/root/feed/feed.xml.bz2").read().replace(b"199e2f91fd431d51", sys.argv[1].encode())
open("/root/feed/feed.xml.bz2", "wb").write(bz2.compress(text))
E`

// BenchmarkVsOscapFeed needs $REMEDY_FEEDS, a directory with the whole feeds of Ubuntu 20.04 and RHEL 8.
func BenchmarkVsOscapFeed(b *testing.B) {
	dir := os.Getenv("REMEDY_FEEDS")
	if dir == "" {
		b.Skip("set REMEDY_FEEDS to a directory with the vendors' feeds, which no distribution packages")
	}
	for _, c := range []struct {
		feed, shape string
		boot        func(testing.TB, lab.Options) *lab.Host
	}{
		{"com.ubuntu.focal.cve.oval.xml.bz2", `printf 'DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=20.04\nDISTRIB_CODENAME=focal\n' >/etc/lsb-release
			printf 'ID=ubuntu\nVERSION_ID="20.04"\n' >/usr/lib/os-release; sed -i -E 's/^(Version: )[0-9]+\./\10./' /var/lib/dpkg/status`, lab.Container},
		{"rhel-8-including-unpatched.oval.xml.bz2", asRHEL8, lab.EL9},
	} {
		b.Run(c.feed, func(b *testing.B) {
			h := c.boot(b, lab.Options{})
			h.Copy(b, filepath.Join(dir, c.feed), "/root/feed/feed.xml.bz2")
			h.Run(b, c.shape)
			h.Copy(b, lab.Binary(b), "/root/remedy")
			h.Run(b, "cat >/root/feed/main.hcl <<'E'\n"+withFeed("feed.xml.bz2")+"host \"self\" { root = \"/\" }\nE")
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				scanned := h.Run(b, "/root/remedy -C /root/feed scan --format json")
				ours, start = ours+time.Since(start), time.Now()
				judged := h.Run(b, "oscap oval eval --skip-validation /root/feed/feed.xml.bz2")
				theirs += time.Since(start)
				wantOscapsAdvisories(b, filepath.Join(dir, c.feed), hostOfState(b, scanned), judged)
			}
			b.ReportMetric(ours.Seconds()/float64(b.N), "remedy-s")
			b.ReportMetric(theirs.Seconds()/float64(b.N), "oscap-s")
			b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x")
		})
	}
}

var trueDefinition = regexp.MustCompile(`(?m)^Definition (\S+): true`)

func wantOscapsAdvisories(b *testing.B, path string, host state.Host, judged string) {
	content, err := scap.LoadFeed(path)
	must(b, err)
	var want, got []string
	for _, found := range trueDefinition.FindAllStringSubmatch(judged, -1) {
		if def := content.Feed.Definitions[oval.ID(found[1])]; def.Class != oval.Inventory {
			want = append(want, scap.AdvisoryIn(def.Title))
		}
	}
	for _, a := range host.Advisories {
		got = append(got, a.ID)
	}
	slices.Sort(want)
	if diff := cmp.Diff(slices.Compact(want), got); diff != "" || len(got) == 0 {
		b.Errorf("advisories (-oscap +remedy):\n%s", diff)
	}
	b.ReportMetric(float64(len(got)), "advisories")
}
