package uses

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/sid"
	"remedy/providers/system/fsys"
)

var sudoersWord = regexp.MustCompile(`%?[\w.$-]+`)

// sudoersWords has the names that sudoers may grant something to: the words before a rule's host, and an alias's members.
func sudoersWords() map[string]bool {
	words := map[string]bool{}
	for _, line := range settings(fsys.Glob("/etc/sudoers", "/etc/sudoers.d/*")...) {
		if !strings.HasPrefix(line, "User_Alias") {
			line, _, _ = strings.Cut(line, "=")
		}
		for _, word := range sudoersWord.FindAllString(line, -1) {
			words[word] = !strings.HasPrefix(line, "Defaults") || words[word]
		}
	}
	return words
}

// SudoRights is what sudo itself lists for a user.
type SudoRights struct {
	// Commands maps each, with whom it runs as, to whether it needs no password.
	Commands map[string]bool
	Defaults []string
}

// AnyWithoutPassword reports whether some command needs none.
func (r SudoRights) AnyWithoutPassword() bool {
	return slices.Contains(slices.Collect(maps.Values(r.Commands)), true)
}

var sudoTag = regexp.MustCompile(`^([A-Z_]+): `)

// ListSudo asks sudo.
func ListSudo(ctx context.Context, user string) (rights SudoRights) {
	out, _ := askAtTerminal(ctx, "sudo", "--non-interactive", "--list", "--other-user="+user) // it fails for a user with no rights
	rights.Commands = map[string]bool{}
	for line := range strings.Lines(out) {
		line = strings.TrimSpace(line)
		runAs, list, isRule := strings.Cut(line, ") ")
		if !isRule || !strings.HasPrefix(line, "(") {
			rights.Defaults = append(rights.Defaults, strings.Split(line, ", ")...)
			continue
		}
		free := slices.Contains(rights.Defaults, "!authenticate")
		for command := range strings.SplitSeq(list, ", ") {
			for tag := sudoTag.FindStringSubmatch(command); tag != nil; tag = sudoTag.FindStringSubmatch(command) {
				free = tag[1] == "NOPASSWD" || free && tag[1] != "PASSWD"
				command = command[len(tag[0]):]
			}
			rights.Commands[runAs+") "+command] = free
		}
	}
	return rights
}

func (s *Survey) sudoProbe() Probe {
	sudoers := slices.DeleteFunc(s.others(), func(a Account) bool { return !a.Sudo && !a.Caller })
	return Probe{
		Reads:          under("/etc/sudoers", "/etc/sudoers.d", "/etc/group", "/usr/bin/sudo"),
		StartsPrograms: len(sudoers) > 0,
		Try: func(ctx context.Context) []Result {
			db := readAccounts()
			return inParallel(sudoers, func(a Account) []Result { return a.trySudo(ctx, db.byName[a.Name]) })
		},
	}
}

func (a Account) trySudo(ctx context.Context, e *entry) (results []Result) {
	if e == nil {
		return nil
	}
	add := func(loses, aspect string, works bool, why string) *Result {
		r := a.Result(loses, works, why)
		r.Aspect, r.Group = aspect, "sudo "+a.Name
		if a.Caller {
			r.SID = sid.SudoLost
		}
		results = append(results, r)
		return &results[len(results)-1]
	}
	rights := ListSudo(ctx, a.Name)
	add("sudo", "program", accessAs(e.Identity, "/usr/bin/sudo", Execute) == nil, "it may not run /usr/bin/sudo")
	for _, command := range slices.Sorted(maps.Keys(rights.Commands)) {
		free := rights.Commands[command]
		// A command's arguments may be secret, so it is known only by a digest.
		add("sudo", string(scap.DigestOf(command)), free || e.hasPassword(), "sudo asks for a password, and it has none").LostIfAbsent = true
	}
	if len(rights.Commands) == 0 {
		return results
	}
	add("sudo for commands that start others", "", !slices.Contains(rights.Defaults, "noexec"), "sudo has noexec")
	if !e.hasPassword() {
		add("sudo without a terminal", "", !slices.Contains(rights.Defaults, "requiretty"), "sudo has requiretty")
	} else {
		add("sudo without its password", "", rights.AnyWithoutPassword(), "").SID = sid.BehaviourChanges
	}
	return results
}

// SudoersNames lists the names under which sudoers may grant something to an account: its own, and its groups' with a %.
func (s *Survey) SudoersNames(account string) (names []string) {
	names = []string{account}
	if i := slices.IndexFunc(s.Accounts, func(a Account) bool { return a.Name == account }); i >= 0 {
		for _, group := range s.Accounts[i].Groups {
			names = append(names, "%"+group)
		}
	}
	words := sudoersWords()
	return slices.DeleteFunc(names, func(name string) bool { return !words[name] })
}
