package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remedy/config/base/redact"
	"remedy/config/scap/oval"
	"remedy/providers/scanner/compare"
	"remedy/providers/scanner/probe"
)

const (
	maxFound = 300
	hidden   = "(withheld)"
)

// found describes the items of a test, starting with those that count against it.
func (e *Evaluator) found(test *oval.Test) []string {
	collected := e.collect(e.tested(test))
	switch {
	case collected.flag == notApplicable:
		return []string{"nothing that applies to this host"}
	case collected.flag == failed || collected.flag == notCollected:
		if collected.secret {
			return []string{"an error " + hidden}
		}
		return []string{clip("an error: "+oneLine(redact.From(e.ctx).Output(collected.cause.Error())), maxFound)}
	case len(collected.items) == 0:
		return []string{"nothing"}
	case collected.secret:
		return []string{fmt.Sprintf("%d, from a file that only root may read %s", len(collected.items)+collected.unsampled, hidden)}
	}
	object := e.doc.Objects[test.Object]
	fields := e.fieldsOfInterest(test)
	var lines []string
	for _, item := range e.telling(test, collected.items) {
		lines = append(lines, clip(e.describeItem(object.Kind, item, fields), maxFound))
	}
	if more := len(collected.items) + collected.unsampled - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// telling picks the items to show.
func (e *Evaluator) telling(test *oval.Test, items []probe.Item) []*probe.Item {
	matchers, good := e.matchers(test), compare.True
	if test.Check == oval.NoneSatisfy {
		good = compare.False
	}
	var against, others []*probe.Item
	for i := 0; i < len(items) && len(against) < maxListed; i++ {
		if len(matchers) == 0 || matchAll(matchers, test.StateOperator, &items[i]).Result != good {
			against = append(against, &items[i])
		} else if len(others) < maxListed {
			others = append(others, &items[i])
		}
	}
	shown := slices.Concat(against, others)
	return shown[:min(len(shown), maxListed)]
}

// interest says which fields a test looks at, and which of them the content asks to mask.
type interest struct{ names, masked []string }

func (e *Evaluator) fieldsOfInterest(test *oval.Test) (fields interest) {
	object := e.doc.Objects[test.Object]
	states := slices.Clone(test.States)
	for _, filter := range object.Filters {
		states = append(states, filter.State)
	}
	for _, id := range states {
		for _, entity := range e.doc.States[id].Entities {
			if !slices.Contains(fields.names, entity.Name) {
				fields.names = append(fields.names, entity.Name)
			}
			if entity.Mask {
				fields.masked = append(fields.masked, entity.Name)
			}
		}
	}
	for _, entity := range object.Entities {
		if entity.Mask {
			fields.masked = append(fields.masked, entity.Name)
		}
	}
	return fields
}

// outline gives the field that says which item of a kind this is, and those worth showing in any case.
func outline(kind oval.Kind) (label string, always []string) {
	switch kind {
	case "textfilecontent54":
		return "filepath", []string{"text"}
	case "xmlfilecontent":
		return "filepath", []string{"value_of"}
	case "symlink":
		return "filepath", []string{"canonical_path"}
	case "dpkginfo", "rpminfo":
		return "name", []string{"evr"}
	case "sysctl", "environmentvariable58", "selinuxboolean", "interface":
		return "name", nil
	case "systemdunitproperty", "systemdunitdependency":
		return "unit", nil
	case "partition":
		return "mount_point", nil
	case "password", "shadow":
		return "username", nil
	case oval.KindShellCommand:
		return "", []string{"exit_status"}
	case "process58":
		return "", []string{"pid"}
	case "inetlisteningservers":
		return "local_full_address", []string{"protocol"}
	case oval.KindVariable:
		return "", []string{"value"}
	default:
		return "filepath", nil
	}
}

func (e *Evaluator) describeItem(kind oval.Kind, item *probe.Item, fields interest) string {
	labelField, always := outline(kind)
	label := cmp.Or(item.Value(labelField), item.Value("path"))
	if slices.ContainsFunc(fields.masked, func(name string) bool { return name == labelField || name == "path" || name == "filename" }) {
		label = hidden
	}
	names := slices.Concat(always, slices.DeleteFunc(slices.Clone(fields.names), func(name string) bool {
		return name == labelField || slices.Contains(always, name)
	}))
	var parts []string
	if stat, isFile := item.Stat(); isFile {
		parts = append(parts, fmt.Sprintf("%s, mode %04o, owner %d:%d", item.Value("type"), stat.Mode&0o7777, stat.UID, stat.GID))
		names = slices.DeleteFunc(names, func(name string) bool {
			return probe.IsAccessField(name) || name == "path" || name == "filename"
		})
	}
	if kind == "textfilecontent54" {
		names = always // The other fields are parts of the text, or say where it is.
	}
	for _, name := range names {
		masked := slices.Contains(fields.masked, name) || name == "text" && slices.Contains(fields.masked, "subexpression")
		value := e.describeField(kind, item, name, masked)
		if name != "text" && name != "value" {
			value = name + " " + value
		}
		parts = append(parts, value)
	}
	details := strings.Join(parts, "; ")
	if label == "" || details == "" {
		return cmp.Or(label+details, "one")
	}
	return literal(label) + ": " + details
}

func (e *Evaluator) describeField(kind oval.Kind, item *probe.Item, name string, masked bool) string {
	var texts []string
	for _, field := range item.AppendNamed(nil, name) {
		if masked || e.withheld(kind, item, field) {
			return hidden
		}
		if field.Status == probe.Exists && isFreeText(kind, field) {
			texts = append(texts, redact.From(e.ctx).Setting(field.Value))
		} else if field.Status == probe.Exists {
			texts = append(texts, field.Value)
		}
	}
	if len(texts) == 0 {
		return "(none)"
	}
	return list(texts, func(text string) string { return literal(strings.Trim(text, "\n")) })
}

// isFreeText reports whether a field may hold anything that someone wrote. Those that cannot are listed, so that the
// fields of a new probe are elided.
func isFreeText(kind oval.Kind, field probe.Field) bool {
	switch field.Name {
	case "filepath", "path", "filename", "canonical_path", "mount_point", "fs_type", "type", "name", "unit", "username", "property",
		"dependency", "arch", "epoch", "version", "release", "evr", "extended_name", "signature_keyid", "family", "protocol", "program_name",
		"local_address", "local_full_address", "machine_class", "os_name", "os_release", "processor_type", "var_ref":
		return false
	case "value":
		return kind != "sysctl" || strings.Trim(field.Value, "-0123456789 \t") != ""
	}
	return field.Datatype != oval.Int && field.Datatype != oval.Boolean
}

// withheld reports whether a field's value must stay on the host.
func (e *Evaluator) withheld(kind oval.Kind, item *probe.Item, field probe.Field) bool {
	switch field.Name {
	case "stdout_line", "stderr_line":
		return field.Status == probe.Exists
	case "text", "subexpression", "value_of":
		return kind == oval.KindShellCommand || e.host.Withheld(item.Value("filepath"))
	case "password":
		return strings.Trim(field.Value, "!*x") != ""
	case "command_line":
		return true
	case "value":
		name := item.Value("name")
		return strings.HasPrefix(string(kind), "environmentvariable") && name != "PATH" || kind == "fileextendedattribute" ||
			kind == "sysctl" && (strings.HasSuffix(name, "secret") || strings.HasSuffix(name, "_key"))
	default:
		return false
	}
}
