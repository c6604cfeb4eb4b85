package edit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Syntax is how a file of settings is written, and which of two lines for one setting counts.
type Syntax string

// The syntaxes.
const (
	// SSHD is "Key value" in any case, with Include and Match. The first value counts.
	SSHD Syntax = "sshd"
	// Systemd is "Key=value" in sections, with drop-ins in several trees. The last value counts.
	Systemd Syntax = "systemd"
	// Words is "KEY value", as in login.defs.
	Words Syntax = "words"
	// Spaced is "key = value", or a key alone, as in auditd.conf and pwquality.conf.
	Spaced Syntax = "spaced"
	// Tight is "KEY=value", in sections or not.
	Tight Syntax = "tight"
	// Limits is limits.conf. The key is a line's domain, type and item.
	Limits Syntax = "limits"
)

// Line writes one setting.
func (s Syntax) Line(key, value string) string {
	switch {
	case value == "":
		return key
	case s == Spaced:
		return key + " = " + value
	case s == Systemd || s == Tight:
		return key + "=" + value
	default:
		return key + " " + value
	}
}

// Setting gives a key an allowed value, in its file and in every drop-in that could override it.
type Setting struct {
	Syntax Syntax `json:"syntax"`
	// Path is the main file.
	Path string `json:"path"`
	// DropIn, if set, is where a missing setting goes. It is set where the rule's check reads drop-ins.
	DropIn string `json:"drop_in,omitempty"`
	// OnlyDropIn says that the check does not read the main file.
	OnlyDropIn bool   `json:"only_drop_in,omitempty"`
	Section    string `json:"section,omitempty"`
	Key        string `json:"key"`
	Want       Want   `json:"want"`
}

func (s Setting) String() string {
	section := ""
	if s.Section != "" {
		section = "[" + s.Section + "] "
	}
	return fmt.Sprintf("set %s%s in %s", section, s.Syntax.Line(s.Key, s.Want.Value), cmp.Or(s.DropIn, s.Path))
}

// Want is the values that a rule allows. One that is allowed is never replaced, so a stricter setting stays.
type Want struct {
	// Value is what is written. It is empty for a key that stands alone.
	Value string `json:"value,omitempty"`
	// Other values are allowed if they meet all of these that are set, and at least one is.
	Min     *int64   `json:"min,omitempty"`
	Max     *int64   `json:"max,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	Members []string `json:"members,omitempty"` // of a list with commas
	// Incomplete says that the rule allows further values, which Allows does not recognise.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Allows reports whether a value meets the rule.
func (w Want) Allows(value string) bool {
	bounded := w.Min != nil || w.Max != nil
	if value == w.Value || !bounded && w.Pattern == "" && len(w.Members) == 0 {
		return value == w.Value
	}
	number, err := strconv.ParseInt(value, 10, 64)
	if bounded && (err != nil || w.Min != nil && number < *w.Min || w.Max != nil && number > *w.Max) {
		return false
	}
	stranger := func(member string) bool { return !slices.Contains(w.Members, member) }
	if len(w.Members) > 0 && slices.ContainsFunc(strings.Split(value, ","), stranger) {
		return false
	}
	matches, err := regexp.MatchString(w.Pattern, value)
	return matches && err == nil
}

// Umask makes each umask command in the shells' start-up files at least as strict as Mask.
type Umask struct {
	// Paths are globs. The first is a file, which gets the command if none has it.
	Paths []string `json:"paths"`
	Mask  Mode     `json:"mask"`
}

func (u Umask) String() string {
	return fmt.Sprintf("set umask %03o in %s", u.Mask, strings.Join(u.Paths, ", "))
}

// Timeout ends idle login shells, through a read-only TMOUT.
type Timeout struct {
	Seconds int64 `json:"seconds"`
}

func (t Timeout) String() string {
	return fmt.Sprintf("set a read-only TMOUT=%d for login shells, in /etc/profile.d", t.Seconds)
}
