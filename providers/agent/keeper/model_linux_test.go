package keeper

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remedy/config/scap"
	"remedy/providers/agent/undo"
	"remedy/providers/agent/wire"
	"remedy/providers/journal"
	"remedy/providers/lab"
	"remedy/providers/system/fsys"
)

// The model test runs random fixes while others make random changes to the same files, and takes fixes back by a
// random means. Each change sets one fact, and no two parties set the same one. So in the end each fact must be as
// its last change in place left it.

// Most cases are on a small system in a directory, where they are fast. Units, and changes of accounts during the
// undo itself, need the running one.
func TestModel(t *testing.T) { runModel(t, 0, 180, 20) }

func runModel(t *testing.T, firstSeed, inDirectory, running int) {
	if !lab.Inside(t) {
		return
	}
	sh(t, makeDeb+`for p in fix{0,1,2,3} other{0,1,2,3}; do deb $p 1; done; mkfifo /run/paused /run/resume
		cd /etc/systemd/system; printf '[Service]\nExecStart=sleep infinity\n' | tee {fix,other}{0,1,2,3}.service >/dev/null; systemctl daemon-reload`)
	for i := range inDirectory + running {
		root := "/"
		if i < inDirectory {
			root = "/dev/shm/model"
		}
		seed := uint64(firstSeed + i)
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { newModel(t, root, seed).play() }) {
			return
		}
	}
}

const (
	modelRoot = `rm -rf $R; mkdir -p $R/{etc/{ssh,sudoers.d,apt/apt.conf.d},srv,usr/bin,var/{log,lib/dpkg/{info,updates,triggers}}}
		cp -p /etc/{passwd,shadow,group,gshadow,login.defs,.pwd.lock} $R/etc; touch $R/var/lib/dpkg/status $R/var/log/dpkg.log`
	modelRunning = `dpkg --purge {fix,other}{0,1,2,3} 2>/dev/null; systemctl stop {fix,other}{0,1,2,3}; systemctl reset-failed
		sed -i '/^\(ann\|team\|fix.\|other.\):/d' /etc/{passwd,shadow,group,gshadow}`
	modelSetup = `; useradd $PREFIX -p old ann; groupadd $PREFIX team
		printf '%s 0\n' fix{0,1} other{0,1} fix{2,3} other{2,3} >$R/etc/app.conf; echo 'ARGS="ro"' >$R/etc/args
		echo 'Port 22' >$R/etc/ssh/model.conf; echo 'Defaults env_reset' >$R/etc/sudoers.d/model; rm -f $R/srv/{ledger,{fix,other}?}
		touch $R/srv/{ledger,{fix,other}{0,1,2,3}}`
	modelChecks = `pwck -qr --root $R/; grpck -r --root $R/; sshd -t -f $R/etc/ssh/model.conf
		visudo -qcf $R/etc/sudoers.d/model; dpkg $DPKG --audit
		apt-get -qq -o Dir::State::status=$R/var/lib/dpkg/status -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts=/dev/null \
			-o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= check`
)

// edit is a kind of change. In its script $N is the name of whoever makes it, such as fix2.
type edit struct {
	script string
	// fact is true once the script has run, and false before.
	fact    func(m *model, n string) bool
	running bool // it needs the running system
}

func hasLine(file, format string) func(*model, string) bool {
	return func(m *model, n string) bool {
		return slices.Contains(strings.Split(m.read(file), "\n"), strings.ReplaceAll(format, "$N", n))
	}
}

// field is one of an account's. It is empty if there is no such account.
func (m *model) field(file, name string, index int) string {
	for line := range strings.Lines(m.read(file)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); fields[0] == name {
			return fields[index]
		}
	}
	return ""
}

func (m *model) mode(file string) os.FileMode {
	info, err := os.Stat(m.root + file)
	must(m.t, err)
	return info.Mode()
}

// agree fails the test unless all the signs of a fact say the same.
func (m *model) agree(what string, signs ...bool) bool {
	if slices.Contains(signs, !signs[0]) {
		m.t.Errorf("%s is half there: %v", what, signs)
	}
	return signs[0]
}

