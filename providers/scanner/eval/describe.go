package eval

import (
	"cmp"
	"slices"
	"strings"

	"remedy/config/scap/oval"
	"remedy/providers/scanner/probe"
)

// describer writes one line. Its budget keeps a deep or wide derivation short.
type describer struct {
	*Evaluator
	budget int
	// The pattern and the component's object that were described last are not spelt out again.
	lastPattern string
	lastObject  oval.ID
}

func (e *Evaluator) describer() *describer { return &describer{Evaluator: e, budget: maxDerivation} }

func (d *describer) object(object *oval.Object) string {
	d.budget--
	if d.budget < 0 {
		return cmp.Or(meaningful(object.Comment), noun(object.Kind))
	}
	if object.Set != nil {
		return d.set(object.Set)
	}
	named := map[string]*oval.Entity{}
	var rest []string
	for i := range object.Entities {
		switch entity := &object.Entities[i]; {
		case object.Kind == oval.KindVariable && entity.Variable != "":
			return d.derivation(d.doc.Variables[entity.Variable])
		case slices.Contains([]string{"filepath", "path", "filename", "pattern"}, entity.Name):
			named[entity.Name] = entity
		case entity.Nil || entity.Name == "instance" && entity.Operation == oval.GreaterThanOrEqual && entity.Value == "1":
		case entity.Operation == oval.PatternMatch && entity.Value == ".*":
		case entity.Name == "instance" && entity.Operation == oval.Equals && entity.Value == "1":
			rest = append(rest, "(first match)")
		case i == 0:
			rest = append(rest, d.name(entity))
		default:
			rest = append(rest, "("+d.entity(entity)+")")
		}
	}
	words := []string{d.subject(object, named["pattern"])}
	switch place, single := d.place(object, named); {
	case object.Kind == "file" && single:
		words = append(words, place)
	case object.Kind == "file":
		words = []string{place}
	case single:
		words = append(words, "in", place)
	case place != "":
		words = append(words, "in a", place)
	}
	return strings.Join(append(words, rest...), " ")
}

func (d *describer) subject(object *oval.Object, pattern *oval.Entity) string {
	switch {
	case pattern == nil:
		return noun(object.Kind)
	case object.Kind == oval.KindShellCommand:
		return "output matching " + d.operand(pattern) + " from"
	}
	text := "text matching " + d.operand(pattern)
	if object.Behaviors["ignore_case"] == "true" {
		text += " (in any case)"
	}
	if text == d.lastPattern {
		return "such text"
	}
	d.lastPattern = text
	return text
}

func noun(kind oval.Kind) string {
	return cmp.Or(map[oval.Kind]string{
		"textfilecontent54": "text", "xmlfilecontent": "XML", "dpkginfo": "package", "rpminfo": "package",
		"rpmverify": "packaged file", "rpmverifyfile": "packaged file", "partition": "mount", "sysctl": "kernel setting", "password": "account",
		"shadow": "shadow entry", "systemdunitproperty": "unit", "systemdunitdependency": "unit", "symlink": "link",
		"environmentvariable58": "environment variable", "filehash58": "hash", "filehash": "hash", "process58": "process",
		"inetlisteningservers": "listening socket", "selinuxboolean": "SELinux boolean", "selinuxsecuritycontext": "SELinux label",
		"uname": "running kernel", "family": "operating system", "fileextendedattribute": "extended attribute",
		oval.KindShellCommand: "output from",
	}[kind], string(kind))
}

// place describes the files that an object's path entities select, or is "" if it has none.
// It is single if it is a path, and otherwise starts with a noun.
func (d *describer) place(object *oval.Object, named map[string]*oval.Entity) (place string, single bool) {
	filepath, path, filename := named["filepath"], named["path"], named["filename"]
	down := object.Behaviors["recurse_direction"] == "down"
	switch {
	case filepath != nil:
		if filepath.Operation == oval.Equals {
			return d.name(filepath), true
		}
		return "file " + d.name(filepath), false
	case path == nil:
		return "", false
	case (filename == nil || filename.Nil) && down:
		return "directory at or below " + d.name(path), false
	case filename == nil || filename.Nil:
		return "directory " + d.name(path), false
	}
	file := "file " + d.name(filename)
	if filename.Operation == oval.NotEqual && filename.Value == "/" || filename.Value == ".*" || filename.Value == "^.*$" {
		file = "file"
	}
	directory := d.name(path)
	if path.Operation != oval.Equals {
		directory = "a directory " + directory
	}
	if down {
		return file + " below " + directory, false
	}
	return file + " in " + directory, false
}

