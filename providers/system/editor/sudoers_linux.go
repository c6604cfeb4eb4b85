package editor

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
)

const (
	sudoersFile = "/etc/sudoers"
	// ownSudoers is read last, and the last value counts.
	ownSudoers = "/etc/sudoers.d/zz-remedy"
)

var (
	// "#" before a digit is a uid.
	sudoersComment = regexp.MustCompile(`^\s*(?:#(?:\D|$)|$)`)
	includesDir    = regexp.MustCompile(`^\s*[#@]includedir\s+/etc/sudoers\.d/?\s*$`)
	noPasswordTag  = regexp.MustCompile(`\bNOPASSWD\s*:[ \t]*`)
	// defaultsEntry has the keyword with any scope, the settings, and a comment.
	defaultsEntry   = regexp.MustCompile(`(?s)^(\s*Defaults(?:[:@>!](?:\S*,\s*)*\S+)?\s+)((?:"[^"]*"|[^#"])*?)(\s+#.*|\s*)$`)
	defaultsSetting = regexp.MustCompile(`(?:"[^"]*"|\\,|[^,\s\\])(?:"[^"]*"|\\,|[^,\\])*`)
)

func (e *Editor) sudoers(s edit.Sudoers) error {
	own, alreadySet := "Defaults "+s.Default, false
	for _, path := range fsys.Glob(sudoersFile, "/etc/sudoers.d/*") {
		err := rewrite(path, 0, func(lines []string) []string {
			return mapEntries(lines, func(entry string) string {
				switch {
				case s.Drop != "":
					return e.withoutExemption(entry, s.Drop)
				case entry == own && !alreadySet && readBySudo(path):
					alreadySet = true
					return entry
				case strings.Fields(entry)[0] == "Defaults":
					return withoutDefault(entry, func(setting string) bool { return defaultName(setting) == defaultName(s.Default) })
				default:
					return entry
				}
			})
		})
		if err != nil {
			return err
		}
	}
	if s.Drop != "" || alreadySet {
		return nil
	}
	main, err := readLines(sudoersFile)
	if err != nil {
		return err
	}
	home := sudoersFile
	if slices.ContainsFunc(main, includesDir.MatchString) {
		home = ownSudoers
	}
	return rewrite(home, 0o440, func(lines []string) []string { return append(lines, own) })
}

// readBySudo leaves out the names that sudo takes for backups.
func readBySudo(path string) bool { return !strings.ContainsAny(filepath.Base(path), ".~") }

// mapEntries passes each entry that is no comment through change, with the lines that a backslash joins to it.
func mapEntries(lines []string, change func(entry string) string) (changed []string) {
	for len(lines) > 0 {
		end := 1
		if sudoersComment.MatchString(lines[0]) {
			changed, lines = append(changed, lines[0]), lines[1:]
			continue
		}
		for end < len(lines) && strings.HasSuffix(lines[end-1], `\`) {
			end++
		}
		changed = append(changed, strings.Split(change(strings.Join(lines[:end], "\n")), "\n")...)
		lines = lines[end:]
	}
	return changed
}

func (e *Editor) withoutExemption(entry string, exemption edit.Exemption) string {
	changed := noPasswordTag.ReplaceAllString(entry, "")
	if exemption != edit.NoPassword {
		changed = withoutDefault(entry, func(setting string) bool { return setting == string(exemption) })
	}
	who := strings.TrimPrefix(strings.Fields(entry)[0], "Defaults:")
	if changed != entry && e.spares(strings.Split(who, ",")...) {
		return entry
	}
	return changed
}

// withoutDefault takes settings out of a Defaults entry. One that is left with none becomes a comment.
func withoutDefault(entry string, unwanted func(setting string) bool) string {
	m := defaultsEntry.FindStringSubmatch(entry)
	if m == nil {
		return entry
	}
	settings := mapLines(defaultsSetting.FindAllString(m[2], -1), strings.TrimSpace)
	kept := slices.DeleteFunc(slices.Clone(settings), unwanted)
	switch len(kept) {
	case len(settings):
		return entry
	case 0:
		return strings.Join(mapLines(strings.Split(entry, "\n"), commentOut), "\n")
	default:
		return m[1] + strings.Join(kept, ", ") + m[3]
	}
}

func defaultName(setting string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(setting, "! "), "=")
	return strings.TrimSpace(name)
}
