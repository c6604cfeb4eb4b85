package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remedy/config"
	"remedy/config/scap"
)

const sharedModule = `
variable "idle" {
  type    = number
  default = 900
  validation {
    condition     = var.idle <= 900
    error_message = "Policy allows at most 900 seconds."
  }
}
variable "owner" { type = string }
locals { message = "Property of ${var.owner}" }

datastream "b" { path = "builtin:baseline" }
profile "baseline" { values = { var_accounts_tmout = var.idle } }
output "profile" { value = profile.baseline }
output "message" { value = local.message }
`

// team loads the directory "team", which has the module "common" beside it.
func team(t *testing.T, files tree) string {
	t.Helper()
	return filepath.Join(files.write(t), "team")
}

func TestModuleHasItsOwnScope(t *testing.T) {
	cfg := loadDir(t, team(t, tree{
		"common/main.hcl": sharedModule + `
rule "motd" {
  sid   = 1000001
  check = "grep -q '${local.message}' /etc/motd"
  fix   = file("${path.module}/motd.sh")
}`,
		"common/motd.sh": "the module's script",
		"team/motd.sh":   "the team's script",
		"team/main.hcl": `
variable "owner" { default = "Web" }
locals {
  message = "the team's own"
  banner  = upper(module.common.message)
  owner   = "${var.owner} team"
}
module "common" {
  source = "../common"
  owner  = local.owner
  idle   = "300"
}
host "web1" { address = "192.0.2.1" }
healthcheck "h" { command = "${local.banner}, ${local.message}" }`,
	}), config.Options{Environ: []string{"REMEDY_VAR_idle=1"}})
	h := cfg.Host("web1")
	equal(t, "check", h.Rule("motd").Check.Shown(), "grep -q 'Property of Web team' /etc/motd")
	equal(t, "fix", h.Rule("motd").Fix.Shown(), "the module's script")
	equal(t, "healthcheck", h.Healthchecks[0].Target.Shown(), "PROPERTY OF WEB TEAM, the team's own")
	equal(t, "value", h.Profile.Value("var_accounts_tmout").Shown(), "300")
}

func TestModulesNestRepeatAndTakeReferences(t *testing.T) {
	cfg := loadDir(t, team(t, tree{
		"common/main.hcl": "variable \"content\" {}\nvariable \"idle\" {}\noutput \"profile\" { value = module.inner.profile }\n" +
			"module \"inner\" {\nsource = \"./inner\"\ncontent = var.content\nidle = var.idle\n}",
		"common/inner/main.hcl": "variable \"content\" {}\nvariable \"idle\" {}\noutput \"profile\" { value = profile.baseline }\n" +
			"profile \"baseline\" {\ndatastream = var.content\nvalues = { var_accounts_tmout = var.idle }\n}",
		"team/main.hcl": `
datastream "b" { path = "builtin:baseline" }
datastream "unused" { path = "builtin:baseline" }
module "level" {
  source   = "../common"
  for_each = { strict = 60, lax = 600 }
  content  = datastream.b
  idle     = each.value
}
host "h" {
  for_each = module.level
  address  = "192.0.2.1"
  profile  = each.value.profile
}`,
	}), config.Options{})
	equal(t, "strict", cfg.Host("strict").Profile.Value("var_accounts_tmout").Shown(), "60")
	equal(t, "lax", cfg.Host("lax").Profile.Value("var_accounts_tmout").Shown(), "600")
	equal(t, "name", cfg.Host("lax").Profile.Name, `module.level["lax"].module.inner.baseline`)
}

func TestModuleMayNameWhatTheConfigurationLacks(t *testing.T) {
	const blocks = `
waiver "accounts_tmout" {
  reason  = "Kiosks stay logged in."
  expires = "never"
  tags    = ["kiosk"]
}
waiver "only_on_another_system" {
  reason  = "r"
  expires = "never"
  hosts   = ["elsewhere"]
}
family "boot" { rules = ["grub2_audit_argument", "no_such_rule"] }
drill "d" {
  sid   = "nor_this_one"
  break = "true"
}
rollout { canary = "staging" }`
	dir := team(t, tree{"common/main.hcl": blocks, "team/main.hcl": oneHost + `module "common" { source = "../common" }`})
	cfg, diags := config.Load(t.Context(), dir, config.Options{})
	if len(diags) > 0 {
		t.Fatal(render(t, diags))
	}
	h := cfg.Host("web1")
	equal(t, "waived without the tag", h.Rule("accounts_tmout").Waiver != nil, false)
	equal(t, "family", h.Families[0].Rules, []scap.RuleID{"grub2_audit_argument"})
	equal(t, "drills", len(cfg.Drills), 0)
	equal(t, "hosts that go first", cfg.Rollout.Canary, 1)

	wantContains(t, refusal(t, tree{"main.hcl": oneHost + blocks}.write(t), config.Options{}),
		`tag "kiosk"`, `"only_on_another_system"`, `host "elsewhere"`, `"no_such_rule"`, `"nor_this_one"`, `tag "staging"`)
}