var edits = map[string]edit{
	"set":     {script: `sed -i "s/^$N 0/$N 1/" $R/etc/app.conf`, fact: hasLine("/etc/app.conf", "$N 1")},
	"append":  {script: `echo "new-$N 1" >>$R/etc/app.conf`, fact: hasLine("/etc/app.conf", "new-$N 1")},
	"sshd":    {script: `sed -i "1i AcceptEnv=$N" $R/etc/ssh/model.conf`, fact: hasLine("/etc/ssh/model.conf", "AcceptEnv=$N")},
	"sudoers": {script: `echo "Defaults:x$N use_pty" | tee -a $R/etc/sudoers.d/model >/dev/null`, fact: hasLine("/etc/sudoers.d/model", "Defaults:x$N use_pty")},
	"word": {script: `sed -i "s/\"\$/ $N\"/" $R/etc/args`, fact: func(m *model, n string) bool {
		return slices.Contains(strings.FieldsFunc(m.read("/etc/args"), func(r rune) bool { return r == ' ' || r == '"' }), n)
	}},
	"mode": {script: `chmod 600 $R/srv/$N`, fact: func(m *model, n string) bool { return m.mode("/srv/"+n) == 0o600 }},
	"user": {script: `useradd $PREFIX -G team $N`, fact: func(m *model, n string) bool {
		in := func(file string) bool { return slices.Contains(strings.Split(m.field(file, "team", 3), ","), n) }
		return m.agree("the user "+n, m.field("/etc/passwd", n, 0) != "", m.field("/etc/shadow", n, 0) != "",
			m.field("/etc/group", n, 0) != "", m.field("/etc/gshadow", n, 0) != "", in("/etc/group"), in("/etc/gshadow"))
	}},
	"package": {script: `dpkg $DPKG -i /run/$N-1.deb`, fact: func(m *model, n string) bool {
		listed := strings.Contains(m.read("/var/lib/dpkg/status"), "Package: "+n+"\nStatus: install ok installed\n")
		return m.agree("the package "+n, listed, fsys.Taken(m.root+"/usr/bin/"+n))
	}},
	"unit": {script: `systemctl start $N`, running: true, fact: func(_ *model, n string) bool {
		return fsys.Taken("/run/systemd/units/invocation:" + n + ".service")
	}},
	// These are for one party each, since all would set the same thing.
	"age": {script: `chage $PREFIX -M 365 ann`, fact: func(m *model, _ string) bool { return m.field("/etc/shadow", "ann", 4) == "365" }},
	"ledger": {script: `touch $R/srv/ledger; chmod 600 $R/srv/ledger`, fact: func(m *model, _ string) bool {
		return m.mode("/srv/ledger") == 0o600
	}},
	"password": {script: `usermod $PREFIX -p new ann`, fact: func(m *model, _ string) bool { return m.field("/etc/shadow", "ann", 1) == "new" }},
}

var onlyFor = map[string]string{"age": "fix0", "ledger": "fix1", "password": "other0"}

type fact struct{ party, edit string }

type model struct {
	t      *testing.T
	root   string
	random *rand.Rand
	facts  map[fact]bool
	fixes  int
}

func newModel(t *testing.T, root string, seed uint64) *model {
	m := &model{t: t, root: root, random: rand.New(rand.NewPCG(seed, 0)), facts: map[fact]bool{}}
	if root == "/" {
		sh(t, m.script("", modelRunning+modelSetup))
	} else {
		sh(t, m.script("", modelRoot+modelSetup))
	}
	return m
}

func (m *model) read(file string) string {
	text, err := os.ReadFile(m.root + file)
	must(m.t, err)
	return string(text)
}

func (m *model) script(party, script string) string {
	if m.root == "/" {
		return fmt.Sprintf("R= PREFIX= DPKG= N=%s; %s", party, script)
	}
	return fmt.Sprintf("R=%s PREFIX='--prefix %[1]s' DPKG='--root %[1]s --log /dev/null' N=%s; %s", m.root, party, script)
}

// choose picks a change that the party has not made yet, notes it, and returns its script.
func (m *model) choose(party string, from ...string) string {
	if len(from) == 0 {
		from = slices.Sorted(maps.Keys(edits))
	}
	name := from[m.random.IntN(len(from))]
	owner, exclusive := onlyFor[name]
	if strings.HasPrefix(owner, "other") && strings.HasPrefix(party, "other") {
		party = owner
	}
	if _, made := m.facts[fact{party, name}]; made || exclusive && owner != party || edits[name].running && m.root != "/" {
		return ":"
	}
	m.facts[fact{party, name}] = true
	m.t.Log(party, name)
	return m.script(party, edits[name].script)
}

func (m *model) other(from ...string) string {
	return m.choose(fmt.Sprint("other", m.random.IntN(4)), from...)
}

func (m *model) maybeOthers() {
	if m.random.IntN(3) > 0 {
		sh(m.t, m.other())
	}
}

func (m *model) begin() testRun {
	r := testRun{New(m.root), m.t, wire.Checkpoint{Run: journal.NewRunID(time.Now()), Name: "start"}}
	m.t.Cleanup(r.Close)
	_, err := r.Begin(m.t.Context(), wire.Start{Run: r.start.Run, Verb: journal.Apply})
	must(m.t, err)
	must(m.t, r.Checkpoint(m.t.Context(), r.start.Name, nil))
	return r
}

// fix runs the next fix, which makes up to three changes. Others may make one in its middle, and one after it.
func (m *model) fix(r testRun) scap.RuleID {
	rule := fmt.Sprint("fix", m.fixes)
	m.fixes++
	script := m.choose(rule) + "; " + m.choose(rule)
	wait := func() {}
	if m.random.IntN(2) == 0 {
		script, wait = script+pause+":", meanwhile(m.t, m.other())
	}
	last := m.choose(rule, "set", "append", "mode", "age", "word")
	must(m.t, r.Watch(m.t.Context(), undo.Origin{Rules: []scap.RuleID{scap.RuleID(rule)}}, func(Confinement) error {
		if out, err := bash(script + "; " + last).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", script, err, out)
		}
		return nil
	}))
	wait()
	m.maybeOthers()
	return scap.RuleID(rule)
}

