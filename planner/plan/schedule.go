package plan

import (
	"cmp"

	"remedy/planner/edit"
)

// Schedule tells the parts of a fix that can be done together with those of others, or must come late.
// The result is always that of running each whole step in turn.
type Schedule struct {
	// Install is set if installing these packages is all that the step does.
	Install *Install `json:"install,omitempty"`
	// FollowUps must run after the script. One run serves all steps that ask for the same.
	FollowUps []FollowUp `json:"follow_ups,omitempty"`
	// Last says that the fix records the state of the host, and so runs after all others.
	Last bool `json:"last,omitempty"`
}

// Install is one transaction of the host's package manager.
type Install struct {
	// Manager is neither set nor used. Earlier versions wrote it, and the digest of their plans covers it.
	Manager  string   `json:"manager,omitempty"`
	Packages []string `json:"packages"`
}

// Edits make the transaction.
func (i *Install) Edits() []edit.Edit {
	return []edit.Edit{{Installation: &edit.Installation{Packages: i.Packages}}}
}

// FollowUp is a costly command that makes changed files take effect.
type FollowUp struct {
	Script string `json:"script"`
	// Decides says that the rule cannot pass until this has run.
	Decides bool `json:"decides,omitempty"`
}

// InstallsFirst reports whether the step only installs packages, and may do so ahead of all other fixes.
func (s *Step) InstallsFirst() bool { return s.Install != nil && len(s.After) == 0 }

// Bash is the step's script with its follow-ups, which run however the script ends. Its status is the script's.
func (s *Step) Bash() string {
	if len(s.FollowUps) == 0 {
		return s.Script
	}
	whole := "(\n" + cmp.Or(s.Script, ":") + "\n)\nstatus=$?\n"
	for _, followUp := range s.FollowUps {
		whole += "(\n" + followUp.Script + ")\n"
	}
	return whole + "exit $status\n"
}
