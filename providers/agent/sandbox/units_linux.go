package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remedy/providers/scanner/probe"
	"remedy/providers/system/tool"
)

// Properties are a unit's, by name. A list has a value for each element.
type Properties = map[string][]string

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// unitDirs is systemd's search path, the strongest first.
func unitDirs() []string {
	return []string{
		"/etc/systemd/system.control", "/run/systemd/system.control", "/run/systemd/transient", "/run/systemd/generator.early",
		"/etc/systemd/system", "/etc/systemd/system.attached", "/run/systemd/system", "/run/systemd/system.attached",
		"/run/systemd/generator",
		"/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system", "/run/systemd/generator.late",
	}
}

func (h *Host) readUnits(ctx context.Context) error {
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return nil
	}
	h.SystemState = "running"
	const wanted = "Id,Names,ActiveState,SubState,LoadState,UnitFileState,Wants,Requires,Listen,Where,What,Options,MainPID"
	out, err := tool.Output(ctx, "systemctl", "show", "--all", "--property="+wanted, "--",
		"*.service", "*.socket", "*.target", "*.timer", "*.path", "*.mount")
	if err != nil {
		return fmt.Errorf("systemctl show: %w", err)
	}
	h.Units = map[string]Properties{}
	for block := range strings.SplitSeq(out, "\n\n") {
		unit := Properties{}
		for line := range strings.SplitSeq(block, "\n") {
			switch name, value, _ := strings.Cut(line, "="); {
			case name == "Names" || name == "Wants" || name == "Requires":
				unit[name] = strings.Fields(value)
			case value != "":
				unit[name] = append(unit[name], value)
			}
		}
		for _, name := range unit["Names"] {
			h.Units[name] = unit
		}
	}
	return nil
}

// unitLinks returns, by unit, the Wants and Requires that "systemctl enable" and packages make with links.
func unitLinks() map[string]Properties {
	links := map[string]Properties{}
	for _, dir := range []string{"/etc/systemd/system", "/usr/lib/systemd/system"} {
		subdirs, _ := os.ReadDir(dir)
		for _, sub := range subdirs {
			suffix := path.Ext(sub.Name())
			property := map[string]string{".wants": "Wants", ".requires": "Requires"}[suffix]
			if property == "" {
				continue
			}
			unit := strings.TrimSuffix(sub.Name(), suffix)
			if links[unit] == nil {
				links[unit] = Properties{}
			}
			entries, _ := os.ReadDir(path.Join(dir, sub.Name()))
			for _, e := range entries {
				links[unit][property] = append(links[unit][property], e.Name())
			}
		}
	}
	return links
}

func enabled(unit string, links map[string]Properties) bool {
	for _, of := range links {
		if slices.Contains(of["Wants"], unit) || slices.Contains(of["Requires"], unit) {
			return true
		}
	}
	return false
}

// fragmentPath returns the file that defines the unit: /dev/null if it is masked, "" if there is none.
func fragmentPath(unit string) string {
	for _, dir := range unitDirs() {
		if _, err := os.Lstat(dir + "/" + unit); err != nil {
			continue
		}
		if file, err := filepath.EvalSymlinks(dir + "/" + unit); err == nil {
			return file
		}
	}
	if template, instance, ok := strings.Cut(unit, "@"); ok && instance != path.Ext(unit) {
		return fragmentPath(template + "@" + path.Ext(unit))
	}
	return ""
}

// Unit is a unit as the recorded commands and the files in the sandbox would leave it.
type Unit struct {
	// Name is its own, not an alias.
	Name                            string
	Exists, Masked, Enabled, Active bool
}

// Units describes units. A name without a type is a service.
func (b *Box) Units(names ...string) (units []Unit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	links := unitLinks()
	for _, name := range names {
		units = append(units, b.unit(name, links))
	}
	return units
}

