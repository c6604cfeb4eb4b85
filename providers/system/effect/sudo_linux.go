package effect

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remedy/planner/edit"
)

// sudoPolicy is sudoers with all that it includes, as sudo's own parser gives it.
type sudoPolicy struct {
	Defaults []struct {
		// Binding is empty for an entry that holds for everyone.
		Binding sudoNames
		Options []sudoOption
	}
	Grants []struct {
		Users    sudoNames `json:"User_List"`
		Commands []struct {
			Options []sudoOption
		} `json:"Cmnd_Specs"`
	} `json:"User_Specs"`
}

// sudoOption maps a name to true, false or a string.
type sudoOption map[string]json.RawMessage

// sudoNames are users, groups, hosts or commands. Each maps its kind to its name.
type sudoNames []map[string]json.RawMessage

func (names sudoNames) String() string {
	var texts []string
	for _, name := range names {
		for _, kind := range slices.Sorted(maps.Keys(name)) {
			if kind != "negated" {
				texts = append(texts, strings.Trim(string(name[kind]), `"`))
			}
		}
	}
	return strings.Join(texts, ", ")
}

// readSudoPolicy does not use sudo -l, which goes through PAM, writes to the logs, and knows of one user at a time.
func (j *Judge) readSudoPolicy() *sudoPolicy {
	text, ok := j.ask("cvtsudoers", "--config=/dev/null", "--output-format=json", "/etc/sudoers")
	var policy sudoPolicy
	if !ok || json.Unmarshal([]byte(text), &policy) != nil {
		return nil
	}
	return &policy
}

func (j *Judge) sudo(s edit.Sudoers) Answer {
	policy := j.sudoers()
	switch {
	case policy == nil:
		return unknown()
	case s.Drop == edit.NoAuthenticate:
		return j.sudoDefault(policy, "authenticate").withoutEdit()
	case s.Drop == edit.NoPassword:
		for _, grant := range policy.Grants {
			for _, command := range grant.Commands {
				if slices.ContainsFunc(command.Options, func(o sudoOption) bool { return string(o["authenticate"]) == "false" }) {
					return blocked("a file that sudoers includes has NOPASSWD for %s", j.quote(grant.Users.String()))
				}
			}
		}
		return holds()
	}
	return j.sudoDefault(policy, s.Default)
}

// withoutEdit is for a fault in a file that the check does not read, and that the edit therefore leaves alone.
func (a Answer) withoutEdit() Answer {
	a.Standing = min(a.Standing, Blocked)
	return a
}

func (j *Judge) sudoDefault(policy *sudoPolicy, setting string) Answer {
	name, _, _ := strings.Cut(strings.TrimPrefix(setting, "!"), "=")
	negated := strings.HasPrefix(setting, "!")
	// The check has judged the values. A negative time-out, which never ends, is what a later line may undo it with.
	undoes := func(value json.RawMessage) bool {
		return (string(value) == "false") != negated || strings.HasPrefix(string(value), `"-`)
	}
	var last json.RawMessage
	exception := holds()
	for _, entry := range policy.Defaults {
		for _, option := range entry.Options {
			switch value := option[name]; {
			case value == nil:
			case len(entry.Binding) == 0:
				last = value
			case undoes(value):
				exception = blocked("sudoers takes %s back for %s", setting, j.quote(entry.Binding.String()))
			}
		}
	}
	switch {
	case last != nil && undoes(last):
		return mendable("a later Defaults line takes %s back, with %s", setting, j.quote(fmt.Sprintf("%s=%s", name, last)))
	case last != nil || negated || name == "authenticate":
		return exception
	case slices.Contains([]string{"env_reset", "ignore_dot", "use_pty", "umask", "passwd_timeout", "timestamp_timeout"}, name):
		return exception.and(unknown()) // it depends on how sudo was built
	}
	return mendable("sudo reads no Defaults line with %s: it skips files with a dot or a tilde in their names", name)
}
