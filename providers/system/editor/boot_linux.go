package editor

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"remedy/planner/edit"
	"remedy/providers/system/fsys"
	"remedy/providers/system/tool"
)

const grubDefaults = "/etc/default/grub"

// commandLine has the assignment up to its quote, "_DEFAULT" or nothing, the arguments, and the rest.
var commandLine = regexp.MustCompile(`^(\s*(?:export\s+)?GRUB_CMDLINE_LINUX(_DEFAULT)?=["']?)([^"']*)(.*)$`)

// kernelArgument leaves it to the step's follow-up to make grub.cfg, where there is no grubby.
func (e *Editor) kernelArgument(ctx context.Context, k edit.KernelArgument) error {
	wanted := k.Name + "=" + k.Want.Value
	if tool.Find("grubby") != "" {
		return e.Run(ctx, "grubby", "--update-kernel=ALL", "--args="+wanted)
	}
	assigned := false
	err := rewriteEach(fsys.Glob(grubDefaults, grubDefaults+".d/*.cfg"), func(line string) string {
		m := commandLine.FindStringSubmatch(line)
		if m == nil {
			return line
		}
		before, has := strings.Fields(m[3]), false
		after := mapLines(slices.Clone(before), func(argument string) string {
			value, same := strings.CutPrefix(argument, k.Name+"=")
			has = has || same
			if same && !k.Want.Allows(value) {
				return wanted
			}
			return argument
		})
		// Each assignment that starts afresh needs it, since any of them may be the last.
		afresh := m[2] == "" && !strings.Contains(m[3], "GRUB_CMDLINE_LINUX")
		assigned = assigned || afresh
		if afresh && !has {
			after = append(after, wanted)
		}
		if slices.Equal(before, after) {
			return line
		}
		if strings.HasSuffix(m[1], "=") {
			return m[1] + `"` + strings.Join(after, " ") + `"` + m[4]
		}
		return m[1] + strings.Join(after, " ") + m[4]
	})
	if err != nil || assigned {
		return err
	}
	return rewrite(grubDefaults, 0o644, func(lines []string) []string {
		return slices.Insert(lines, 0, `GRUB_CMDLINE_LINUX="`+wanted+`"`)
	})
}
