package edit

import (
	"fmt"
	"strings"
)

// Mode is the twelve permission bits, as chmod numbers them.
type Mode uint32

// Access changes the mode or owner of the files that the rule's check objects to. Its items are their paths.
type Access struct {
	Clear Mode `json:"clear,omitempty"`
	Set   Mode `json:"set,omitempty"`
	// Users and Groups hold names or numbers, of which the first that the host has is taken.
	Users  []string `json:"users,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// InHomes says that the check looks in people's homes, so that no other directory is meant.
	InHomes bool `json:"in_homes,omitempty"`
}

func (a Access) String() string {
	var changes []string
	if len(a.Users) > 0 {
		changes = append(changes, "set the owner to "+strings.Join(a.Users, " or "))
	}
	if len(a.Groups) > 0 {
		changes = append(changes, "set the group to "+strings.Join(a.Groups, " or "))
	}
	if a.Clear != 0 {
		changes = append(changes, fmt.Sprintf("clear the mode bits %04o", a.Clear))
	}
	if a.Set != 0 {
		changes = append(changes, fmt.Sprintf("set the mode bits %04o", a.Set))
	}
	return strings.Join(changes, ", ") + " on each file that the check objects to"
}

// FileAction is what becomes of a whole file.
type FileAction string

// The actions.
const (
	// Write gives the file Content.
	Write FileAction = "write"
	// AllowJobOwners makes a missing cron.allow or at.allow, which lists the users who have jobs.
	AllowJobOwners FileAction = "allow_job_owners"
)

// File writes a whole file.
type File struct {
	Path    string     `json:"path"`
	Action  FileAction `json:"action"`
	Content string     `json:"content,omitempty"`
}

func (f File) String() string {
	if f.Action == AllowJobOwners {
		return "create " + f.Path + ", with the users who have jobs"
	}
	return fmt.Sprintf("write %s:\n%s", f.Path, strings.TrimSuffix(f.Content, "\n"))
}
