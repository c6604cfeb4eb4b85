package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remedy/config"
)

const tokenVariable = "variable \"token\" { sensitive = true }\n"

func TestSensitiveText(t *testing.T) {
	for name, tc := range map[string]struct{ expr, shown, real string }{
		"whole":           {`var.token`, `${var.token}`, "hunter2"},
		"template":        {`"login ${var.token} ${1 + 1}"`, `login ${var.token} 2`, "login hunter2 2"},
		"transformed":     {`"login ${base64encode(var.token)}"`, `login ${base64encode(var.token)}`, "login aHVudGVyMg=="},
		"function":        {`format("login %s", upper(var.token))`, `${format("login %s", upper(var.token))}`, "login HUNTER2"},
		"file in a call":  {`replace(file("t.sh"), "login", var.token)`, `${replace("login $${t} $${n}", "login", var.token)}`, "hunter2 ${t} ${n}"},
		"local in a call": {`upper(local.script)`, `${upper("login ${var.token}")}`, "LOGIN HUNTER2"},
		"local":           {`local.script`, `login ${var.token}`, "login hunter2"},
		"file":            {`templatefile("t.sh", { t = var.token, n = 1 })`, `login ${t} 1`, "login hunter2 1"},
		"condition":       {`var.token == "hunter2" ? "a" : "b"`, `${var.token == "hunter2" ? "a" : "b"}`, "a"},
		"loop":            {`"%{for t in [var.token]}<${t}>%{endfor}"`, `${%{for t in [var.token]}<${t}>%{endfor}}`, "<hunter2>"},
		"literal":         {`"login ${sensitive("hunter2")}"`, `login ${(sensitive)}`, "login hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := tree{
				"main.hcl": oneHost + tokenVariable + "locals { script = \"login ${var.token}\" }\nrule \"accounts_tmout\" { fix = " + tc.expr + " }",
				"t.sh":     "login ${t} ${n}",
			}.write(t)
			cfg := loadDir(t, dir, config.Options{Vars: []string{"token=hunter2"}})
			fix := cfg.Hosts[0].Rule("accounts_tmout").Fix
			equal(t, "shown, real", []string{fix.Shown(), fix.Reveal()}, []string{tc.shown, tc.real})
			if !slices.Contains(cfg.Secrets(), "hunter2") {
				t.Errorf("secrets: %q", cfg.Secrets())
			}
			// A pull request has no secrets, and must plan the same.
			for _, opts := range []config.Options{{Vars: []string{"token=other"}}, {Confined: true}} {
				equal(t, "digest", loadDir(t, dir, opts).Hosts[0].Digest, cfg.Hosts[0].Digest)
			}
		})
	}
}

func TestPrintingAHostLeaksNothing(t *testing.T) {
	host := load(t, content+tokenVariable+`
host "h" {
  address       = "a"
  sudo_password = "literal-hunter2"
  passphrase    = var.token
  vars          = { t = var.token }
}
healthcheck "c" { command = "login ${self.vars.t}" }
`, "token=hunter2").Hosts[0]
	encoded, err := json.Marshal([]any{host.Connection, host.Vars, host.Healthchecks})
	if got := fmt.Sprintf("%v %+v %#v %s", host, host, host, encoded); err != nil || strings.Contains(got, "hunter2") {
		t.Errorf("%v: %s", err, got)
	}
	equal(t, "healthcheck", host.Healthchecks[0].Target.Reveal(), "login hunter2")
}

func TestDiagnosticsLeakNothing(t *testing.T) {
	for name, tc := range map[string]struct{ hcl, vars string }{
		"public argument":  {hcl: `host "h" { address = var.token }`},
		"function's error": {hcl: `locals { a = file(upper(var.token)) }`},
		"conversion":       {hcl: `locals { a = tonumber(strrev(var.token)) }`},
		"in a template":    {hcl: `locals { a = templatefile("t.sh", { t = var.token }) }`},
		"as a key":         {hcl: `locals { a = { for k in [var.token, var.token] : k => 1 } }`},
		"for_each":         {hcl: "host \"h\" {\nfor_each = toset([var.token])\nlocal = true\n}"},
		"default":          {hcl: "variable \"n\" {\nsensitive = true\ndefault = \"hunter2-default\" + 1\n}"},
		"password":         {hcl: "host \"h\" {\nlocal = true\nsudo_pasword = \"hunter2-literal\"\n}"},
		"variable file":    {vars: "token = \"hunter2-file\n"},
		"unquoted":         {vars: "token = hunter2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := tree{"main.hcl": oneHost + tokenVariable + tc.hcl, "site.vars": tc.vars, "t.sh": "${file(upper(t))}"}.write(t)
			got := refusal(t, dir, config.Options{Environ: []string{"REMEDY_VAR_token=hunter2"}, VarFiles: []string{filepath.Join(dir, "site.vars")}})
			if lower := strings.ToLower(got); strings.Contains(lower, "hunter2") || strings.Contains(lower, "2retnuh") {
				t.Error(got)
			}
		})
	}
}

