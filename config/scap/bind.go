package scap

import (
	"fmt"
	"slices"
	"strings"

	"remedy/config/scap/oval"
)

// The check systems that remedy can run.
const (
	SystemOVAL = "http://oval.mitre.org/XMLSchema/oval-definitions-5"
	SystemSCE  = "http://open-scap.org/page/SCE"
)

// checkBinder turns a rule's check elements into the one Check to run, with its values.
type checkBinder struct {
	content  *checkContent
	settings *settings
	selector string
	used     map[ValueID]string
}

func notChecked(format, subject string) Check {
	return Check{None: &NoCheck{Verdict: NotChecked, Reason: fmt.Sprintf(format, subject)}}
}

func (b *checkBinder) ruleCheck(rule *Rule) Check {
	if rule.complex != nil {
		return b.complexCheck(*rule.complex)
	}
	selector := b.selector
	if !slices.ContainsFunc(rule.checks, func(c checkSource) bool { return c.selector == selector }) {
		selector = ""
	}
	for _, system := range []string{SystemOVAL, SystemSCE} {
		for _, source := range slices.Backward(rule.checks) {
			if source.selector == selector && source.system == system {
				return b.check(source)
			}
		}
	}
	return Check{None: &NoCheck{Verdict: NotChecked, Reason: "the rule has no automated check"}}
}

func (b *checkBinder) complexCheck(source complexSource) Check {
	if source.check != nil {
		return b.check(*source.check)
	}
	complex := &ComplexCheck{Operator: source.operator}
	for _, child := range source.children {
		complex.Children = append(complex.Children, b.complexCheck(child))
	}
	return Check{Negate: source.negate, Complex: complex}
}

// check takes the first of the alternative references that the datastream holds.
func (b *checkBinder) check(source checkSource) Check {
	exports, err := b.exports(source.exports)
	if err != nil {
		return Check{None: &NoCheck{Verdict: Unknown, Reason: err.Error()}}
	}
	check := notChecked("the %s check refers to nothing", source.system)
	for _, ref := range source.refs {
		check = b.reference(source.system, ref, exports)
		if check.None == nil {
			check.Negate = source.negate
			break
		}
	}
	return check
}

func (b *checkBinder) reference(system string, ref contentRef, exports []Export) Check {
	ds, doc := b.settings.ds, b.content.documents[ref.href]
	switch {
	case system != SystemOVAL && system != SystemSCE:
		return notChecked("checks of the system %s cannot be run", system)
	case ds.remote[ref.href] != "":
		return notChecked("the check is in a remote feed, which is never fetched: %s", ds.remote[ref.href])
	case strings.Contains(string(ref.href), "://"):
		return notChecked("the check is in a remote feed, which is never fetched: %s", string(ref.href))
	case system == SystemSCE && ds.scripts[ref.href] != nil:
		root, err := parseXML(ds.scripts[ref.href].raw)
		if err != nil {
			return Check{None: &NoCheck{Verdict: Unknown, Reason: err.Error()}}
		}
		script := strings.TrimLeft(readTemplate(root).String(), " \t\n")
		return Check{Script: &ScriptCheck{Href: ref.href, Source: script, Exports: exports}}
	case system == SystemSCE || doc == nil:
		return notChecked("the datastream does not hold %s", string(ref.href))
	case ref.name != "" && doc.Definitions[oval.ID(ref.name)] == nil:
		return notChecked("the datastream does not define %s", ref.name)
	}
	return Check{OVAL: &OVALCheck{Href: ref.href, Definition: oval.ID(ref.name), Exports: exports}}
}

func (b *checkBinder) exports(sources []exportSource) ([]Export, error) {
	var exports []Export
	for _, source := range sources {
		value := b.settings.ds.values[source.valueID]
		if value == nil {
			return nil, fmt.Errorf("the content has no value %q", source.valueID)
		}
		text, err := b.settings.text(value)
		if err != nil {
			return nil, err
		}
		b.used[value.ID] = text
		exports = append(exports, Export{Name: source.name, Value: text, Type: value.Type, Operator: b.settings.operator(value)})
	}
	return exports, nil
}

// EachOVAL visits the OVAL checks among the leaves.
func (c Check) EachOVAL(visit func(*OVALCheck)) {
	if c.OVAL != nil {
		visit(c.OVAL)
	}
	if c.Complex != nil {
		for _, child := range c.Complex.Children {
			child.EachOVAL(visit)
		}
	}
}