func TestModuleMistakes(t *testing.T) {
	call := func(arguments string) string {
		return "module \"m\" {\nsource = \"../common\"\n" + strings.ReplaceAll(arguments, "; ", "\n") + "\n}\n"
	}
	good := call(`owner = "o"`)
	for name, tc := range map[string]struct{ root, more, in, want string }{
		"unknown argument":    {root: call(`owner = "o"; idel = 1`), in: "main.hcl", want: `has no variable "idel". Did you mean "idle"?`},
		"missing argument":    {root: call(""), in: "main.hcl", want: `needs "owner"`},
		"wrong type":          {root: call(`owner = "o"; idle = "soon"`), in: "main.hcl", want: "a number is required"},
		"validation":          {root: call(`owner = "o"; idle = 901`), in: "main.hcl", want: "at most 900 seconds"},
		"the caller's local":  {root: good + `locals { x = 1 }`, more: `locals { y = local.x }`, in: "../common/more.hcl", want: "no local.x"},
		"the module's local":  {root: good + `locals { x = local.message }`, in: "main.hcl", want: "no local.message"},
		"no such output":      {root: good + `locals { x = module.m.mesage }`, in: "main.hcl", want: `Did you mean "message"?`},
		"syntax":              {root: good, more: "locals {", in: "../common/more.hcl", want: "no closing brace"},
		"includes itself":     {root: good, more: `module "up" { source = "../team" }`, in: "../common/more.hcl", want: "include itself"},
		"feeds itself":        {root: call("owner = local.o") + `locals { o = module.m.message }`, in: "main.hcl", want: "o → module.m → o"},
		"no directory":        {root: `module "m" { source = "./gone" }`, in: "main.hcl", want: "no such file"},
		"remote source":       {root: `module "m" { source = "git::https://192.0.2.1/m.git" }`, in: "main.hcl", want: "fetches none"},
		"computed source":     {root: `module "m" { source = local.where }`, in: "main.hcl", want: "must be written out"},
		"reserved variable":   {root: good, more: `variable "source" { default = 1 }`, in: "../common/more.hcl", want: "meaning of its own"},
		"a rollout in both":   {root: good + "rollout {}", more: "rollout {}", in: "../common/more.hcl", want: "already declared"},
		"profiles to pick of": {root: good + strings.Replace(good, `"m"`, `"n"`, 1), in: "hosts.hcl", want: "2 profiles in other modules"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := team(t, tree{
				"common/main.hcl": sharedModule, "common/more.hcl": tc.more,
				"team/main.hcl": tc.root, "team/hosts.hcl": `host "h" { address = "192.0.2.1" }`,
			})
			_, diags := config.Load(t.Context(), dir, config.Options{})
			if len(diags) != 1 || !diags.HasErrors() {
				t.Fatalf("want one error, got:\n%s", render(t, diags))
			}
			wantContains(t, diags[0].Detail, tc.want)
			equal(t, "file", diags[0].Subject.Filename, tc.in)
		})
	}
}

func TestModuleKeepsSecretsAndShowsTheRest(t *testing.T) {
	files := tree{
		"common/main.hcl": `
variable "script" {}
variable "parts" {}
variable "pin" { sensitive = true }
rule "accounts_tmout" { fix = var.script }
rule "sshd_disable_root_login" { fix = "${trimspace(var.script)}; ${var.parts.last}; echo ${var.pin}" }
output "again" { value = var.script }`,
		"team/main.hcl": oneHost + `
variable "token" { sensitive = true }
module "m" {
  source = "../common"
  script = "enrol ${var.token}"
  parts  = { last = "logout ${var.token}" }
  pin    = "pin-7731"
}
healthcheck "h" { command = module.m.again }`,
	}
	real := loadDir(t, team(t, files), config.Options{Vars: []string{"token=tok-5512"}})
	h := real.Host("web1")
	equal(t, "shown", h.Rule("accounts_tmout").Fix.Shown(), "enrol ${var.token}")
	equal(t, "through an output", h.Healthchecks[0].Target.Shown(), "enrol ${var.token}")
	mixed := h.Rule("sshd_disable_root_login").Fix
	equal(t, "run", mixed.Reveal(), "enrol tok-5512; logout tok-5512; echo pin-7731")
	wantContains(t, mixed.Shown(), "enrol ${var.token}", "logout ${var.token}", "${var.pin}")
	for _, secret := range []string{"tok-5512", "pin-7731"} {
		wantContains(t, strings.Join(real.Secrets(), " "), secret)
		equal(t, "shows "+secret, strings.Contains(mixed.Shown(), secret), false)
	}

	files[".git/HEAD"] = ""
	equal(t, "digest without the secret", loadDir(t, team(t, files), config.Options{Confined: true}).Host("web1").Digest, h.Digest)
	files["team/main.hcl"] = strings.Replace(files["team/main.hcl"], "logout", "reboot", 1)
	equal(t, "same digest with another script", loadDir(t, team(t, files), config.Options{Confined: true}).Host("web1").Digest == h.Digest, false)
}

func TestUnreviewedModuleStaysInTheRepository(t *testing.T) {
	dir := team(t, tree{
		"common/main.hcl": "", "team/.git/HEAD": "",
		"team/main.hcl": oneHost + "module \"a\" { source = \"../common\" }\nmodule \"b\" { source = \"./link\" }",
	})
	if err := os.Symlink("../common", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	loadDir(t, dir, config.Options{})
	wantContains(t, refusal(t, dir, config.Options{Confined: true}), "../common is outside the repository", "link is outside the repository")
}