func (d *describer) set(set *oval.Set) string {
	var parts []string
	for _, child := range set.Sets {
		parts = append(parts, d.set(child))
	}
	for _, id := range set.Objects {
		parts = append(parts, d.filtered(d.doc.Objects[id]))
	}
	if set.Operator == oval.Union {
		parts = shortenAlike(parts)
	}
	text := strings.Join(parts, map[oval.SetOperator]string{
		oval.Union: ", or ", oval.Intersection: ", that is also ", oval.Complement: ", that is not ",
	}[set.Operator])
	for _, filter := range set.Filters {
		text += ", " + d.filter(filter)
	}
	return text
}

// shortenAlike gives only the directory of an alternative that seeks the same text in the same files as the one before.
func shortenAlike(parts []string) []string {
	short := slices.Clone(parts)
	for i := 1; i < len(parts); i++ {
		place, sameText := strings.CutPrefix(parts[i], "such text in a file ")
		if files, directory, ok := strings.Cut(place, " in "); sameText && ok && strings.Contains(parts[i-1], " in a file "+files+" in ") {
			short[i] = "in " + directory
		}
	}
	return short
}

func (d *describer) filtered(object *oval.Object) string {
	text := d.object(object)
	for _, filter := range object.Filters {
		if d.budget >= 0 {
			text += ", " + d.filter(filter)
		}
	}
	return text
}

func (d *describer) filter(filter oval.Filter) string {
	state := d.doc.States[filter.State]
	if filter.Include {
		return "counting only those with " + d.state(state)
	}
	parts, clear := d.stateParts(state)
	if len(parts) == 0 && len(clear) > 0 {
		return "counting only those with any of " + strings.Join(clear, ", ")
	}
	return "not counting those with " + joinState(state.Operator, parts, clear)
}

func (d *describer) state(state *oval.State) string {
	parts, clear := d.stateParts(state)
	return joinState(state.Operator, parts, clear)
}

func joinState(operator oval.Operator, parts, clear []string) string {
	if len(clear) > 0 {
		parts = append(parts, "no "+strings.Join(clear, ", "))
	}
	return cmp.Or(strings.Join(parts, " "+conjunction(operator)+" "), "anything")
}

// stateParts describes a state's entities, but only names the bits of a mode that must all be clear.
func (d *describer) stateParts(state *oval.State) (parts, clear []string) {
	for i := range state.Entities {
		entity := &state.Entities[i]
		if state.Operator == oval.And && probe.IsModeField(entity.Name) && entity.Operation == oval.Equals && entity.Value == "false" {
			clear = append(clear, entity.Name)
		} else {
			parts = append(parts, d.entity(entity))
		}
	}
	return parts, clear
}

func (d *describer) entity(entity *oval.Entity) string {
	quantity := map[oval.Check]string{oval.AtLeastOne: "some ", oval.NoneSatisfy: "no ", oval.OnlyOne: "exactly one "}[entity.EntityCheck]
	return quantity + entity.Name + " " + relation(entity.Operation) + " " + d.operand(entity)
}

// name describes an entity that identifies something, for which equality goes without saying.
func (d *describer) name(entity *oval.Entity) string {
	if entity.Operation == oval.Equals {
		return d.operand(entity)
	}
	return relation(entity.Operation) + " " + d.operand(entity)
}

func relation(operation oval.Operation) string {
	return cmp.Or(map[oval.Operation]string{
		oval.Equals: "=", oval.NotEqual: "!=", oval.GreaterThan: ">", oval.GreaterThanOrEqual: ">=", oval.LessThan: "<",
		oval.LessThanOrEqual: "<=", oval.PatternMatch: "matching", oval.EqualsFold: "= (in any case)",
		oval.NotEqualFold: "!= (in any case)", oval.BitwiseAnd: "having all bits of", oval.BitwiseOr: "having no bits beyond",
	}[operation], string(operation))
}