func (b *Box) unit(name string, links map[string]Properties) Unit {
	types := []string{".service", ".socket", ".target", ".timer", ".path", ".mount", ".automount", ".swap", ".slice", ".scope", ".device"}
	if !slices.Contains(types, path.Ext(name)) {
		name += ".service"
	}
	file := fragmentPath(name)
	u := Unit{Name: name, Exists: file != "", Masked: file == os.DevNull}
	if id := first(b.host.Units[name]["Id"]); id != "" {
		u.Name = id
	} else if u.Exists && !u.Masked && !strings.Contains(name, "@") {
		u.Name = path.Base(file)
	}
	u.Enabled = u.Exists && !u.Masked && enabled(u.Name, links)
	u.Active = first(b.host.Units[u.Name]["ActiveState"]) == "active"
	if active, told := b.live.active[u.Name]; told {
		u.Active = active && (u.Active || !b.startsFail)
	}
	return u
}

func (b *Box) properties(name string, links map[string]Properties) Properties {
	u := b.unit(name, links)
	p := Properties{"Id": {u.Name}, "ActiveState": {"inactive"}, "SubState": {"dead"}, "LoadState": {"not-found"}}
	maps.Copy(p, b.host.Units[u.Name])
	set := func(name, value string) { p[name] = []string{value} }
	if _, told := b.live.active[u.Name]; told {
		set("ActiveState", map[bool]string{true: "active", false: "inactive"}[u.Active])
		set("SubState", map[bool]string{true: "running", false: "dead"}[u.Active])
	}
	for _, m := range b.live.mounts {
		if m.Mountpoint == first(p["Where"]) && p["Options"] != nil {
			set("Options", allOptions(m))
		}
	}
	file := fragmentPath(u.Name)
	switch was := first(p["UnitFileState"]); {
	case u.Masked:
		set("LoadState", "masked")
		set("UnitFileState", "masked")
	case u.Exists:
		set("LoadState", "loaded")
		set("FragmentPath", file)
		if was == "" || was == "masked" || u.Enabled != enabled(u.Name, b.linksAtStart) {
			set("UnitFileState", fileState(file, u.Enabled))
		}
	case was != "":
		set("LoadState", "not-found")
		delete(p, "UnitFileState")
	}
	for _, kind := range []string{"Wants", "Requires"} {
		declared := slices.DeleteFunc(slices.Clone(p[kind]), func(unit string) bool {
			return slices.Contains(b.linksAtStart[u.Name][kind], unit)
		})
		p[kind] = append(declared, links[u.Name][kind]...)
	}
	return p
}

func fileState(file string, enabled bool) string {
	switch text, _ := os.ReadFile(file); {
	case !bytes.Contains(text, []byte("[Install]")):
		return "static"
	case enabled:
		return "enabled"
	}
	return "disabled"
}

// Doubting runs f while the units that were started in the sandbox seem to have failed to start. A rule
// whose verdict then changes can be judged only on the host. It does nothing if no unit was started.
func (b *Box) Doubting(f func()) {
	b.mu.Lock()
	started := slices.Contains(slices.Collect(maps.Values(b.live.active)), true)
	b.startsFail = started
	b.mu.Unlock()
	if started {
		f()
	}
	b.mu.Lock()
	b.startsFail = false
	b.mu.Unlock()
}

// Systemd is for the scanner. It is nil on a host without systemd.
func (b *Box) Systemd() probe.Systemd {
	if b.host.SystemState == "" {
		return nil
	}
	return manager{b}
}

type manager struct{ box *Box }

func (manager) Units(context.Context) ([]string, error) {
	var units []string
	for _, dir := range unitDirs() {
		entries, _ := os.ReadDir(dir) // most do not exist
		for _, e := range entries {
			if !e.IsDir() {
				units = append(units, e.Name())
			}
		}
	}
	slices.Sort(units)
	return slices.Compact(units), nil
}

func (m manager) Properties(_ context.Context, units, _ []string) (map[string]Properties, error) {
	m.box.mu.Lock()
	defer m.box.mu.Unlock()
	byUnit, links := map[string]Properties{}, unitLinks()
	for _, unit := range units {
		byUnit[unit] = m.box.properties(unit, links)
	}
	return byUnit, nil
}
