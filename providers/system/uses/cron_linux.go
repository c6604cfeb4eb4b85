package uses

import (
	"context"
	"os/exec"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"remedy/planner/state"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

// CronAllow lists who may have a crontab, if it exists.
const CronAllow = "/etc/cron.allow"

// crontabFiles gives the places of Debian, Red Hat and SUSE.
func crontabFiles(user string) []string {
	return []string{"/var/spool/cron/crontabs/" + user, "/var/spool/cron/" + user, "/var/spool/cron/tabs/" + user}
}

func hasCrontab(user string) bool { return len(settings(crontabFiles(user)...)) > 0 }

// cronJobs maps each user to the lines of its jobs.
func cronJobs() map[string][]string {
	jobs := map[string][]string{}
	if tool.Find("crontab") == "" {
		return jobs
	}
	for _, file := range fsys.Glob(crontabFiles("*")...) {
		jobs[path.Base(file)] = append(jobs[path.Base(file)], settings(file)...)
	}
	for _, line := range settings(fsys.Glob("/etc/crontab", "/etc/cron.d/*")...) {
		user := 5 // after the five fields of the time
		if line[0] == '@' {
			user = 1
		}
		if f := strings.Fields(line); len(f) > user+1 && !strings.Contains(f[0], "=") {
			jobs[f[user]] = append(jobs[f[user]], line)
		}
	}
	return jobs
}

func (s *Survey) cronProbe() Probe {
	users := slices.DeleteFunc(slices.Clone(s.Accounts), func(a Account) bool { return !a.UsesCron })
	return Probe{
		Reads:          under(CronAllow, "/etc/cron.deny", "/var/spool/cron", "/usr/bin/crontab"),
		StartsPrograms: len(users) > 0,
		Try: func(ctx context.Context) []Result {
			db := readAccounts()
			return inParallel(users, func(a Account) []Result {
				e := db.byName[a.Name]
				return []Result{a.Result("the use of crontab", e == nil || mayUseCrontab(ctx, e), "crontab refuses it")}
			})
		},
	}
}

// mayUseCrontab has the real crontab list the user's jobs.
func mayUseCrontab(ctx context.Context, e *entry) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	credential := &syscall.Credential{Uid: uint32(e.UID), Gid: uint32(e.GID)}
	for _, gid := range e.Groups {
		credential.Groups = append(credential.Groups, uint32(gid))
	}
	var said strings.Builder
	cmd := exec.CommandContext(ctx, tool.Find("crontab"), "-l")
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.SysProcAttr = "/", []string{"LC_ALL=C"}, &said, &syscall.SysProcAttr{Credential: credential}
	// It has one exit status for a refusal and for a user who has no jobs yet.
	return cmd.Run() == nil || strings.HasPrefix(said.String(), "no crontab for")
}

// NewlyAllowedCron names the users of cron whom a change of CronAllow has added.
func (s *Survey) NewlyAllowedCron(before, after string) (adapted []state.Use) {
	for _, a := range s.Accounts {
		if a.UsesCron && slices.Contains(strings.Fields(after), a.Name) && !slices.Contains(strings.Fields(before), a.Name) {
			sentence := CronAllow + " lists " + a.Name + ", who has a crontab."
			adapted = append(adapted, state.Use{Kind: state.AccountUse, Name: a.Name, Loses: sentence, Evidence: a.Evidence})
		}
	}
	return adapted
}
