package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// blockKind is a top-level block's type.
type blockKind string

const (
	kindVariable    blockKind = "variable"
	kindLocals      blockKind = "locals"
	kindModule      blockKind = "module"
	kindOutput      blockKind = "output"
	kindDatastream  blockKind = "datastream"
	kindProfile     blockKind = "profile"
	kindHost        blockKind = "host"
	kindSnapshot    blockKind = "snapshot"
	kindHealthcheck blockKind = "healthcheck"
	kindFamily      blockKind = "family"
	kindUpdates     blockKind = "updates"
	kindWaiver      blockKind = "waiver"
	kindAttest      blockKind = "attest"
	kindRule        blockKind = "rule"
	kindDrill       blockKind = "drill"
	kindDetector    blockKind = "detector"
	kindCoverage    blockKind = "coverage"
	kindWindow      blockKind = "window"
	kindRollout     blockKind = "rollout"
)

// shape is what a kind of block may hold.
type shape struct {
	labels    string
	arguments string // a trailing ! marks one that is required
	scoped    bool   // takes tags and hosts, and so may be repeated
}

func shapes() map[blockKind]shape {
	const ruleArguments = "for_each name fix after timeout accept sid title description severity stig_id check"
	return map[blockKind]shape{
		kindVariable:   {labels: "name", arguments: "type default sensitive description"},
		kindLocals:     {},
		kindModule:     {labels: "name"},
		kindOutput:     {labels: "name", arguments: "value description sensitive"},
		kindDatastream: {labels: "name", arguments: "path url remote_path sha256 benchmark assume_platform"},
		kindProfile:    {labels: "name", arguments: "datastream id values only include exclude tailoring ignore_missing fixes_from"},
		kindHost: {labels: "name", arguments: `for_each name address local root port user identity_file known_hosts
			proxy_jump passphrase passphrase_command sudo_password sudo_password_command agent_path
			profile snapshot scanner tags vars disposable trial_boot reset`},
		kindSnapshot:    {labels: "type name"},
		kindHealthcheck: {labels: "name", arguments: "command service http tcp timeout", scoped: true},
		kindFamily:      {labels: "name", arguments: "rules packages wait verify on_still_failing on_failure accept", scoped: true},
		kindUpdates:     {labels: "name", arguments: "kind except feed", scoped: true},
		kindWaiver:      {labels: "rule", arguments: "for_each rule items reason! expires! approver", scoped: true},
		kindAttest:      {labels: "rule", arguments: "for_each rule status! evidence! by! expires!", scoped: true},
		kindRule:        {labels: "name", arguments: ruleArguments, scoped: true},
		kindDrill:       {labels: "name", arguments: "sid! break run timeout"},
		kindDetector:    {labels: "name", arguments: "command! sids! timeout"},
		kindCoverage:    {arguments: "rules!"},
		kindWindow:      {labels: "name", arguments: "cron start duration! timezone except", scoped: true},
		kindRollout:     {arguments: "canary order parallel max_failures max_reboots before after"},
	}
}

func snapshotArguments() map[SnapshotType]string {
	return map[SnapshotType]string{
		SnapshotFile:    "",
		SnapshotLibvirt: "uri domain timeout",
		SnapshotQEMU:    "socket! timeout",
		SnapshotCommand: "create! restore! delete! list timeout",
	}
}

func fileSchema() *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for kind, s := range shapes() {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: string(kind), LabelNames: strings.Fields(s.labels)})
	}
	// The order decides between equally near suggestions.
	slices.SortFunc(schema.Blocks, func(a, b hcl.BlockHeaderSchema) int { return strings.Compare(a.Type, b.Type) })
	return schema
}

func bodySchema(arguments string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for argument := range strings.FieldsSeq(arguments) {
		name, required := strings.CutSuffix(argument, "!")
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name, Required: required})
	}
	return schema
}

// block is a top-level block whose arguments are known to be allowed, and not yet evaluated.
type block struct {
	*hcl.Block
	module   *loader
	attrs    hcl.Attributes
	required map[string]bool
	nested   hcl.Blocks
}

// name is the last label.
func (b *block) name() string { return b.Labels[len(b.Labels)-1] }

func (b *block) nameRange() *hcl.Range { return &b.LabelRanges[len(b.Labels)-1] }

// fullName tells the block from those of its kind and name in other modules.
func (b *block) fullName() string { return b.module.prefix + b.name() }

// fullAddress is what a reference to the block evaluates to, such as module.common.profile.cis.
func (b *block) fullAddress() string { return b.module.prefix + b.address() }

// address is how an expression in its own module refers to the block, such as snapshot.libvirt.kvm.
func (b *block) address() string { return strings.Join(append([]string{b.Type}, b.Labels...), ".") }

// decode checks a block's arguments against the schema.
func (l *loader) decode(raw *hcl.Block, schema *hcl.BodySchema) *block {
	content, diags := raw.Body.Content(schema)
	l.add(diags)
	b := &block{Block: raw, module: l, attrs: content.Attributes, nested: content.Blocks, required: map[string]bool{}}
	for _, attr := range schema.Attributes {
		b.required[attr.Name] = attr.Required
	}
	return b
}

// declare files a block under its kind, unless it is malformed or repeats another.
func (l *loader) declare(raw *hcl.Block, s shape) {
	kind := blockKind(raw.Type)
	if kind == kindLocals {
		l.declareLocals(raw)
		return
	}
	arguments, ok := l.argumentsOf(raw, s)
	if !ok {
		return
	}
	schema := bodySchema(arguments)
	if kind == kindModule {
		schema = callSchema(raw)
	}
	if kind == kindVariable {
		schema.Blocks = []hcl.BlockHeaderSchema{{Type: "validation"}}
	}
	b := l.decode(raw, schema)
	if len(b.Labels) > 0 && !validName(b.name()) {
		l.fail(b.nameRange(), "Invalid name", "A name cannot be empty, or hold control characters.")
		return
	}
	key := b.fullAddress()
	if kind == kindRollout { // There is one for all modules.
		key = b.address()
	}
	if first, repeated := l.declared[key]; repeated && !s.scoped && kind != kindCoverage {
		l.fail(&b.DefRange, "Duplicate "+raw.Type+" block", "%s is already declared at %s.", b.address(), line(first.DefRange))
		return
	}
	l.declared[key] = b
	l.blocks[kind], l.own[kind] = append(l.blocks[kind], b), append(l.own[kind], b)
}

func (l *loader) argumentsOf(raw *hcl.Block, s shape) (string, bool) {
	switch {
	case s.scoped:
		return s.arguments + " tags hosts", true
	case blockKind(raw.Type) != kindSnapshot:
		return s.arguments, true
	}
	types, given := snapshotArguments(), SnapshotType(raw.Labels[0])
	arguments, ok := types[given]
	if !ok {
		l.fail(&raw.LabelRanges[0], "Unknown snapshot type", "There is no snapshot type %q.%s", given, DidYouMean(given, sortedKeys(types)))
	}
	return arguments, ok
}
