package keeper

import (
	"testing"

	"remedy/config/scap"
	"remedy/providers/agent/wire"
	"remedy/providers/lab"
)

// testdata/format1 is what the first release left on a host: two finished runs, and one that died in its fix.
// Its lists are cut down to the files below, with the offsets into the packs changed to match.
const (
	oldHost = `rm -rf /var/lib/remedy /etc/app /opt/app; cp -r testdata/format1 /var/lib/remedy; mkdir /etc/app /opt/app; cd /etc/app
		printf 'port 1\nlimit 9\naudit on\n' >conf; echo new >new; echo loud >mode; echo key >/opt/app/key; chmod 600 /opt/app/key`
	oldState = "cd /etc/app; grep -r . | sort; stat -c %a /opt/app/key"

	oldFirst  = "20270102-131704-4cexpy" // limit 2 to 9, adds new, removes old, and hides the key
	oldSecond = "20270102-131706-4ji65z" // audit on
	oldDead   = "20270102-131707-on73wh" // quiet to loud
)

func TestRunsOfTheFirstReleaseRollBack(t *testing.T) {
	if !lab.Inside(t) {
		return
	}
	recovered := func(t *testing.T) {
		sh(t, oldHost)
		dead := wire.Checkpoint{Run: oldDead}
		dead.Name = runOf(t, dead).Unconfirmed
		rolledBack(t, dead)
	}
	t.Run("the older one first", func(t *testing.T) {
		recovered(t)
		_, err := New("/").PreviewUndo(t.Context(), wire.Selection{Run: oldFirst, Rules: []scap.RuleID{"first"}})
		wantError(t, err, wire.ErrWholeRunOnly)
		same(t, "back", true, undone(t, oldFirst).Back())
		same(t, "after the first", "conf:audit on\nconf:limit 2\nconf:port 1\nmode:quiet\nold:obsolete\n644", sh(t, oldState))
		same(t, "back", true, undone(t, oldSecond).Back())
		same(t, "after both", "conf:limit 2\nconf:port 1\nmode:quiet\nold:obsolete\n644", sh(t, oldState))
	})
	t.Run("a later edit that cannot be merged", func(t *testing.T) {
		recovered(t)
		sh(t, "rm /var/lib/remedy/undo/"+oldDead+"/*/base; echo 'mine 1' >>/etc/app/conf")
		report := undone(t, oldSecond)
		same(t, "kept", []string{"/etc/app/conf"}, names(report.Kept))
		same(t, "back", false, report.Back())
		sh(t, "sed -i /mine/d /etc/app/conf")
		same(t, "back at the second try", true, undone(t, oldSecond).Back())
		same(t, "the file", "port 1\nlimit 9", sh(t, "cat /etc/app/conf"))
	})
}
