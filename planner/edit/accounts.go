package edit

import (
	"fmt"
	"strings"
)

// AccountChange is what an Accounts edit does.
type AccountChange string

// The changes.
const (
	MaxAge       AccountChange = "max_age"
	MinAge       AccountChange = "min_age"
	InactiveDays AccountChange = "inactive_days"
	NoShell      AccountChange = "no_shell"
	LockEmpty    AccountChange = "lock_empty"
	EmptyGroup   AccountChange = "empty_group"
)

// Accounts changes one field of each local account that breaks the rule. Its items are their names.
type Accounts struct {
	Change AccountChange `json:"change"`
	Days   Want          `json:"days,omitzero"`
	Group  string        `json:"group,omitempty"`
}

func (a Accounts) String() string {
	return map[AccountChange]string{
		MaxAge:       "set the maximum age of each password to " + a.Days.Value + " days",
		MinAge:       "set the minimum age of each password to " + a.Days.Value + " days",
		InactiveDays: "lock each account " + a.Days.Value + " days after its password expires",
		NoShell:      "set the shell of each system account to /usr/sbin/nologin",
		LockEmpty:    "lock each password that is empty",
		EmptyGroup:   "create the group " + a.Group + ", or take its members out",
	}[a.Change]
}

// HomeChange is what a Homes edit does.
type HomeChange string

// The changes.
const (
	HomeOwner    HomeChange = "owner"
	HomeGroup    HomeChange = "group"
	DotFileOwner HomeChange = "dot_file_owner"
	DotFileGroup HomeChange = "dot_file_group"
	HomeExists   HomeChange = "exists"
)

// Homes gives people their own home directories. A directory that the system uses, or that two accounts share, is
// nobody's home. Its items are the accounts' names, and the paths.
type Homes struct {
	Change HomeChange `json:"change"`
}

func (h Homes) String() string {
	return map[HomeChange]string{
		HomeOwner:    "make each person the owner of their home",
		HomeGroup:    "give each home its person's group",
		DotFileOwner: "make each person the owner of the dot files in their home",
		DotFileGroup: "give the dot files in each home its person's group",
		HomeExists:   "create each person's missing home",
	}[h.Change]
}

// Sudoers changes sudo's policy, and never who may run what. One field is set.
type Sudoers struct {
	// Default is a setting for all, such as "use_pty", "!rootpw" or "logfile=/var/log/sudo.log".
	Default string `json:"default,omitempty"`
	// Drop is a tag or a flag to take off wherever it stands. The items are the users and %groups that have it.
	Drop Exemption `json:"drop,omitempty"`
}

// Exemption is a way in which sudoers spares someone the password.
type Exemption string

// The exemptions.
const (
	NoPassword     Exemption = "NOPASSWD"
	NoAuthenticate Exemption = "!authenticate"
)

func (s Sudoers) String() string {
	if s.Drop != "" {
		return fmt.Sprintf("take %s off each line of sudoers, and keep the rest of it", s.Drop)
	}
	return "set Defaults " + s.Default + " in sudoers"
}

// PAMModule is a module's name, without "pam_" and ".so".
type PAMModule string

// The modules that edits deal with.
const (
	Faillock  PAMModule = "faillock"
	Pwquality PAMModule = "pwquality"
	Pwhistory PAMModule = "pwhistory"
	// Unix is always there.
	Unix PAMModule = "unix"
	// Wheel is enabled for su alone.
	Wheel PAMModule = "wheel"
)

// File is the module's name in a stack.
func (m PAMModule) File() string { return "pam_" + string(m) + ".so" }

// PAM enables a module through the system's own tool, and changes its arguments.
type PAM struct {
	Module PAMModule `json:"module"`
	Enable bool      `json:"enable,omitempty"`
	// Type, such as "password", limits the change of arguments to the lines of that type.
	Type string `json:"type,omitempty"`
	// Set has arguments such as "use_uid" or "remember=24". Drop has their names.
	Set  []string `json:"set,omitempty"`
	Drop []string `json:"drop,omitempty"`
}

func (p PAM) String() string {
	var changes []string
	if p.Enable {
		changes = append(changes, "enable it")
	}
	if len(p.Set) > 0 {
		changes = append(changes, "give it "+strings.Join(p.Set, " "))
	}
	if len(p.Drop) > 0 {
		changes = append(changes, "take its argument "+strings.Join(p.Drop, " ")+" off")
	}
	return fmt.Sprintf("%s: %s", strings.TrimSpace(p.Type+" "+p.Module.File()), strings.Join(changes, ", "))
}
