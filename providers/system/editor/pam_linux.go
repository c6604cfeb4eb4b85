package editor

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

// profiles are for pam-auth-update, which reads them only from profileDir.
//
// The checks for faillock demand a "sufficient" line, which would end the stack before any second factor. Its profile
// therefore puts that line where it is never reached: a right password jumps over it, and a wrong one stops ahead of
// it. The account stack resets the count of failures instead.
//
//go:embed pam
var profiles embed.FS

const (
	profileDir = "/usr/share/pam-configs/"
	suStack    = "/etc/pam.d/su"
)

// pamLine has the type and control, the module, its arguments, and a comment.
var pamLine = regexp.MustCompile(`^(\s*-?\w+\s+(?:\[[^\]]*\]|\w+)\s+)([\w./-]+)([^#]*?)(\s+#.*|\s*)$`)

func usesModule(line string, module edit.PAMModule) bool {
	m := pamLine.FindStringSubmatch(line)
	return m != nil && path.Base(m[2]) == module.File()
}

func (e *Editor) pam(ctx context.Context, p edit.PAM) error {
	if p.Enable {
		if err := e.enableModule(ctx, p.Module); err != nil {
			return err
		}
	}
	change := func(line string) string { return withArguments(line, p) }
	switch {
	case p.Module == edit.Wheel:
		return rewriteEach([]string{suStack}, change)
	case hasAuthselect():
		return e.changeThroughAuthselect(ctx, p)
	default:
		// pam-auth-update keeps changed arguments.
		return rewriteEach(sharedStacks(), change)
	}
}

// sharedStacks are the files that the services' own include.
func sharedStacks() []string {
	stacks := fsys.Glob("/etc/pam.d/common-*", "/etc/pam.d/system-auth", "/etc/pam.d/password-auth")
	return slices.DeleteFunc(stacks, func(stack string) bool { return filepath.Ext(stack) != "" })
}

// withArguments makes the edit's change to a line, if it is one of the module's.
func withArguments(line string, p edit.PAM) string {
	if !usesModule(line, p.Module) || p.Type != "" && strings.TrimPrefix(words(line)[0], "-") != p.Type {
		return line
	}
	m := pamLine.FindStringSubmatch(line)
	name := func(argument string) string {
		name, _, _ := strings.Cut(argument, "=")
		return name
	}
	before := strings.Fields(m[3])
	after := slices.DeleteFunc(slices.Clone(before), func(argument string) bool {
		replaced := slices.ContainsFunc(p.Set, func(wanted string) bool { return wanted != argument && name(wanted) == name(argument) })
		return replaced || slices.Contains(p.Drop, name(argument))
	})
	for _, argument := range p.Set {
		after = withLine(after, argument)
	}
	if slices.Equal(before, after) {
		return line
	}
	return m[1] + strings.Join(append([]string{m[2]}, after...), " ") + m[4]
}

func enabled(module edit.PAMModule) (bool, error) {
	for _, stack := range sharedStacks() {
		lines, err := readLines(stack)
		if err != nil || slices.ContainsFunc(lines, func(line string) bool { return usesModule(line, module) }) {
			return err == nil, err
		}
	}
	return false, nil
}

func (e *Editor) enableModule(ctx context.Context, module edit.PAMModule) error {
	if module == edit.Wheel {
		return rewrite(suStack, 0o644, withWheel)
	}
	authselect := hasAuthselect()
	// pwhistory judges the password that pwquality has asked for, and pwquality refuses all without its dictionary.
	if !authselect && module == edit.Pwhistory {
		if err := e.enableModule(ctx, edit.Pwquality); err != nil {
			return err
		}
	}
	if !authselect && module == edit.Pwquality && tool.Find("pam-auth-update") != "" &&
		(!fsys.Exists(profileDir+"pwquality") || len(fsys.Glob("/var/cache/cracklib/cracklib_dict.pwd*")) == 0) {
		if err := e.install(ctx, "libpam-pwquality"); err != nil {
			return err
		}
	}
	if there, err := enabled(module); there || err != nil {
		return err
	}
	switch {
	case authselect:
		return e.Run(ctx, "authselect", "enable-feature", "with-"+string(module))
	case tool.Find("pam-auth-update") != "":
		return e.enableProfiles(ctx, module)
	default:
		return errors.New("neither authselect nor pam-auth-update manages this host's PAM")
	}
}

func (e *Editor) enableProfiles(ctx context.Context, module edit.PAMModule) error {
	command := []string{"pam-auth-update", "--enable"}
	if module == edit.Pwquality {
		command = append(command, "pwquality")
	}
	own, _ := fs.Glob(profiles, "pam/remedy-"+string(module)+"*") // the pattern is well formed
	for _, name := range own {
		text, _ := profiles.ReadFile(name) // it was just listed
		command = append(command, path.Base(name))
		if err := writeLines(profileDir+path.Base(name), 0o644, strings.Split(strings.TrimSpace(string(text)), "\n")); err != nil {
			return err
		}
	}
	if err := e.Run(ctx, command...); err != nil {
		return err
	}
	if there, err := enabled(module); there || err != nil {
		return err
	}
	return fmt.Errorf("pam-auth-update does not add %s, since lines were added by hand to the part of /etc/pam.d/common-* that it manages", module.File())
}

// withWheel puts pam_wheel after pam_rootok and ahead of all else that authenticates, where nothing can skip it.
func withWheel(lines []string) []string {
	required := func(line string) bool {
		return usesModule(line, edit.Wheel) && words(line)[0] == "auth" && words(line)[1] == "required"
	}
	wheel := "auth       required   " + edit.Wheel.File()
	first := slices.IndexFunc(lines, func(line string) bool {
		w := words(line)
		return len(w) > 0 && (strings.TrimPrefix(w[0], "-") == "auth" || w[0] == "@include") && !usesModule(line, "rootok")
	})
	switch there := slices.IndexFunc(lines, required); {
	case first < 0:
		first = len(lines)
	case there == first:
		return lines
	case there > first:
		wheel = lines[there]
		lines = slices.Delete(lines, there, there+1)
	}
	return slices.Insert(lines, first, wheel)
}