// takeBack runs an undo while someone else is at work, and holds the host against the model.
func (m *model) takeBack(means string, undo func() wire.Report, rules ...scap.RuleID) {
	m.t.Log(means, rules)
	concurrent := []string{"mode"}
	if m.root == "/" { // the tools take the accounts' lock only there
		concurrent = append(concurrent, "password", "user", "unit")
	}
	others := bash(m.other(concurrent...))
	must(m.t, others.Start())
	report := undo()
	must(m.t, others.Wait())
	wantBack(m.t, report)
	for f := range m.facts {
		m.facts[f] = m.facts[f] && !slices.Contains(rules, scap.RuleID(f.party))
	}
	m.check()
}

func (m *model) check() {
	for f, want := range m.facts {
		if got := edits[f.edit].fact(m, f.party); got != want {
			m.t.Fatalf("%v is %t, and should be %t", f, got, want)
		}
	}
}

func (m *model) restore(r testRun, name string) func() wire.Report {
	return func() wire.Report { return r.restore(wire.Checkpoint{Name: name}) }
}

func (m *model) undo(r testRun, run journal.RunID, rules ...scap.RuleID) func() wire.Report {
	return func() wire.Report {
		report, err := r.Undo(m.t.Context(), wire.Selection{Run: run, Rules: rules})
		must(m.t, err)
		return report
	}
}

func (m *model) finish(r testRun) {
	must(m.t, r.Confirm(m.t.Context(), r.start))
	r.end()
}

func (m *model) play() {
	stopWriting := m.keepWriting()
	m.maybeOthers()
	r := m.begin()
	[]func(testRun){m.guard, m.family, m.drill, m.rollback, m.rollback, m.watchdog}[m.random.IntN(6)](r)
	written := stopWriting()
	same(m.t, "lines in the open file", written, strings.Count(m.read("/srv/ledger"), "\n"))
	same(m.t, "what the checks say", "", sh(m.t, m.script("", modelChecks)))
}

// keepWriting appends to a file that it holds open, from before the run until after the undo.
func (m *model) keepWriting() (stop func() (lines int)) {
	ledger, done, lines := openForAppend(m.t, m.root+"/srv/ledger"), make(chan struct{}), 0
	var writer sync.WaitGroup
	writer.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); ; lines++ {
			select {
			case <-done:
				return
			case <-tick:
				_, _ = ledger.WriteString("entry\n") // a line that is not written is missed later
			}
		}
	})
	stop = sync.OnceValue(func() int {
		close(done)
		writer.Wait()
		return lines
	})
	m.t.Cleanup(func() { stop() })
	return stop
}

func (m *model) guard(r testRun) {
	rules := []scap.RuleID{m.fix(r), m.fix(r), m.fix(r)}
	harmful := rules[m.random.IntN(len(rules))]
	m.takeBack("guard", m.undo(r, "", harmful), harmful)
	if m.random.IntN(2) == 0 {
		m.maybeOthers()
		m.takeBack("guard, all", m.restore(r, r.start.Name), rules...)
	}
	m.finish(r)
}

func (m *model) family(r testRun) {
	m.fix(r)
	must(m.t, r.Confirm(m.t.Context(), r.start))
	must(m.t, r.Checkpoint(m.t.Context(), "family", nil))
	m.takeBack("family", m.restore(r, "family"), m.fix(r), m.fix(r))
	r.end()
}

func (m *model) drill(r testRun) {
	first := m.fix(r)
	must(m.t, r.Checkpoint(m.t.Context(), "second", nil))
	m.takeBack("drill", m.restore(r, "second"), m.fix(r))
	m.takeBack("drill, all", m.restore(r, r.start.Name), first, m.fix(r))
	r.end()
}

// rollback has two runs, and takes back a rule and then the runs, in any order.
func (m *model) rollback(r testRun) {
	runs := []journal.RunID{r.start.Run}
	rules := [][]scap.RuleID{{m.fix(r), m.fix(r)}}
	m.finish(r)
	r = m.begin()
	runs, rules = append(runs, r.start.Run), append(rules, []scap.RuleID{m.fix(r)})
	m.finish(r)
	r = m.begin()
	one, first := rules[0][m.random.IntN(2)], m.random.IntN(2)
	m.takeBack("rollback of a rule", m.undo(r, runs[0], one), one)
	for _, i := range []int{first, 1 - first} {
		m.maybeOthers()
		m.takeBack("rollback", m.undo(r, runs[i]), rules[i]...)
	}
	m.finish(r)
}

func (m *model) watchdog(r testRun) {
	must(m.t, r.Arm(m.t.Context(), wire.Alarm{Checkpoint: r.start, After: time.Millisecond}))
	m.takeBack("watchdog", func() wire.Report {
		r.Close()
		eventually(m.t, "the watchdog", func() bool {
			status, err := r.Status()
			return err == nil && status.Armed == nil
		})
		return wire.Report{}
	}, m.fix(r), m.fix(r))
	_, err := r.Attach(m.t.Context(), r.start.Run)
	must(m.t, err)
	r.end()
}
