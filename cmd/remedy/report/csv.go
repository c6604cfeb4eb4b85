package report

import (
	"encoding/csv"
	"io"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"remedy/cmd/remedy/view"
	"remedy/config"
	"remedy/config/scap"
)

// CSV writes a row for each host and rule, by CIS number and then in the benchmark's order, and then for each advisory.
func (r *Report) CSV(w io.Writer) error {
	// Without a byte order mark, Excel reads the file in the system's legacy encoding.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	write := func(cells ...string) {
		for i := range cells {
			cells[i] = asText(cells[i])
		}
		_ = out.Write(cells) // Error reports it below.
	}
	header := strings.Fields("host cis stig nist cci rule title severity status result in_effect evidence remarks benchmark profile scanned_at")
	write(header...)
	order, sorted := newReadingOrder(r.Hosts), map[*config.RuleSet][]int{}
	for _, h := range r.Hosts {
		if sorted[h.RuleSet] == nil {
			sorted[h.RuleSet] = h.rowsByCIS(order)
		}
		about := []string{h.benchmark(), h.profile(), h.scanTime().Format(time.RFC3339)}
		for _, i := range sorted[h.RuleSet] {
			write(slices.Concat([]string{h.Name}, h.rows[i].cells(), about)...)
		}
		for _, r := range h.advisoryRows() {
			write(slices.Concat([]string{h.Name}, r.cells(), about)...)
		}
	}
	for _, h := range r.Unreached {
		cells := make([]string, len(header))
		cells[0], cells[slices.Index(header, "status")], cells[slices.Index(header, "evidence")] = h.Name, "no results", h.Why
		write(cells...)
	}
	out.Flush()
	return out.Error()
}

// rowsByCIS gives indexes, which serve all hosts with the same rules.
func (h *Host) rowsByCIS(order readingOrder) []int {
	indexes := make([]int, len(h.rows))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return order.byCIS(h.rows[a].Rule, h.rows[b].Rule) })
	return indexes
}

func (r row) cells() []string {
	var cells []string
	// With its prefix, a number such as 1.10 or 5.1.20 is taken neither for a decimal nor for a date.
	for _, framework := range frameworks() {
		cells = append(cells, strings.Join(numbersOf(r.Rule, framework), " "))
	}
	inEffect := ""
	if r.inEffect != nil {
		inEffect = strconv.FormatBool(*r.inEffect)
	}
	return append(cells, string(r.ID), r.Title, string(r.Severity), r.standing().Label(), string(r.checked()), inEffect,
		r.evidence(), strings.Join(r.remarks(), "\n"))
}

// checked is the verdict of the benchmark's own check.
func (r row) checked() scap.Verdict {
	if r.ineffective {
		return scap.Pass
	}
	return r.scanned
}

var (
	// formula finds what a spreadsheet would run. Where the list separator is a semicolon, a cell also starts after
	// each of those, and after each line end.
	formula    = regexp.MustCompile(`(^\s*|[;\t\n])("*[=+@-])`)
	numberLike = regexp.MustCompile(`^\s*\.?\d[\d\s.,:/eE+%-]*$`)
)

// asText keeps a spreadsheet from running a cell or making a number of it, with the apostrophe that marks text there.
func asText(cell string) string {
	cell = field([]string{formula.ReplaceAllString(view.Lines(cell), "$1'$2")})
	if _, notAddress := netip.ParseAddr(cell); notAddress != nil && numberLike.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
