package config_test

import (
	"strings"
	"testing"

	"remedy/config"
)

// Each mistake gives exactly one error. In the HCL, "; " stands for a new line and «» mark what is underlined.
func TestDiagnostics(t *testing.T) {
	const (
		site   = `rule "mine" {; sid = 1000001; check = "true"; }; `
		waiver = ` {; reason = "r"; expires = "2030-01-01"; }`
	)
	for name, tc := range map[string]struct{ hcl, want string }{
		"block type":          {`«helthcheck» "x" {}`, `Did you mean "healthcheck"?`},
		"heredoc":             {`rule "accounts_tmout" {; fix = <«<»EOF ; true; EOF; }`, "not even a space"},
		"argument":            {`host "h" {; local = true; «usr» = "x"; }`, `Did you mean "user"?`},
		"profile id":          {`profile «"basline"» {}; host "h" {; local = true; profile = profile.basline; }`, `Did you mean "baseline"?`},
		"value id":            {`profile "p" {; id = "baseline"; values = { «var_acounts_tmout» = 1 }; }`, `Did you mean "var_accounts_tmout"?`},
		"value type":          {`profile "p" {; id = "baseline"; values = { var_accounts_tmout = «"soon"» }; }`, "number"},
		"excluded rule":       {`profile "p" {; id = "baseline"; exclude = ["accounts_tmout", «"acounts_tmout"»]; }`, `Did you mean "accounts_tmout"?`},
		"waived rule":         {`waiver «"sshd_disable_rot_login"»` + waiver, `Did you mean "sshd_disable_root_login"?`},
		"day first":           {`waiver "accounts_tmout" {; reason = "r"; expires = «"01/02/2027"»; }`, "year, month and day"},
		"unquoted date":       {`waiver "accounts_tmout" {; reason = "r"; expires = «2027-12-31»; }`, "in quotes"},
		"no such day":         {`waiver "accounts_tmout" {; reason = "r"; expires = «"2027-02-30"»; }`, "not a date"},
		"empty reason":        {`waiver "accounts_tmout" {; reason = «""»; expires = "2030-01-01"; }`, "cannot be empty"},
		"tag":                 {`healthcheck "h" {; command = "true"; tags = [«"wbe"»]; }`, `Did you mean "web"?`},
		"host name":           {`healthcheck "h" {; command = "true"; hosts = [«"web2"»]; }`, `Did you mean "web1"?`},
		"reference":           {`host "h" {; local = true; profile = «profile.basline»; }`, `Did you mean "baseline"?`},
		"self out of place":   {`rule "accounts_tmout" { fix = «self.name» }`, "only in snapshot and healthcheck"},
		"missing host var":    {`healthcheck "h" { command = «self.vars.url» }`, `self.vars.url for "web1"`},
		"two ways in":         {`host "h" {; address = "a"; local = «true»; }`, "only one of"},
		"no way in":           {`«host "h"» { local = false }`, `"address", "local", "root"`},
		"option as address":   {`host "h" { address = «"-oProxyCommand=x"» }`, "starts with a dash"},
		"port in address":     {`host "h" { address = «"a:22"» }`, `"port"`},
		"port range":          {`host "h" {; address = "a"; port = «70000»; }`, "from 1 to 65535"},
		"path as name":        {`«host "../h"» { local = true }`, "cannot name a host"},
		"list in for_each":    {`host "h" {; for_each = «["a"]»; local = true; }`, "toset()"},
		"same name twice":     {`«host "h"» {; for_each = toset(["web1"]); local = true; }`, "already a host"},
		"two rollouts":        {`rollout {}; «rollout» {}`, "already declared at a.hcl"},
		"snapshot type":       {`snapshot «"libvrit"» "x" {}`, `Did you mean "libvirt"?`},
		"unused snapshot":     {`snapshot "qemu" "x" {; socket = "s"; timeout = «5»; }`, "with a unit"},
		"healthcheck URL":     {`healthcheck "h" { http = «"localhost/health"» }`, "not an HTTP address"},
		"healthcheck port":    {`healthcheck "h" { tcp = «"db"» }`, "a host and a port"},
		"healthcheck twice":   {`healthcheck "h" { command = "a" }; «healthcheck "h"» { command = "b" }`, `on the host "web1"`},
		"rule twice":          {`rule "accounts_tmout" {}; «rule "ACCOUNTS_TMOUT"» {}`, `on the host "web1"`},
		"ambiguous rule":      {`rule «"sshd_*"» { fix = "true" }`, "names 5 rules"},
		"two families":        {`family "a" { rules = ["sshd_set_max_*"] }; family "b" { rules = [«"sshd_*"»] }`, `already in the family "a"`},
		"reaction":            {`family "a" {; rules = []; on_failure = «"keep"»; }`, `"rollback", "stop"`},
		"unregistered accept": {`rule "accounts_tmout" { accept = «[199999]» }`, "no SID 199999"},
		"low site SID":        {`rule "mine" {; sid = «5»; check = "true"; }`, "at least 1000000"},
		"SID twice":           {site + `rule "other" {; sid = «1000001»; check = "true"; }`, `"mine" already has`},
		"no check":            {`«rule "mine"» { sid = 1000001 }`, `needs a "check"`},
		"shadowed rule":       {`rule «"accounts_tmout"» {; sid = 1000001; check = "true"; }`, "another name"},
		"cycle in after":      {`rule "accounts_tmout" { after = «["encrypt_partitions"]» }; rule "encrypt_partitions" { after = ["accounts_tmout"] }`, "accounts_tmout → encrypt_partitions → accounts_tmout"},
		"after a family":      {`rule "accounts_tmout" { after = «["grub2_*"]» }; family "f" { rules = ["grub2_*"] }`, "is fixed later"},
		"cycle in locals":     {`locals {; «a» = local.b; b = local.a; }`, "a → b → a"},
		"drill of nothing":    {`drill "d" {; sid = «1000009»; break = "true"; }`, "No rule or detector"},
		"run on a rule":       {site + `drill "d" {; sid = 1000001; «run» = "true"; }`, `use "break"`},
		"cron":                {`window "w" {; cron = «"0 25 * * *"»; duration = "1h"; }`, "not a schedule"},
		"never":               {`window "w" {; cron = «"0 2 30 2 *"»; duration = "1h"; }`, "never comes"},
		"zone":                {`window "w" {; cron = "0 2 * * *"; duration = "1h"; timezone = «"New York"»; }`, "IANA"},
		"backward freeze":     {`window "w" {; cron = "0 2 * * *"; duration = "1h"; except = [«"2027-02-02..2027-02-01"»]; }`, "ends before"},
		"reboot limit's tag":  {`rollout { max_reboots = { «db» = 1 } }`, `No host has the tag "db"`},
		"validation":          {`variable "n" {; default = 1; validation {; condition = «var.n > 1»; error_message = "Too few."; }; }`, "Too few."},
		"missing content":     {`datastream "x" { path = «"nowhere.xml"» }`, "no such file"},
		"url without a pin":   {`«datastream "x"» { url = "https://example.com/ds.xml" }`, `needs "sha256"`},
		"wrong pin":           {`datastream "x" {; path = "builtin:baseline"; sha256 = «"` + strings.Repeat("0", 64) + `"»; }`, "SHA-256 sum is"},
	} {
		t.Run(name, func(t *testing.T) {
			marked := strings.ReplaceAll(tc.hcl, "; ", "\n")
			base := strings.NewReplacer("{}", "{ datastream = datastream.b }", "tags", "profile = profile.baseline\ntags").Replace(oneHost)
			source := base + strings.NewReplacer("«", "", "»", "").Replace(marked)
			_, diags := config.Load(t.Context(), tree{"a.hcl": source}.write(t), config.Options{})
			if len(diags) != 1 || !diags.HasErrors() {
				t.Fatalf("want one error, got:\n%s", render(t, diags))
			}
			wantContains(t, diags[0].Detail, tc.want)
			at := diags[0].Subject
			equal(t, "underlined", source[len(base):at.Start.Byte]+"«"+source[at.Start.Byte:at.End.Byte]+"»"+source[at.End.Byte:], marked)
		})
	}
}