func TestBootPasswordIsAlwaysSensitive(t *testing.T) {
	site := func(hash string) string {
		return tree{"main.hcl": tokenVariable + strings.Replace(oneHost, "{}", `{ values = { remedy_boot_user = "ops", remedy_boot_password_hash = `+hash+` } }`, 1)}.write(t)
	}
	const hash = "grub.pbkdf2.sha512.10000.AB.CD"
	opts := config.Options{Vars: []string{"token=unused"}}
	cfg := loadDir(t, site(`"`+hash+`"`), opts)
	profile := cfg.Hosts[0].Rules[0].Profile
	got := profile.Value(config.BootPasswordHash)
	equal(t, "values", []string{got.Shown(), got.Reveal(), profile.Value(config.BootUser).Shown(), profile.Value("var_accounts_tmout").Shown()},
		[]string{"${remedy_boot_password_hash}", hash, "ops", "600"})
	equal(t, "secrets", cfg.Secrets(), []string{hash, "unused"})
	equal(t, "digest with no value", loadDir(t, site("var.token"), config.Options{Confined: true}).Hosts[0].Digest, cfg.Hosts[0].Digest)
	if message := refusal(t, site(`"hunter2"`), opts); strings.Contains(message, "hunter2") || !strings.Contains(message, "grub-mkpasswd-pbkdf2") {
		t.Error(message)
	}
}

func TestCredentialCommand(t *testing.T) {
	resolve := func(command string) (string, error) {
		main := fmt.Sprintf("%shost \"h1\" {\naddress = \"a\"\nsudo_password_command = %q\n}", content, command)
		dir := tree{"main.hcl": main, "h1.txt": "pass word \r\nnotes\n"}.write(t)
		return loadDir(t, dir, config.Options{}).Hosts[0].SudoPassword.Resolve(t.Context())
	}
	if got, err := resolve(`cat "$REMEDY_HOST.txt"`); got != "pass word " || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := resolve("echo vault is sealed >&2; exit 3")
	wantContains(t, fmt.Sprint(err), "exit status 3: vault is sealed")
	_, err = resolve("true")
	wantContains(t, fmt.Sprint(err), "printed nothing")
}

func TestConfinedReadsOnlyTheRepository(t *testing.T) {
	for expr, allowed := range map[string]bool{
		`file("../fixes/a.sh")`:               true,
		`fileexists("missing")`:               true,
		`file("../../outside.csv")`:           false,
		`file("link")`:                        false,
		`file("../.git/config")`:              false,
		`fileexists("../../outside.csv")`:     false,
		`filesha256("link")`:                  false,
		`fileset("../..", "*")`:               false,
		`inventory("../../outside.csv")`:      false,
		`templatefile("../fixes/b.tmpl", {})`: false,
	} {
		t.Run(expr, func(t *testing.T) {
			top := tree{
				"outside.csv": "name\nx\n", "repo/.git/config": "token", "repo/fixes/a.sh": "true", "repo/fixes/b.tmpl": `${file("link")}`,
				"repo/site/main.hcl": oneHost + "locals { a = " + expr + " }",
			}.write(t)
			dir := filepath.Join(top, "repo/site")
			if err := os.Symlink(filepath.Join(top, "outside.csv"), filepath.Join(dir, "link")); err != nil {
				t.Fatal(err)
			}
			loadDir(t, dir, config.Options{Confined: allowed})
			if !allowed {
				wantContains(t, refusal(t, dir, config.Options{Confined: true}), "outside the repository")
			}
		})
	}
}
