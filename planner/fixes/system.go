package fixes

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap/oval"
	"remedy/planner/edit"
	"remedy/planner/plan"
	"remedy/planner/platform"
)

func kernelSetting(rule Rule, c *Check) []edit.Edit {
	tests := c.testsOf("sysctl")
	if !rule.is("sysctl_*") || len(tests) != 1 {
		return nil
	}
	want, ok := c.want(tests[0])
	if !ok {
		return nil
	}
	// Some checks put packages' files in one set with the site's, and so allow no other value there either.
	packaged := rule.debian() && slices.ContainsFunc(c.tests(), func(test *oval.Test) bool {
		sources := c.sources(test.Object)
		return len(sources) > 1 && slices.ContainsFunc(sources, func(object *oval.Object) bool { return c.reads(object, "/lib/sysctl.d/a.conf") })
	})
	return []edit.Edit{{Sysctl: &edit.Sysctl{Key: c.field(c.Objects[tests[0].Object], "name"), Want: want, Packaged: packaged}}}
}

var argumentExample = regexp.MustCompile(`^GRUB_CMDLINE_LINUX="([\w.-]+)=` + captured + `$`)

func kernelArgument(rule Rule, c *Check) []edit.Edit {
	// SUSE has neither update-grub nor grubby.
	if !rule.is("grub2_*") || rule.Family == platform.SUSE {
		return nil
	}
	for _, test := range c.testsOf("textfilecontent54") {
		m := argumentExample.FindStringSubmatch(squeeze(example(c.field(c.Objects[test.Object], "pattern"), true)))
		if want, ok := c.want(test); ok && m != nil && plainSetting.MatchString(strings.ReplaceAll(want.Value, ",", "")) {
			return []edit.Edit{{KernelArgument: &edit.KernelArgument{Name: m[1], Want: want}}}
		}
	}
	return nil
}

var moduleExample = regexp.MustCompile(`^(?:install ([\w-]+) /bin/(?:false|true)|blacklist ([\w-]+))$`)

func kernelModule(rule Rule, c *Check) []edit.Edit {
	if !rule.is("kernel_module_*_disabled") {
		return nil
	}
	for _, test := range c.testsOf("textfilecontent54") {
		if m := moduleExample.FindStringSubmatch(squeeze(example(c.field(c.Objects[test.Object], "pattern"), false))); m != nil {
			return []edit.Edit{{Module: &edit.Module{Name: m[1] + m[2]}}}
		}
	}
	return nil
}

func mountOption(rule Rule, c *Check) []edit.Edit {
	if !rule.is("mount_option_*") {
		return nil
	}
	for _, test := range c.testsOf("partition") {
		dir, _ := entityOf(c.Objects[test.Object].Entities, "mount_point")
		options := c.expected(test, "mount_options")
		if dir.Operation == oval.Equals && path.IsAbs(dir.Value) && len(options) == 1 && options[0].Operation == oval.Equals {
			if option, known := c.text(options[0]); known {
				return []edit.Edit{{Mount: &edit.Mount{Dir: dir.Value, Option: option}}}
			}
		}
	}
	return nil
}

// unitPattern is a check's pattern for a unit, or for a service and its socket.
var unitPattern = regexp.MustCompile(`^\^([\w@-]+)\\?\.(\(service\|socket\)|service|socket)\$$`)

func unit(rule Rule, c *Check) []edit.Edit {
	switch rule.ID {
	case "disable_ctrlaltdel_reboot":
		return []edit.Edit{{Unit: &edit.Unit{Name: "ctrl-alt-del.target", State: edit.Masked}}}
	case "xwindows_runlevel_target":
		return []edit.Edit{{Unit: &edit.Unit{Name: "multi-user.target", State: edit.Default}}}
	}
	if rule.is("service_*_enabled") {
		var names []string
		for _, test := range c.testsOf("systemdunitdependency") {
			for _, dependency := range c.expected(test, "dependency") {
				if strings.HasSuffix(dependency.Value, ".service") && dependency.Operation == oval.Equals {
					names = append(names, dependency.Value)
				}
			}
		}
		if len(slices.Compact(names)) == 1 {
			return running(names[0])
		}
	}
	for _, test := range c.testsOf("systemdunitproperty") {
		m := unitPattern.FindStringSubmatch(c.field(c.Objects[test.Object], "unit"))
		masked := slices.ContainsFunc(c.expected(test, "value"), func(e oval.Entity) bool { return e.Value == "masked" })
		if m == nil || !masked || !rule.is("service_*_disabled", "socket_*_disabled") {
			continue
		}
		var edits []edit.Edit
		// The socket goes first, or it would start the service again.
		for _, kind := range []string{"socket", "service"} {
			if strings.Contains(m[2], kind) {
				edits = append(edits, edit.Edit{Unit: &edit.Unit{Name: m[1] + "." + kind, State: edit.Masked}})
			}
		}
		return edits
	}
	return nil
}

