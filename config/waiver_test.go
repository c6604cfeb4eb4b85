package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"remedy/config"
	"remedy/config/scap"
)

func TestForEachOnWaiversAttestationsAndRules(t *testing.T) {
	cfg := loadDir(t, tree{
		"waivers.csv": "ticket,rule,host,until\r\nT1,accounts_tmout,web1,2027-06-30\r\nT2,accounts_tmout,web2,Never\r\n",
		"main.hcl": oneHost + `
host "web2" { address = "192.0.2.2" }
waiver "register" {
  for_each = { for row in csvdecode(file("waivers.csv")) : row.ticket => row }
  rule     = each.value.rule
  hosts    = [each.value.host]
  reason   = each.key
  expires  = each.value.until
}
attest "manual" {
  for_each = toset(["encrypt_partitions"])
  status   = "pass"
  evidence = "About ${each.key}."
  by       = "ISSO"
  expires  = "never"
}
rule "absent" {
  for_each = { telnet = 1000001, rsh = 1000002 }
  name     = "no_${each.key}"
  sid      = each.value
  check    = "! command -v ${each.key}"
}`,
	}.write(t), config.Options{})
	web1, web2 := cfg.Host("web1"), cfg.Host("web2")
	equal(t, "web1's waiver", *web1.Rule("accounts_tmout").Waiver, config.Waiver{Reason: "T1", Expires: "2027-06-30"})
	equal(t, "web2's waiver", *web2.Rule("accounts_tmout").Waiver, config.Waiver{Reason: "T2", Expires: config.Never})
	equal(t, "never has passed", config.Never.Passed(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)), false)
	equal(t, "evidence", web1.Rule("encrypt_partitions").Attest.Evidence, "About encrypt_partitions.")
	equal(t, "rules", ruleIDs(web1.Match("no_rsh", "no_telnet")), []scap.RuleID{"no_rsh", "no_telnet"})
	equal(t, "check", web1.Rule("no_rsh").Check.Shown(), "! command -v rsh")

	misspelt := "waiver \"w\" {\nfor_each = toset([\"acounts_tmout\"])\nreason = \"r\"\nexpires = \"never\"\n}"
	wantContains(t, refusal(t, tree{"main.hcl": oneHost + misspelt}.write(t), config.Options{}), "for_each = ", `Did you mean "accounts_tmout"?`)
}

func TestWaiversOfItemsAddUpAndLeaveTheRuleInForce(t *testing.T) {
	waiver := func(items, expires string) string {
		return fmt.Sprintf("waiver \"accounts_tmout\" {\nitems = %s\nreason = \"r\"\nexpires = %q\n}\n", items, expires)
	}
	first, second := waiver(`["postgres", "backup"]`, "never"), waiver(`["nagios"]`, "2027-06-30")
	h := load(t, oneHost+first+second).Host("web1")
	rule := h.Rule("accounts_tmout")
	equal(t, "the whole rule is waived", rule.Waiver != nil, false)
	equal(t, "in June", rule.WaivedItems(time.Date(2027, 6, 30, 23, 0, 0, 0, time.UTC)), []string{"backup", "nagios", "postgres"})
	equal(t, "in July", rule.WaivedItems(time.Date(2027, 7, 1, 0, 0, 0, 0, time.UTC)), []string{"backup", "postgres"})

	digest := func(blocks string) scap.Digest { return load(t, oneHost+blocks).Host("web1").Digest }
	equal(t, "digest in another order", digest(second+first), h.Digest)
	equal(t, "same digest with another item", digest(first+strings.Replace(second, "nagios", "root", 1)) == h.Digest, false)
	wantContains(t, refusal(t, tree{"main.hcl": oneHost + waiver("[]", "never")}.write(t), config.Options{}), "would waive nothing")
}

func TestAHostWithNoRuleIsAnError(t *testing.T) {
	none := strings.Replace(oneHost, `profile "baseline" {}`, `profile "baseline" { exclude = ["*"] }`, 1)
	wantContains(t, refusal(t, tree{"main.hcl": none}.write(t), config.Options{}), "No rule selected", `"web1"`)
	own := load(t, none+"rule \"own\" {\nsid = 1000001\ncheck = \"true\"\n}")
	equal(t, "rules", ruleIDs(own.Host("web1").Rules), []scap.RuleID{"own"})
}
