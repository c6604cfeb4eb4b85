package view

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"remedy/config/scap"
)

// waiverDays is how long a suggested waiver lasts.
const waiverDays = 90

// Waivers writes the blocks that keep the next apply from fixing again what a rollback has taken back. A rule that
// maps to no host name is waived everywhere.
func Waivers(w io.Writer, rules map[scap.RuleID][]string, now time.Time) error {
	if len(rules) == 0 {
		return nil
	}
	file := hclwrite.NewFile()
	for _, rule := range slices.Sorted(maps.Keys(rules)) {
		file.Body().AppendNewline()
		block := file.Body().AppendNewBlock("waiver", []string{string(rule)}).Body()
		var hosts []cty.Value
		for _, name := range rules[rule] {
			hosts = append(hosts, cty.StringVal(name))
		}
		if len(hosts) > 0 {
			block.SetAttributeValue("hosts", cty.ListVal(hosts))
		}
		block.SetAttributeValue("reason", cty.StringVal("Rolled back on "+now.Format(time.DateOnly)+"."))
		block.SetAttributeValue("expires", cty.StringVal(now.AddDate(0, 0, waiverDays).Format(time.DateOnly)))
	}
	const advice = "The next apply would fix this again. To keep it from that, add to the configuration, with your own reason:"
	return writeLines(w, "", advice, Lines(strings.TrimRight(string(file.Bytes()), "\n")))
}
