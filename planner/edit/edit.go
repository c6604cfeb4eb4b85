// Package edit describes a fix as data: what must be so on the host, and not how a script would get there.
// Start at Edit. planner/fixes makes edits from a rule's check, and providers/system/editor carries them out.
//
// Plans hold these types as JSON, and their digests are over it, so a new field is omitempty.
package edit

import (
	"fmt"
	"strings"
)

// Edit is one change. Exactly one field is set.
type Edit struct {
	Setting        *Setting        `json:"setting,omitempty"`
	Sysctl         *Sysctl         `json:"sysctl,omitempty"`
	Module         *Module         `json:"module,omitempty"`
	Mount          *Mount          `json:"mount,omitempty"`
	Audit          *Audit          `json:"audit,omitempty"`
	Unit           *Unit           `json:"unit,omitempty"`
	Installation   *Installation   `json:"installation,omitempty"`
	Removal        *Removal        `json:"removal,omitempty"`
	Access         *Access         `json:"access,omitempty"`
	Accounts       *Accounts       `json:"accounts,omitempty"`
	Homes          *Homes          `json:"homes,omitempty"`
	Sudoers        *Sudoers        `json:"sudoers,omitempty"`
	PAM            *PAM            `json:"pam,omitempty"`
	Umask          *Umask          `json:"umask,omitempty"`
	Timeout        *Timeout        `json:"timeout,omitempty"`
	File           *File           `json:"file,omitempty"`
	KernelArgument *KernelArgument `json:"kernel_argument,omitempty"`
	Update         *Update         `json:"update,omitempty"`
}

// Change is any of the kinds that an Edit can hold. Its text says what it does, for a reviewer.
type Change interface{ fmt.Stringer }

// Change returns the field that is set. It is nil for an edit of a kind that this release does not know.
func (e Edit) Change() Change {
	for _, change := range []Change{
		set(e.Setting), set(e.Sysctl), set(e.Module), set(e.Mount), set(e.Audit), set(e.Unit), set(e.Removal), set(e.Access),
		set(e.Accounts), set(e.Homes), set(e.Sudoers), set(e.PAM), set(e.Umask), set(e.Timeout), set(e.File), set(e.KernelArgument),
		set(e.Installation), set(e.Update),
	} {
		if change != nil {
			return change
		}
	}
	return nil
}

func set[T Change](field *T) Change {
	if field == nil {
		return nil
	}
	return *field
}

// Item is one of the things that an edit changes: an account's name, a path, or a package's name.
type Item string

// HasItems reports whether the edit goes through items, of which some can be left out.
func (e Edit) HasItems() bool {
	return e.Access != nil || e.Accounts != nil || e.Homes != nil || e.Removal != nil || e.Sudoers != nil && e.Sudoers.Drop != ""
}

// ReachesBeyondEtc reports whether the edit may change packages, their files, or people's.
func (e Edit) ReachesBeyondEtc() bool {
	return e.Access != nil || e.Homes != nil || e.Installation != nil || e.Removal != nil || e.Update != nil || e.PAM != nil && e.PAM.Enable ||
		e.Sysctl != nil && e.Sysctl.Packaged
}

// BearsOnBoot reports whether the edit could keep a host from booting.
func (e Edit) BearsOnBoot() bool {
	return e.KernelArgument != nil || e.Module != nil || e.Mount != nil || e.Update != nil && e.Update.Kernel
}

// Describe says what the edits do, one to a line.
func Describe(edits []Edit, except []Item) string {
	var text strings.Builder
	for _, e := range edits {
		fmt.Fprintln(&text, e.Change())
	}
	for _, item := range except {
		fmt.Fprintf(&text, "leave %s as it is\n", item)
	}
	return text.String()
}
