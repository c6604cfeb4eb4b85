package inventory

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

func parseCSV(text string) ([]Host, error) {
	text, separator := findHeader(text)
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = separator, '#', -1
	reader.TrimLeadingSpace = reader.Comma != '\t'
	var header []string
	var hosts []Host
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return hosts, nil
		} else if err != nil {
			return nil, err
		}
		switch {
		case strings.TrimSpace(strings.Join(row, "")) == "":
		case len(hosts) == maxHosts:
			return nil, errTooMany
		case header == nil:
			header, err = readHeader(row)
		default:
			var host Host
			host, err = readRow(header, row)
			hosts = append(hosts, host)
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// findHeader blanks the lines above the header, such as a title, and returns the header's separator,
// which spreadsheets choose by locale. With no header in sight it changes nothing.
func findHeader(text string) (rest string, separator rune) {
	const separators, searched = ",;\t", 10
	lines := strings.SplitAfterN(text, "\n", searched+1)
	for n, line := range lines[:min(len(lines), searched)] {
		separator = ','
		if i := strings.IndexAny(line, separators); i >= 0 {
			separator = rune(line[i])
		}
		if namesHosts(strings.Split(strings.ReplaceAll(line, `"`, ""), string(separator))) && line[0] != '#' {
			return strings.Repeat("\n", n) + strings.Join(lines[n:], ""), separator
		}
	}
	return text, ','
}

func namesHosts(columns []string) bool {
	probe := record{}
	for _, column := range columns {
		probe[fieldName(column)] = column
	}
	_, err := plainHost(probe)
	return err == nil
}

func readHeader(row []string) ([]string, error) {
	// A spreadsheet may save thousands of empty columns after the last.
	for len(row) > maxColumns && strings.TrimSpace(row[len(row)-1]) == "" {
		row = row[:len(row)-1]
	}
	if len(row) > maxColumns {
		return nil, fmt.Errorf("the header has more columns than the limit of %d", maxColumns)
	}
	header := make([]string, len(row))
	for i, cell := range row {
		header[i] = fieldName(cell)
		if header[i] != "" && slices.Contains(header[:i], header[i]) {
			return nil, fmt.Errorf("the column %q appears twice", header[i])
		}
	}
	if !namesHosts(row) {
		return nil, fmt.Errorf(`the header has no "name" or "address" column, only %q`, row)
	}
	return header, nil
}

func readRow(header, row []string) (Host, error) {
	r := record{}
	for _, name := range header {
		r[name] = ""
	}
	for i, cell := range row {
		cell = strings.TrimSpace(cell)
		if i < len(header) {
			r[header[i]] = cell
		} else if cell != "" {
			return Host{}, fmt.Errorf("the row has %d cells and the header %d: quote a cell that holds the separator", len(row), len(header))
		}
	}
	delete(r, "")
	return plainHost(r)
}