func TestMistakeUnderForEachIsNotRepeatedForEveryHost(t *testing.T) {
	dir := tree{"a.hcl": content + "host \"h\" {\nfor_each = toset([for i in range(50) : \"h${i}\"])\naddress = \"-${each.key}\"\n}"}.write(t)
	equal(t, "errors", strings.Count(refusal(t, dir, config.Options{}), "Error:"), 3)
}

func TestRefusesWhatIsTooDeepOrNotText(t *testing.T) {
	for name, tc := range map[string]struct{ hcl, want string }{
		"nesting":   {"locals { a = " + strings.Repeat("(", 50_000) + " }", "200 levels"},
		"operators": {"locals { a = " + strings.Repeat("!", 50_000) + "true }", "2000 operators"},
		"size":      {strings.Repeat("#\n", 9<<20), "16 MiB"},
		"Latin-1":   {"# caf\xe9\n", "not UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			got := refusal(t, tree{"a.hcl": tc.hcl}.write(t), config.Options{})
			wantContains(t, got, tc.want)
			if len(got) > 500 {
				t.Errorf("the message is %d bytes long", len(got))
			}
		})
	}
}

func TestDiagnosticsCannotDriveATerminal(t *testing.T) {
	got := refusal(t, tree{"a.hcl": content + "host \"h\x1b[2J\" { unknown = 1 } # \x1b[2J\u009b\n"}.write(t), config.Options{})
	if strings.ContainsAny(got, "\x1b\u009b") {
		t.Errorf("control character in %q", got)
	}
}
