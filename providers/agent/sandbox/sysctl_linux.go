package sandbox

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"remedy/planner/state"
)

// sysctls tracks the files that stand for the kernel's settings.
type sysctls struct {
	watch  watch
	values map[string]string
}

func newSysctls(files watch, values map[string]string) *sysctls {
	return &sysctls{files, maps.Clone(values)}
}

// changes returns the settings that have a new value, and what their files held before and hold now.
func (s *sysctls) changes() (effects []state.Effect, previous, current map[string]string, err error) {
	var touched []string
	if err := s.watch.scan(func(path string, _ bool) { touched = append(touched, strings.TrimPrefix(path, "/")) }); err != nil {
		return nil, nil, nil, err
	}
	slices.Sort(touched)
	previous, current = map[string]string{}, map[string]string{}
	for _, name := range slices.Compact(touched) {
		written, err := os.ReadFile(sysctlDir + "/" + name)
		if err != nil {
			continue // a directory
		}
		was, exists := s.values[name]
		if !exists {
			// The kernel would have refused to create it.
			if err := os.Remove(sysctlDir + "/" + name); err != nil {
				return nil, nil, nil, err
			}
			continue
		}
		from, to := strings.Fields(was), strings.Fields(string(written))
		if !slices.Equal(from, to) {
			previous[name], current[name], s.values[name] = was, string(written), string(written)
			effects = append(effects, state.Effect{
				Kind:   state.SysctlEffect,
				Detail: strings.ReplaceAll(name, "/", ".") + " = " + strings.Join(to, " ") + " (was " + strings.Join(from, " ") + ")",
			})
		}
	}
	return effects, previous, current, nil
}

func (s *sysctls) restore(values map[string]string) error {
	var errs []error
	for name, value := range values {
		errs = append(errs, os.WriteFile(sysctlDir+"/"+name, []byte(value), 0o644))
	}
	return errors.Join(errs...)
}
