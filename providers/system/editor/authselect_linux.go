package editor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

const (
	authselectDir = "/etc/authselect/"
	// ownProfile has the name that the content's scripts use, so that both change one profile.
	ownProfile = "hardening"
)

func hasAuthselect() bool {
	return tool.Find("authselect") != "" && fsys.Exists(authselectDir+"authselect.conf")
}

// changeThroughAuthselect changes arguments in the profile that the stacks are made from, since authselect refuses to
// run again once they have been edited. A profile that a package ships is copied first.
func (e *Editor) changeThroughAuthselect(ctx context.Context, p edit.PAM) error {
	if slices.Contains(p.Drop, "nullok") {
		if err := e.Run(ctx, "authselect", "enable-feature", "without-nullok"); err != nil {
			return err
		}
	}
	change := func(line string) string { return withArguments(line, p) }
	differs := false
	for _, stack := range sharedStacks() {
		lines, err := readLines(stack)
		if err != nil {
			return err
		}
		differs = differs || !slices.Equal(lines, mapLines(slices.Clone(lines), change))
	}
	if !differs {
		return nil
	}
	// The file has the profile, and then its features.
	lines, err := readLines(authselectDir + "authselect.conf")
	selected := slices.DeleteFunc(lines, func(line string) bool { return len(words(line)) == 0 })
	if len(selected) == 0 {
		return errors.Join(errors.New("authselect has no profile selected"), err)
	}
	if !strings.HasPrefix(selected[0], "custom/") {
		if err := e.Run(ctx, "authselect", "create-profile", ownProfile, "--base-on", selected[0]); err != nil {
			return err
		}
		selected[0] = "custom/" + ownProfile
	}
	if err := rewriteEach(fsys.Glob(authselectDir+selected[0]+"/system-auth", authselectDir+selected[0]+"/password-auth"), change); err != nil {
		return err
	}
	return e.Run(ctx, append([]string{"authselect", "select", "--quiet"}, selected...)...)
}
