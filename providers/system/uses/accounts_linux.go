package uses

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

// recentLogin is for how long a login shows that root's key is in use. Having a key does not, since images ship one.
const recentLogin = 90 * 24 * time.Hour

func surveyAccounts(ctx context.Context, db accountDB, processes []process, caller Caller) (accounts []Account) {
	running, sudoers, jobs, sshd := map[int]bool{}, sudoersWords(), cronJobs(), newSSHD()
	for _, p := range processes {
		running[p.UID] = true
	}
	sudoUser, allowed := "", settings(CronAllow)
	if caller.User == "" {
		sudoUser = inherited("SUDO_USER")
	}
	for _, e := range db.all {
		a := Account{Name: e.name, Own: e.name == caller.User, Password: e.hasPassword(), Groups: e.groupNames}
		a.Caller = e.name == sudoUser && e.UID != 0
		a.Sudo = e.UID != 0 && (sudoers[e.name] || slices.ContainsFunc(e.groupNames, func(group string) bool { return sudoers["%"+group] }))
		a.UsesCron = e.UID != 0 && (hasCrontab(e.name) || slices.Contains(allowed, e.name))
		if keys := sshd.keys(ctx, e); len(keys) > 0 {
			a.Key = keys[0].Marshal()
		}
		a.LogsIn = a.Key != nil || a.Password
		if e.UID == 0 && a.LogsIn && !a.Own {
			a.LogsIn = loggedInLately(ctx, e.name)
		}
		a.Evidence = joinEvidence([]clue{
			{a.Own, "remedy logs in as it"}, {a.Caller, "it started remedy through sudo"},
			{a.Key != nil && a.LogsIn, "a key"}, {a.Password, "a password"},
			{e.UID == 0 && a.LogsIn && !a.Own, "a login in the last 90 days"},
			{a.Sudo, "a sudoers line"}, {len(jobs[e.name]) > 0, "cron jobs"},
			{a.UsesCron && len(jobs[e.name]) == 0, "the right to a crontab"},
			{e.UID != 0 && running[e.UID], "a running process"},
		})
		if a.Evidence != "" {
			accounts = append(accounts, a)
		}
	}
	return accounts
}

type clue struct {
	found bool
	words string
}

func joinEvidence(clues []clue) string {
	var found []string
	for _, c := range clues {
		if c.found {
			found = append(found, c.words)
		}
	}
	return strings.Join(found, "; ")
}

// loggedInLately reads sshd's log. One that is too long to search counts as a yes.
func loggedInLately(ctx context.Context, name string) bool {
	since, accepted := time.Now().Add(-recentLogin), " for "+name+" from "
	out, err := tool.Command{Timeout: 20 * time.Second, Args: []string{
		"journalctl", "--quiet", "--output=cat", "--lines=1", "--reverse", "--identifier=sshd", "--identifier=sshd-session",
		"--since=" + since.Format(time.DateOnly), `--grep=^Accepted \S+` + accepted,
	}}.Run(ctx)
	if strings.Contains(out.Stdout, accepted) || errors.Is(err, context.DeadlineExceeded) {
		return true
	}
	// Where the journal is kept in memory, syslog's files go further back.
	return slices.ContainsFunc(fsys.Glob("/var/log/auth.log", "/var/log/auth.log.1", "/var/log/secure", "/var/log/secure-*[0-9]"),
		func(log string) bool {
			file, err := os.Open(log)
			if err != nil {
				return false
			}
			defer file.Close()
			if info, err := file.Stat(); err != nil || info.ModTime().Before(since) {
				return false
			}
			for lines := bufio.NewScanner(file); lines.Scan(); {
				if bytes.Contains(lines.Bytes(), []byte("]: Accepted ")) && bytes.Contains(lines.Bytes(), []byte(accepted)) {
					return true
				}
			}
			return false
		})
}

// others lists the accounts but for remedy's own.
func (s *Survey) others() []Account {
	return slices.DeleteFunc(slices.Clone(s.Accounts), func(a Account) bool { return a.Own })
}

// Result is that of one thing that the account can do.
func (a Account) Result(loses string, works bool, why string) Result {
	r := Result{
		Use: state.Use{Kind: state.AccountUse, Name: a.Name, Loses: loses, Evidence: a.Evidence},
		SID: sid.AccountLost, Works: works, Why: why, Item: a.Name, Group: "account " + a.Name + " " + loses,
	}
	if a.Caller {
		r.SID = sid.LoginLost
	}
	return r
}

func today() int { return int(time.Now().Unix() / (24 * 60 * 60)) }

// LogIn lists the accounts that sshd must admit.
func (s *Survey) LogIn() (names []string) {
	for _, a := range s.Accounts {
		if a.LogsIn || a.Own {
			names = append(names, a.Name)
		}
	}
	return names
}

// Representatives picks some of the other accounts that have a key, first those that differ in their groups.
func (s *Survey) Representatives(most int) []Account {
	var differing, alike []Account
	seen := map[string]bool{}
	for _, a := range s.others() {
		if a.Key == nil || !a.LogsIn {
			continue
		}
		groups := strings.Join(slices.DeleteFunc(slices.Clone(a.Groups), func(group string) bool { return group == a.Name }), " ")
		if seen[groups] {
			alike = append(alike, a)
		} else {
			differing, seen[groups] = append(differing, a), true
		}
	}
	all := append(differing, alike...)
	return all[:min(len(all), most)]
}

// KnownToBeRefused reports whether the other probes see a reason why the account cannot log in by key.
func (a Account) KnownToBeRefused(ctx context.Context) bool {
	e := readAccounts().byName[a.Name]
	if e == nil {
		return true
	}
	day, _, ever := e.expiry()
	return ever && day <= today() || !a.trySSH(e, newSSHD().settings(ctx, e))[0].Works
}

// expires is a result of which each new date is a loss.
func (a Account) expires(what, date string) Result {
	r := a.Result(fmt.Sprintf("its logins and cron jobs on %s, when its %s expires", date, what), false, "")
	r.SID, r.Unwanted, r.Detail = sid.AccountExpires, true, fmt.Sprintf("The %s of %q would expire on %s.", what, a.Name, date)
	if a.Own || a.Caller {
		r.SID, r.Detail = sid.LoginExpires, strings.TrimSuffix(r.Detail, ".")+", and remedy could then no longer log in."
	}
	return r
}

func (s *Survey) tryAccounts(context.Context) (results []Result) {
	db, today := readAccounts(), today()
	for _, a := range s.Accounts {
		e := db.byName[a.Name]
		if e == nil {
			e = &entry{}
		}
		day, what, ever := e.expiry()
		date := time.Unix(0, 0).UTC().AddDate(0, 0, day).Format(time.DateOnly)
		// A few days are too short a notice for someone who has not seen the plan.
		const notice = 7
		expired := ever && (day < today || !a.Own && day < today+notice)
		if ever && !expired {
			results = append(results, a.expires(what, date))
		}
		if a.Own {
			continue
		}
		present := db.byName[a.Name] != nil
		results = append(results,
			a.Result(ItsAccount, present, ""),
			a.Result("its shell", !present || e.hasShell(), ""),
			a.Result("its password", !present || e.hasPassword(), ""),
			a.Result("its logins and cron jobs", !expired, fmt.Sprintf("its %s expires on %s", what, date)))
	}
	return results
}
