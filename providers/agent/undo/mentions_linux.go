package undo

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
)

// mention is a way for configuration to depend on something that a fix added.
type mention struct {
	files   []string // patterns
	pattern string   // matches a line that is no comment
}

func accountMentions(kind accountKind, name string) []mention {
	name = regexp.QuoteMeta(name)
	sshd := []string{"/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/*"}
	sudo := []string{"/etc/sudoers", "/etc/sudoers.d/*"}
	units := []string{"/etc/systemd/system/*.service", "/etc/systemd/system/*.d/*.conf"}
	access, overrides := []string{"/etc/security/access.conf", "/etc/security/access.d/*"}, []string{"/var/lib/dpkg/statoverride"}
	const end = `([\s,:@")]|$)`
	if kind == users {
		return []mention{
			{sshd, `(?i:AllowUsers|Match\s.*\bUser)\b.*[\s,"]` + name + end},
			{sudo, name + `[\s,]`},
			{units, `User=` + name + end},
			{overrides, name + `\s`},
		}
	}
	return []mention{
		{sshd, `(?i:AllowGroups|DenyGroups|Match\s.*\bGroup)\b.*[\s,"]` + name + end},
		{sudo, `([^#].*)?%` + name + end},
		{[]string{"/etc/pam.d/*"}, `[^#].*(group=|ingroup\s+)` + name + end},
		{access, `[-+].*[\s:(]` + name + end},
		{units, `(Group=|SupplementaryGroups=(.*\s)?)` + name + end},
		{overrides, `\S+\s+` + name + `\s`},
	}
}

func moduleMentions(path string) []mention {
	if matched, _ := filepath.Match("pam_*.so", filepath.Base(path)); !matched {
		return nil
	}
	return []mention{{[]string{"/etc/pam.d/*", "/etc/authselect/*-auth"}, `[a-z].*[\s/]` + regexp.QuoteMeta(filepath.Base(path)) + `\b`}}
}

// newMention returns a file that will have one of the mentions after the undo, and did not before the run.
// What was there before the run did without the thing already.
func (u *undoing) newMention(mentions []mention) string {
	for _, m := range mentions {
		line := regexp.MustCompile(`(?m)^[ \t]*` + m.pattern)
		for _, pattern := range m.files {
			found, _ := filepath.Glob(u.root.join(pattern)) // the patterns are valid
			for _, file := range found {
				if path := u.root.inside(file); line.MatchString(u.finalText(path)) && !u.hadBefore(path, line) {
					return path
				}
			}
		}
	}
	return ""
}

func (u *undoing) hadBefore(path string, line *regexp.Regexp) bool {
	earliest, err := u.root.inspect(path, nil)
	if f := u.files[path]; f != nil {
		earliest = f.changes[0].Before
		if text, _ := u.root.text(earliest); !line.MatchString(text) {
			return false
		}
	}
	// File times come from a coarse clock, so one that equals the checkpoint's may be later.
	return err == nil && earliest.Mtime < u.first.taken.UnixNano()
}

// namedModules finds the PAM modules that the remaining configuration names. Without one, its service fails.
func (u *undoing) namedModules() (named map[string]string) {
	named = map[string]string{}
	for _, path := range u.paths() {
		f := u.files[path]
		if f.target.exists() || !f.now.exists() {
			continue
		}
		if file := u.newMention(moduleMentions(path)); file != "" {
			named[path] = file + " names its module " + filepath.Base(path)
		}
	}
	return named
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
