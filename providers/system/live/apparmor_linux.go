package live

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"remedy/providers/system/tool"
)

const (
	apparmorDir = "/sys/kernel/security/apparmor/"
	profileDir  = "/etc/apparmor.d"
)

// readAppArmor gives the mode of each loaded profile.
func readAppArmor(context.Context) (Values, error) {
	list, err := os.ReadFile(apparmorDir + "profiles")
	values := Values{}
	for line := range strings.Lines(string(list)) {
		if at := strings.LastIndex(line, " ("); at > 0 {
			values[line[:at]] = strings.Trim(line[at:], " ()\n")
		}
	}
	return values, err
}

// setAppArmor unloads a profile, or has it take its mode from the restored files. One load serves all profiles.
func setAppArmor(ctx context.Context, name, mode string) error {
	now, err := readAppArmor(ctx)
	switch {
	case err != nil || now[name] == mode:
		return err
	case mode == "":
		return os.WriteFile(apparmorDir+".remove", []byte(name), 0)
	default:
		return tool.Run(ctx, "apparmor_parser", "--replace", profileDir)
	}
}

// apparmorNoise is the coming and going of profiles that no file defines, as those of containers and guests.
func apparmorNoise() func(name, before, after string) bool {
	defined := sync.OnceValue(func() string {
		var all strings.Builder
		files, _ := filepath.Glob(profileDir + "/*") // the pattern is valid
		for _, file := range files {
			text, _ := os.ReadFile(file) // a directory defines nothing by itself
			all.Write(text)
		}
		return all.String()
	})
	return func(name, before, after string) bool {
		parent, child, _ := strings.Cut(name, "//")
		return (before == "" || after == "") && (strings.HasPrefix(child, "null-") || !strings.Contains(defined(), parent))
	}
}
