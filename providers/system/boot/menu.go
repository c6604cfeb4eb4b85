package boot

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remedy/providers/system/fsys"
)

// menu is what a grub.cfg offers.
type menu struct {
	entries []entry
	// chosen is the value of the variable default.
	chosen string
	// locked says that GRUB has a password.
	locked bool
}

var (
	menuHeader = regexp.MustCompile(`^(menuentry|submenu)\s+(?:'([^']*)'|"([^"]*)"|(\S+))(.*)\{$`)
	menuID     = regexp.MustCompile(`(?:--id|\$menuentry_id_option)[ =]'?([^' ]+)`)
	loads      = regexp.MustCompile(`^(linux|initrd)(efi|16|)\s+(\S+)\s*(.*)$`)
	setDefault = regexp.MustCompile(`(?m)^\s*set default="?([^"\n]*)"?\s*$`)
	// These make every later entry unrestricted, and set a password.
	allUnrestricted = regexp.MustCompile(`^menuentry_id_option=.*--unrestricted`)
	setsPassword    = regexp.MustCompile(`^password(_pbkdf2)?\s+\S+\s+[^$\s]`)
)

// readMenu reads a grub.cfg as grub-mkconfig lays it out, with each header and each closing brace on a line of its own.
// saved has the variables of grubenv, and blsDir the entries that the command blscfg adds.
func readMenu(config string, saved map[string]string, blsDir string) (m menu) {
	// The last is the one for an ordinary boot.
	for _, found := range setDefault.FindAllStringSubmatch(config, -1) {
		m.chosen = os.Expand(found[1], func(name string) string { return saved[name] })
	}
	var parents [][]string // the names of each open submenu
	var open *entry
	counts, unrestricted := []int{0}, false
	next := func(names ...string) []string {
		depth := len(parents)
		names = append(names, strconv.Itoa(counts[depth]))
		counts[depth]++
		if depth == 0 {
			return names
		}
		var paths []string
		for _, parent := range parents[depth-1] {
			for _, name := range names {
				paths = append(paths, parent+">"+name)
			}
		}
		return paths
	}
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		header := menuHeader.FindStringSubmatch(line)
		switch {
		case open != nil && line == "}":
			m.entries, open = append(m.entries, *open), nil
		case open != nil:
			open.read(line)
		case header != nil && header[1] == "submenu":
			parents, counts = append(parents, next(namesIn(header)...)), append(counts[:len(parents)+1], 0)
		case header != nil:
			open = &entry{names: next(namesIn(header)...), unrestricted: unrestricted || strings.Contains(header[5], "--unrestricted")}
		case line == "}" && len(parents) > 0:
			parents = parents[:len(parents)-1]
		case line == "blscfg" || strings.HasPrefix(line, "blscfg "):
			for _, e := range readBLS(blsDir) {
				e.names = next(e.names...)
				m.entries = append(m.entries, e)
			}
		default:
			unrestricted = unrestricted || allUnrestricted.MatchString(line)
			m.locked = m.locked || setsPassword.MatchString(line)
		}
	}
	return m
}

func namesIn(header []string) []string {
	names := []string{header[2] + header[3] + header[4]}
	if id := menuID.FindStringSubmatch(header[5]); id != nil {
		names = append(names, id[1])
	}
	return names
}

func (e *entry) read(line string) {
	switch found := loads.FindStringSubmatch(line); {
	case found == nil && line != "savedefault": // that would make remedy's entry the saved one
		e.Setup = append(e.Setup, line)
	case found == nil:
	case found[1] == "linux":
		e.Suffix, e.Kernel, e.Arguments = found[2], found[3], found[4]
	default:
		e.Initrds = append([]string{found[3]}, strings.Fields(found[4])...)
	}
}

// defaultEntry is the one that an ordinary boot takes. GRUB takes the first if none has the chosen name.
func (m menu) defaultEntry() (entry, error) {
	if len(m.entries) == 0 {
		return entry{}, errors.New("GRUB's menu has no entry")
	}
	e := m.entries[max(0, slices.IndexFunc(m.entries, func(e entry) bool { return slices.Contains(e.names, m.chosen) }))]
	if e.Kernel == "" {
		return e, errors.New("GRUB's default entry boots no Linux")
	}
	return e, nil
}

var number = regexp.MustCompile(`[0-9]+`)

// readBLS reads the entries of the Boot Loader Specification, the newest first, as blscfg lists them.
func readBLS(dir string) (entries []entry) {
	sortable := func(path string) string {
		padded := func(digits string) string { return strings.Repeat("0", max(0, 20-len(digits))) + digits }
		return number.ReplaceAllStringFunc(strings.TrimSuffix(path, ".conf"), padded)
	}
	files := fsys.Glob(dir + "/*.conf")
	slices.SortFunc(files, func(a, b string) int { return cmp.Compare(sortable(b), sortable(a)) })
	for _, file := range files {
		text, _ := os.ReadFile(file) // what cannot be read boots no Linux
		e := entry{names: []string{strings.TrimSuffix(filepath.Base(file), ".conf")}, Setup: []string{"insmod gzio"}}
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(line)
			if len(words) < 2 {
				continue
			}
			switch value := strings.Join(words[1:], " "); words[0] {
			case "title":
				e.names = append(e.names, value)
			case "linux":
				e.Kernel = value
			case "initrd":
				e.Initrds = append(e.Initrds, words[1:]...)
			case "options":
				e.Arguments = strings.TrimSpace(e.Arguments + " " + value)
			case "grub_arg":
				e.unrestricted = e.unrestricted || value == "--unrestricted"
			}
		}
		entries = append(entries, e)
	}
	return entries
}
