package boot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"

	"remedy/config/base/atomicfile"
	"remedy/providers/system/tool"
)

// systemdBoot keeps its default, and the entry for one boot, in the firmware's variables.
type systemdBoot struct {
	// Root is where the partition with the entries is mounted, and ESP where that with loader.conf is.
	Root string `json:"root"`
	ESP  string `json:"esp"`
	// Default is the variable's value from before the trial. It is empty if loader.conf decides.
	Default string `json:"default,omitempty"`
}

// efiVariable is empty if systemd-boot has not set it.
func efiVariable(name string) string {
	const attributes = 4 // bytes, before the value
	data, _ := os.ReadFile("/sys/firmware/efi/efivars/" + name + "-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f")
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data[min(attributes, len(data)):])
	return strings.TrimRight(string(text), "\x00")
}

func findSystemdBoot(ctx context.Context) (*systemdBoot, error) {
	esp, espErr := tool.Output(ctx, "bootctl", "--print-esp-path")
	root, err := tool.Output(ctx, "bootctl", "--print-boot-path")
	if err := cmp.Or(espErr, err); err != nil {
		return nil, err
	}
	if err := unix.Access("/sys/firmware/efi/efivars", unix.W_OK); err != nil {
		return nil, errors.New("the firmware's variables are read-only")
	}
	return &systemdBoot{Root: strings.TrimSpace(root), ESP: strings.TrimSpace(esp), Default: efiVariable("LoaderEntryDefault")}, nil
}

func (s *systemdBoot) String() string            { return "systemd-boot in " + s.ESP }
func (s *systemdBoot) home() string              { return s.Root }
func (s *systemdBoot) onDisk(file string) string { return path.Join(s.Root, file) }

// quote is the kernel's own, since systemd-boot passes the text on.
func (*systemdBoot) quote(arguments []string) string {
	arguments = slices.Clone(arguments)
	for i, argument := range arguments {
		if strings.ContainsAny(argument, " \t") {
			arguments[i] = `"` + argument + `"`
		}
	}
	return strings.Join(arguments, " ")
}

// entries are in the order of the menu. A unified image has no Kernel, since its arguments are signed with it.
func (s *systemdBoot) entries(ctx context.Context) (entries []entry, err error) {
	text, err := tool.Output(ctx, "bootctl", "list", "--json=short")
	var listed []struct {
		Type, ID, Root, Linux, Options string
		Initrd                         []string
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &listed)
	}
	for _, l := range listed {
		switch e := (entry{names: []string{l.ID}}); {
		case strings.HasPrefix(l.ID, "remedy-") || l.Type != "type1" && l.Type != "type2":
		case l.Type == "type1" && l.Root == s.Root:
			e.Kernel, e.Initrds, e.Arguments = l.Linux, l.Initrd, l.Options
			fallthrough
		default:
			entries = append(entries, e)
		}
	}
	return entries, err
}

// chosen is the pattern for the default entry's id.
func (s *systemdBoot) chosen() string {
	pattern := "*"
	for line := range strings.Lines(read(s.ESP + "/loader/loader.conf")) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "default" {
			pattern = words[1]
		}
	}
	return strings.ToLower(cmp.Or(s.Default, pattern))
}

// configured takes the first entry if none has the chosen name, as the loader does.
func (s *systemdBoot) configured(ctx context.Context) (entry, error) {
	entries, err := s.entries(ctx)
	switch pattern := s.chosen(); {
	case err != nil:
		return entry{}, err
	case pattern == "@saved":
		return entry{}, errors.New("systemd-boot's default is whatever it booted last")
	case !slices.Contains([]string{s.Default, fallbackID + ".conf"}, efiVariable("LoaderEntryDefault")):
		return entry{}, errors.New("systemd-boot's default was set in the firmware, which no undo reaches: set it in loader.conf")
	case len(entries) > 0:
		e := entries[max(0, slices.IndexFunc(entries, func(e entry) bool {
			matched, _ := path.Match(pattern, strings.ToLower(e.names[0])) // a malformed pattern matches none
			return matched
		}))]
		if e.Kernel != "" {
			return e, nil
		}
	}
	return entry{}, errors.New("systemd-boot's default is no entry with a kernel and arguments of its own")
}

func (s *systemdBoot) file(id string) string { return s.Root + "/loader/entries/" + id + ".conf" }

// write gets the entry to the disk before any variable names it.
func (s *systemdBoot) write(id string, e entry) error {
	text := fmt.Sprintf("title %s\nlinux %s\noptions %s\n", id, e.Kernel, e.Arguments)
	for _, initrd := range e.Initrds {
		text += "initrd " + initrd + "\n"
	}
	return errors.Join(atomicfile.WriteBytes(s.file(id), []byte(text)), flush(s.Root))
}

func (s *systemdBoot) set(ctx context.Context, fallback entry, trial *entry) error {
	// FAT has no journal, so the entry that the host may have to boot is written just once.
	if trial == nil {
		if err := s.write(fallbackID, fallback); err != nil {
			return err
		}
		return tool.Run(ctx, "bootctl", "set-default", fallbackID+".conf")
	}
	if err := s.write(trialID, *trial); err != nil {
		return err
	}
	return tool.Run(ctx, "bootctl", "set-oneshot", trialID+".conf")
}

func (s *systemdBoot) clear(ctx context.Context) (err error) {
	if efiVariable("LoaderEntryOneShot") == trialID+".conf" {
		err = tool.Run(ctx, "bootctl", "set-oneshot", "")
	}
	// The trial goes first: with no default, it could be the first of the menu.
	if err := errors.Join(err, os.RemoveAll(s.file(trialID)), flush(s.Root)); err != nil {
		return err
	}
	if efiVariable("LoaderEntryDefault") != s.Default {
		err = tool.Run(ctx, "bootctl", "set-default", s.Default)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(s.file(fallbackID)), atomicfile.Tidy(path.Dir(s.file(fallbackID))), flush(s.Root))
}
