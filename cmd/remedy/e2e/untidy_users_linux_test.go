package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/lab"
)

// harmlessClutter is what a user may keep without breaking any rule.
const harmlessClutter = `cd; umask 077
touch $'caf\351.txt' $'.caf\351rc' $'two\nlines' /tmp/$'\377'; mkdir $'d\351j\340'
printf '# r\351sum\351\n' >>.bashrc
truncate -s 1T .sparse
mkfifo pipe
mkdir deep; (cd deep; for i in $(seq 30); do d=$(printf 'd%.0s/' $(seq 100)); mkdir -p $d; cd $d; done; touch bottom)
for i in $(seq 35); do mkdir -p maze/$i; ln -s ../$((i + 1)) maze/$i/left; ln -s ../$((i + 1)) maze/$i/right; done
ln -s loop maze/loop; ln -s .. maze/up`

// awkwardFiles cannot all be judged, and some break rules.
const awkwardFiles = `cd; umask 077
ln -s /proc/self/mem .memory; ln -s /proc/self/pagemap .pages; ln -s .self .self; ln -s /dev/zero .zero; mkfifo .fifo
head -c 70M <(yes '# a comment') >.huge
mkdir many; (cd many; seq -f '.%g' 100100 | xargs touch)
yes 'umask 077' | head -100100 >.repeats || true`

const addLodger = "useradd -m -s /bin/bash lodger; chmod -R go= /home/lodger"

func TestNoUserCanTurnARuleToError(t *testing.T) {
	t.Parallel()
	t.Run("debian13", func(t *testing.T) {
		untidyResults(t, lab.Container(t, lab.Options{Setup: addLodger}), "debian13", "cis_level2_server")
	})
	// Only this profile reads what is in users' files.
	t.Run("rhel9", func(t *testing.T) {
		results := untidyResults(t, lab.EL9(t, lab.Options{Setup: addLodger}), "rhel9", "stig")
		if !slices.ContainsFunc(results, func(r *state.Result) bool {
			return r.Result == scap.Fail && strings.Contains(r.Reason, "/home/lodger/")
		}) {
			t.Error("no failure names the file that cannot be checked")
		}
	})
}

// untidyResults lets a user make a mess, and returns the results after it.
func untidyResults(t *testing.T, h *lab.Host, product, profile string) []*state.Result {
	c := newController(t, h.HCL(lab.Deploy), fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile %q {}", lab.Content(t, product), profile))
	asLodger := func(script string) {
		h.WriteFile(t, "/run/lodger.sh", script, 0o644)
		h.Run(t, "runuser -u lodger -- env HOME=/home/lodger bash -e /run/lodger.sh")
	}
	tidy := state.VerdictsOf(scanResults(t, c))

	asLodger(harmlessClutter)
	h.Run(t, `usermod -c $'B\374ro 4' lodger`) // as the user's own chfn would
	for _, r := range scanResults(t, c) {
		if r.Result != tidy[r.Rule] {
			t.Errorf("clutter turns %s from %s to %s %s", r.Rule, tidy[r.Rule], r.Result, r.Reason)
		}
	}

	asLodger(awkwardFiles)
	results := scanResults(t, c)
	for _, r := range results {
		if r.Result != tidy[r.Rule] && r.Result != scap.Fail {
			t.Errorf("%s goes from %s to %s %s", r.Rule, tidy[r.Rule], r.Result, r.Reason)
		}
	}
	return results
}

// The content allows root or syslog as the owner of a log, and Debian has no user syslog.
func TestLogOwnersWithoutASyslogUser(t *testing.T) {
	t.Parallel()
	const rule = "file_ownerships_var_log"
	h := lab.Container(t, lab.Options{Setup: "chown -R root /var/log/nginx"})
	c := newController(t, h.HCL(lab.Deploy),
		fmt.Sprintf("datastream \"ssg\" { path = %q }\nprofile \"cis_level2_server\" { only = [%q] }", lab.Content(t, "debian13"), rule))
	before := scanResults(t, c)[0].Result
	h.Run(t, "install -o deploy -m 640 /dev/null /var/log/app.log")
	if after := scanResults(t, c)[0].Result; before != scap.Pass || after != scap.Fail {
		t.Errorf("a user's log takes the rule from %s to %s", before, after)
	}
	// oscap gives an error until there is such a user.
	oscap := fmt.Sprintf("oscap xccdf eval --skip-validation --progress --rule xccdf_org.ssgproject.content_rule_%s %s || true",
		rule, h.CopyContent(t, "debian13"))
	requireText(t, h.Run(t, oscap), rule+":error")
	requireText(t, h.Run(t, "useradd --system syslog; "+oscap), rule+":fail")
}