func running(unit string) []edit.Edit {
	return []edit.Edit{{Unit: &edit.Unit{Name: unit, State: edit.Running}}}
}

var packageName = regexp.MustCompile(`^\w[\w+.-]*$`)

// packages lists the names that a check wants there, or absent. It is empty for a check that wants both.
func (c *Check) packages(absent bool) (names []string) {
	for _, test := range c.testsOf("dpkginfo", "rpminfo") {
		name := c.field(c.Objects[test.Object], "name")
		if absent != (test.Existence == oval.NoneExist) || len(test.States) > 0 || !packageName.MatchString(name) {
			return nil
		}
		names = append(names, name)
	}
	return names
}

func packageRemoval(rule Rule, c *Check) []edit.Edit {
	if names := c.packages(true); len(names) > 0 && rule.editsPackages() && rule.is("package_*_removed", "xwindows_remove_packages") {
		return []edit.Edit{{Removal: &edit.Removal{Packages: names}}}
	}
	return nil
}

// packageInstall is marked as one, so that it can share a transaction with others.
func packageInstall(rule Rule) *Fix {
	if rule.Check == nil || rule.Script == "" || !rule.is("package_*_installed", "install_smartcard_packages") {
		return nil
	}
	names := rule.Check.packages(false)
	if len(names) != 1 || !rule.editsPackages() {
		return nil
	}
	fix := install(names...)
	// A package that is wanted only on a condition is one of several rivals, which would fail a shared transaction.
	if len(rule.Check.Exports) > 0 {
		fix.Install = nil
	}
	return fix
}

func install(packages ...string) *Fix {
	what := &plan.Install{Packages: packages}
	return &Fix{Edits: what.Edits(), Source: plan.FromBuiltin, Schedule: plan.Schedule{Install: what}}
}

var (
	// auditKey finds the label of a rule's events in the content's script. The check takes any, but sites search by it.
	auditKey = regexp.MustCompile(`(?m)^\s*KEY="([\w-]+)"|(?: -k |-F key=)([\w-]+)"`)
	keyless  = regexp.MustCompile(` (?:-k |-F key=)` + anything + `$`)
)

func auditRules(rule Rule, c *Check) (edits []edit.Edit) {
	if !rule.is("audit_*") {
		return nil
	}
	key := "remedy"
	if m := auditKey.FindStringSubmatch(rule.Script); m != nil {
		key = cmp.Or(m[1], m[2])
	}
	for _, test := range c.tests() {
		object := c.Objects[test.Object]
		if c.reads(object, "/etc/audit/audit.rules") || strings.HasPrefix(c.field(object, "filepath"), "/usr/lib/systemd/") || test.Kind == "uname" {
			continue
		}
		pattern := forGo(c.field(object, "pattern"))
		compares := len(test.States) > 0
		if want, ok := c.want(test); ok && strings.Count(pattern, `(\d)`) == 1 && want.Min == nil && want.Max == nil {
			pattern, compares = strings.Replace(pattern, `(\d)`, regexp.QuoteMeta(want.Value), 1), false
		}
		line, file := auditLine(squeeze(example(pattern, false)), key)
		matches, _ := regexp.MatchString(pattern, line)
		if !c.reads(object, "/etc/audit/rules.d/a.rules") || test.Existence == oval.NoneExist || compares || line == "" || !matches {
			return nil
		}
		edits = append(edits, edit.Edit{Audit: &edit.Audit{Line: line, Pattern: pattern, File: file, Once: test.Existence == oval.OnlyOneExists}})
	}
	return edits
}

// auditLine makes a rule of a pattern's example, and chooses its file. augenrules joins the files by name.
func auditLine(example, key string) (line, file string) {
	line, file = strings.ReplaceAll(keyless.ReplaceAllString(example, ""), "auid!=4294967295", "auid!=unset"), key+".rules"
	switch {
	case strings.Contains(line, anything):
		return "", ""
	case strings.HasPrefix(line, "-w "):
		return line + " -k " + key, file
	case strings.HasPrefix(line, "-a "):
		return line + " -F key=" + key, file
	case line == "-c":
		return line, "00-remedy.rules"
	case line == "-e 2", strings.HasPrefix(line, "-f "):
		return line, "immutable.rules"
	default:
		return "", ""
	}
}
