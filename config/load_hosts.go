package config

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// hostEntry is a Host while it is being resolved.
type hostEntry struct {
	*Host
	block    *block
	key      string // under for_each
	self     cty.Value
	profile  *block
	snapshot *block
}

func (l *loader) expandHosts() {
	byName := map[string]*hostEntry{}
	for _, b := range l.blocks[kindHost] {
		for _, in := range b.module.instances(b) {
			entry := b.evaluateIn(in.ctx, "for_each", "reset").host(in.key)
			if first := byName[entry.Name]; first != nil {
				l.fail(&b.DefRange, "Duplicate host", "There is already a host named %q, from %s.", entry.Name, line(first.block.DefRange))
				continue
			}
			byName[entry.Name] = entry
		}
	}
	for _, name := range sortedKeys(byName) {
		l.hosts = append(l.hosts, byName[name])
	}
	if len(l.hosts) == 0 && !l.partial {
		l.warn(nil, "No hosts", "The configuration declares no host, so there is nothing to scan or fix.")
	}
}

func (a args) host(key string) *hostEntry {
	h := &Host{
		Name:        key,
		Scanner:     choice(a, "scanner", ScannerNative, ScannerOscap),
		Disposable:  a.bool("disposable"),
		NoTrialBoot: a.has("trial_boot") && !a.bool("trial_boot"),
	}
	if name := a.string("name"); name != "" {
		h.Name = name
	}
	// The name goes into file names and commands' arguments.
	if !validName(h.Name) || strings.ContainsAny(h.Name, `/\`) || strings.IndexAny(h.Name, ".-") == 0 {
		a.fail(a.at("name"), "Invalid host name", "%q cannot name a host: it is empty, starts with a dot or a dash, or holds a slash or a control character.", h.Name)
	}
	h.Connection = a.connection(h.Name)
	for _, tag := range a.list("tags") {
		h.Tags = append(h.Tags, Tag(tag.text))
	}
	h.Tags = sortedSet(h.Tags)
	a.partial = a.partial || !a.known("tags") || !a.known("name")
	vars := a.hostVars(h)
	self := selfValue(h, vars, a.known("address"))
	if attr := a.attrs["reset"]; attr != nil {
		// It may use the host's own self, as well as each.
		a.ctx = a.ctx.NewChild()
		a.ctx.Variables = map[string]cty.Value{"self": self}
		if reset := a.eval(attr.Expr, a.ctx); !reset.IsNull() {
			a.values["reset"] = reset
		}
		h.Reset = a.text("reset")
	}
	return &hostEntry{
		Host: h, block: a.block, key: key, self: self,
		profile: a.hostProfile(), snapshot: a.reference("snapshot", kindSnapshot),
	}
}

func (a args) connection(host string) Connection {
	c := Connection{
		Address: a.word("address"), Local: a.bool("local"), Root: a.path("root"),
		Port: a.int("port", 1, 65535, 0), User: a.word("user"), ProxyJump: a.word("proxy_jump"),
		IdentityFile: a.path("identity_file"), KnownHosts: a.path("known_hosts"), AgentPath: a.string("agent_path"),
		Passphrase: a.credential("passphrase", host), SudoPassword: a.credential("sudo_password", host),
	}
	if !c.Local && a.known("local") {
		delete(a.values, "local")
	}
	switch way := a.oneOf("address", "local", "root"); {
	case way == "local" || way == "root":
		a.forbid("is for a host with an address", "port", "identity_file", "known_hosts", "proxy_jump", "passphrase", "passphrase_command")
	case strings.ContainsAny(c.Address, "@/") || strings.Count(c.Address, ":") == 1:
		a.invalid("address", `%q is more than a host name or an IP address. Give the user and the port as "user" and "port".`, c.Address)
	}
	if a.has("root") && a.known("root") && c.Root == "" {
		a.invalid("root", `"root" cannot be empty.`)
	}
	if c.AgentPath != "" && !strings.HasPrefix(c.AgentPath, "/") {
		a.invalid("agent_path", `"agent_path" is a path on the host, and must be absolute.`)
	}
	return c
}

// word is a string that is safe as an argument of ssh.
func (a args) word(name string) string {
	s := a.string(name)
	if a.has(name) && a.known(name) && (!validName(s) || s[0] == '-' || strings.ContainsFunc(s, unicode.IsSpace)) {
		a.invalid(name, "%q cannot be %q: it is empty, starts with a dash, or holds a space.", name, s)
	}
	return s
}

func (a args) credential(name, host string) Credential {
	if a.has(name) && a.has(name+"_command") {
		a.oneOf(name, name+"_command")
	}
	value := a.text(name).Reveal()
	c := Credential{command: a.text(name + "_command"), dir: a.files.dir, host: host}
	if value != "" {
		a.keepSecret(value)
		c.value = Text{shown: hidden, real: &value}
	}
	return c
}

// hostVars returns the vars as they are, for self, and gives the host those that are plain values.
func (a args) hostVars(h *Host) cty.Value {
	if !a.has("vars") {
		return cty.EmptyObjectVal
	}
	vars, marks := a.values["vars"].Unmark()
	if !vars.IsKnown() {
		return vars
	}
	if !vars.Type().IsObjectType() && !vars.Type().IsMapType() {
		a.invalid("vars", `"vars" must be a map, such as { domain = "web1" }.`)
		return cty.DynamicVal
	}
	h.Vars = map[string]Text{}
	for key, v := range vars.AsValueMap() {
		s, err := convert.Convert(v.WithMarks(marks), cty.String)
		if err != nil || !s.IsKnown() || s.IsNull() {
			continue
		}
		var expr hcl.Expression
		if s.IsMarked() {
			expr = a.entry("vars", key).Value
		}
		h.Vars[key] = a.textOf(s, expr, a.ctx)
	}
	return a.values["vars"]
}

func selfValue(h *Host, vars cty.Value, addressKnown bool) cty.Value {
	const sshPort = 22
	port, address := h.Port, cty.StringVal(h.Address)
	if port == 0 {
		port = sshPort
	}
	if !addressKnown {
		address = cty.DynamicVal
	} else if h.Local {
		address = cty.StringVal("localhost")
	}
	return cty.ObjectVal(map[string]cty.Value{
		"name": cty.StringVal(h.Name), "address": address, "port": cty.NumberIntVal(int64(port)),
		"user": cty.StringVal(h.User), "tags": stringList(h.Tags), "vars": vars,
	})
}

func stringList[S ~string](list []S) cty.Value {
	if len(list) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	values := make([]cty.Value, len(list))
	for i, s := range list {
		values[i] = cty.StringVal(string(s))
	}
	return cty.ListVal(values)
}

// defineHosts makes host.x the host's self or, under for_each, a map of them.
func (l *loader) defineHosts() {
	values, groups := map[string]cty.Value{}, map[*block]map[string]cty.Value{}
	if len(l.own[kindHost]) == 0 {
		l.scope.Variables[string(kindHost)] = cty.EmptyObjectVal
		return
	}
	for _, entry := range l.hosts {
		if groups[entry.block] == nil {
			groups[entry.block] = map[string]cty.Value{}
		}
		groups[entry.block][entry.key] = entry.self
	}
	for _, b := range l.own[kindHost] {
		self, single := groups[b][b.name()]
		switch {
		case single && b.attrs["for_each"] == nil:
			values[b.name()] = self
		case len(groups[b]) == 0 && l.partial:
			values[b.name()] = cty.DynamicVal
		default:
			values[b.name()] = cty.ObjectVal(groups[b])
		}
	}
	l.scope.Variables[string(kindHost)] = cty.ObjectVal(values)
}

// hostsUsing lists the hosts whose profile is one of these.
func (l *loader) hostsUsing(profiles []*block) []*Host {
	var hosts []*Host
	for _, entry := range l.hosts {
		if slices.Contains(profiles, entry.profile) {
			hosts = append(hosts, entry.Host)
		}
	}
	return hosts
}

// checkHasRules refuses a host that would be reported as compliant with nothing checked.
func (entry *hostEntry) checkHasRules() {
	l, at := entry.block.module, cmp.Or(entry.profile, entry.block)
	if len(entry.Rules)+len(l.blocks[kindDetector]) == 0 && !l.partial {
		l.fail(&at.DefRange, "No rule selected", "Nothing would be checked on the host %q: its profile selects no rule, "+
			"and none of the site's own applies to it.", entry.Name)
	}
}
