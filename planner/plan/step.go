package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/sid"
)

// Source says who wrote a fix.
type Source string

// The sources of a fix, in order of preference.
const (
	FromSite       Source = "site"
	FromBuiltin    Source = "builtin"
	FromDatastream Source = "datastream"
)

// Step is a fix as it runs: edits or else a bash script, run as root only while its rule fails.
type Step struct {
	Rule scap.RuleID `json:"rule"`
	// Script has its values filled in. In a plan, references stand for sensitive variables.
	Script string      `json:"script"`
	Edits  []edit.Edit `json:"edits,omitempty"`
	// Except lists the items that the edits leave as they are. A directory stands for all below it.
	Except []edit.Item `json:"except,omitempty"`
	// Held are those of Except that are left out because this host uses them, and not because the configuration says so.
	Held    []edit.Item   `json:"held,omitempty"`
	Source  Source        `json:"source"`
	After   []scap.RuleID `json:"after,omitempty"`
	Timeout Duration      `json:"timeout"`
	// Accept lists the hazards that the site allows this fix to cause.
	Accept []sid.SID `json:"accept,omitempty"`
	// NeedsReboot says that the fix takes effect at the next boot.
	NeedsReboot bool `json:"needs_reboot,omitempty"`
	Schedule
}

// Same reports whether two steps do, and are allowed to do, the same.
func (s *Step) Same(other *Step) bool { return s.digest() == other.digest() }

// Digest is equal for steps that are the Same. It is short, so a collision can be made on purpose: no approval
// may rest on it.
func (s *Step) Digest() string { return s.digest().Short() }

func (s *Step) digest() scap.Digest {
	parts := []string{string(s.Rule), s.Bash(), fmt.Sprint(s.After, s.Accept, s.Last)}
	if len(s.Edits) > 0 {
		edits, _ := json.Marshal(s.Edits) // they are plain data
		// To hold an item is to do less, so it needs no approval of its own.
		waived := slices.DeleteFunc(slices.Clone(s.Except), func(item edit.Item) bool { return slices.Contains(s.Held, item) })
		parts = append(parts, string(edits), fmt.Sprintf("%q", waived))
	}
	return scap.DigestOf(parts...)
}

// Holding returns a step that also leaves the items as they are.
func (s *Step) Holding(items []edit.Item) *Step {
	if len(items) == 0 {
		return s
	}
	narrowed := *s
	narrowed.Except, narrowed.Held = slices.Clone(s.Except), slices.Clone(s.Held)
	for _, item := range items {
		if !slices.Contains(narrowed.Except, item) {
			narrowed.Except, narrowed.Held = append(narrowed.Except, item), append(narrowed.Held, item)
		}
	}
	return &narrowed
}

// Update returns the step's edit if it installs a family of updates, and else nil. The step may be nil.
func (s *Step) Update() *edit.Update {
	if s == nil || len(s.Edits) == 0 {
		return nil
	}
	return s.Edits[0].Update
}

// PinsOf has the pins of each step that installs updates.
func PinsOf(steps []Step) map[scap.RuleID][]edit.Pin {
	pins := map[scap.RuleID][]edit.Pin{}
	for i := range steps {
		if update := steps[i].Update(); update != nil {
			pins[steps[i].Rule] = update.Pins
		}
	}
	return pins
}

// HasItems reports whether Except can leave anything out of the step.
func (s *Step) HasItems() bool { return slices.ContainsFunc(s.Edits, edit.Edit.HasItems) }

// Whole is all that the step does, as text for a reviewer.
func (s *Step) Whole() string {
	if len(s.Edits) == 0 {
		return s.Bash()
	}
	text := edit.Describe(s.Edits, s.Except)
	for _, followUp := range s.FollowUps {
		text += followUp.Script
	}
	return text
}

// Duration is a time.Duration that reads as "3m0s" in a file.
type Duration time.Duration

// Std converts d for package time.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.Std().String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// String is the short form in which people write durations: "3m", not "3m0s".
func (d Duration) String() string {
	switch std := d.Std(); {
	case std > 0 && std%time.Hour == 0:
		return fmt.Sprintf("%dh", std/time.Hour)
	case std > 0 && std%time.Minute == 0:
		return fmt.Sprintf("%dm", std/time.Minute)
	default:
		return std.String()
	}
}
