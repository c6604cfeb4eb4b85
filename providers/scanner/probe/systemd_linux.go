package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func systemdOf(h *Host) Systemd {
	system := systemOf(h)
	if system.Systemd != nil {
		return system.Systemd
	}
	return &system.live
}

// matchingUnits returns the units that q names. As in OpenSCAP, these are unit files, with a
// template's "@" dropped.
func matchingUnits(ctx context.Context, h *Host, q *Query) ([]string, error) {
	if h.Offline() && systemOf(h).Systemd == nil {
		return nil, fmt.Errorf("the state of units %w: no systemd runs in an offline root", ErrNotCollected)
	}
	files, err := Once(h, "units", func() ([]string, error) { return systemdOf(h).Units(ctx) })
	var units []string
	wanted := q.Entity("unit")
	for _, file := range files {
		if unit := strings.ReplaceAll(file, "@", ""); wanted.Matches(unit) {
			units = append(units, unit)
		}
	}
	return units, err
}

func propertiesOf(ctx context.Context, h *Host, unit string, names []string) (map[string][]string, error) {
	return Once(h, "unit "+unit+" "+strings.Join(names, " "), func() (map[string][]string, error) {
		byUnit, err := systemdOf(h).Properties(ctx, []string{unit}, names)
		return byUnit[unit], err
	})
}

func collectUnitProperty(ctx context.Context, h *Host, q *Query) error {
	units, err := matchingUnits(ctx, h, q)
	if err != nil {
		return err
	}
	wanted := q.Entity("property")
	var names []string
	if isLookup(wanted) {
		names = wanted.Values
	}
	for _, unit := range units {
		properties, err := propertiesOf(ctx, h, unit, names)
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if values := properties[name]; len(values) > 0 && wanted.Matches(name) {
				q.Add(NewItem(appendEach([]Field{String("unit", unit), String("property", name)}, "value", values)...))
			}
		}
	}
	return nil
}

func collectUnitDependency(ctx context.Context, h *Host, q *Query) error {
	units, err := matchingUnits(ctx, h, q)
	if err != nil {
		return err
	}
	for _, unit := range units {
		item, err := Once(h, "dependencies "+unit, func() (Item, error) {
			dependencies, err := appendDependencies(ctx, h, nil, unit)
			return NewItem(appendEach([]Field{String("unit", unit)}, "dependency", dependencies)...), err
		})
		if err != nil {
			return err
		}
		q.Add(item)
	}
	return nil
}

// appendDependencies adds what a target requires or wants. As in OpenSCAP, only targets are expanded.
func appendDependencies(ctx context.Context, h *Host, found []string, unit string) ([]string, error) {
	if !strings.HasSuffix(unit, ".target") {
		return found, nil
	}
	properties, err := propertiesOf(ctx, h, unit, []string{"Requires", "Wants"})
	if err != nil {
		return nil, err
	}
	direct := slices.Concat(properties["Requires"], properties["Wants"])
	slices.Sort(direct)
	for _, dependency := range direct {
		if slices.Contains(found, dependency) {
			continue
		}
		found, err = appendDependencies(ctx, h, append(found, dependency), dependency)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
