package report

import (
	"bufio"
	"bytes"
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
	header := strings.Fields("host cis stig nist cci rule title severity status result in_effect evidence remarks benchmark profile scanned_at")
	out := bufio.NewWriter(w)
	write := func(parts ...[]byte) {
		for i, part := range parts {
			_, _ = out.WriteString(","[:min(i, 1)]) // Flush reports it.
			_, _ = out.Write(part)
		}
		_, _ = out.WriteString("\r\n")
	}
	// Without a byte order mark, Excel reads the file in the system's legacy encoding.
	write(append([]byte("\ufeff"), encodeCells(header...)...))
	order, sorted := newReadingOrder(r.Hosts), map[*config.RuleSet][]int{}
	encoded := once(func(r *row) []byte { return encodeCells(r.cells()...) })
	for _, h := range r.Hosts {
		if sorted[h.RuleSet] == nil {
			sorted[h.RuleSet] = h.rowsByCIS(order)
		}
		name, about := encodeCells(h.Name), encodeCells(h.benchmark(), h.profile(), h.scanTime().Format(time.RFC3339))
		for _, i := range sorted[h.RuleSet] {
			write(name, encoded(h.rows[i]), about)
		}
		for _, r := range h.advisoryRows() {
			write(name, encoded(r), about)
		}
	}
	for _, h := range r.Unreached {
		cells := make([]string, len(header))
		cells[0], cells[slices.Index(header, "status")], cells[slices.Index(header, "evidence")] = h.Name, "no results", h.Why
		write(encodeCells(cells...))
	}
	return out.Flush()
}

// encodeCells gives a part of a line.
func encodeCells(cells ...string) []byte {
	var line bytes.Buffer
	out, texts := csv.NewWriter(&line), make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = asText(cell)
	}
	out.UseCRLF = true
	_ = out.WriteAll([][]string{texts}) // a buffer takes any write
	return bytes.TrimSuffix(line.Bytes(), []byte("\r\n"))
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

func (r *row) cells() []string {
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
func (r *row) checked() scap.Verdict {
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
