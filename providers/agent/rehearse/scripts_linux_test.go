package rehearse_test

import (
	"strings"
	"testing"

	"remedy/planner/sid"
	"remedy/providers/agent"
	"remedy/providers/lab"
)

func TestScriptsAreJudgedByWhatTheyDo(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{Setup: `cd /etc; for name in a b c; do printf 'one=1\ntwo=2' >$name.conf; done
		echo x=1 >/srv/managed.conf; ln -s /srv/managed.conf linked.conf; ln -s /srv/managed.conf followed.conf`})
	cases := []struct {
		rule
		says string
	}{
		{rule{id: "joins", fix: "echo three=3 >>/etc/a.conf"}, "last line of /etc/a.conf"},
		{rule{id: "ends_the_line_first", fix: "printf '\\nthree=3\\n' >>/etc/b.conf"}, ""},
		{rule{id: "lengthens_the_line", fix: "sed -i '$s/$/,3/' /etc/c.conf"}, ""},
		{rule{id: "replaces", fix: "sed -i s/1/2/ /etc/linked.conf"}, "link /etc/linked.conf"},
		{rule{id: "follows", fix: "sed -i --follow-symlinks s/1/2/ /etc/followed.conf"}, ""},
		{rule{id: "litters", fix: "sed -i.bak s/one/uno/ /etc/b.conf"}, "stray file /etc/b.conf.bak"},
		{rule{id: "widens", fix: "chmod 775 /var/opt"}, "mode of /var/opt"},
		{rule{id: "was_asked_to", check: `[[ $(stat -c %a /var/opt) == 751 ]]`, fix: "chmod 751 /var/opt"}, ""},
	}
	var rules []rule
	for _, tc := range cases {
		rules = append(rules, tc.rule)
	}
	rehearsed := connect(t, h, lab.Deploy, agent.Options{}).rehearse(t, rules...)
	for _, tc := range cases {
		harms := rehearsed.of(t, tc.id).Harms
		found := len(harms) == 1 && harms[0].SID == sid.ScriptDamages && strings.Contains(harms[0].Detail, tc.says)
		if tc.says == "" && len(harms) > 0 || tc.says != "" && !found {
			t.Errorf("%s: got %+v, want %q", tc.id, harms, tc.says)
		}
	}
}
