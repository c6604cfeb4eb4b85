package config

import (
	"fmt"
	"strings"
	"time"
)

// Date is a calendar day, always spelt 2027-12-31, so dates order as strings do.
type Date string

// Never is the expiry of what does not expire. It orders after every day.
const Never Date = "never"

// DateOf is the day of t in t's own zone.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Midnight is the start of the day in UTC.
func (d Date) Midnight() time.Time {
	t, _ := time.Parse(time.DateOnly, string(d))
	return t
}

// Passed reports whether the whole day, in UTC, lies before now.
func (d Date) Passed(now time.Time) bool { return d < DateOf(now.UTC()) }

// parseDate takes only spellings that start with the year: 01/02/2027 has two meanings.
func parseDate(s string) (Date, error) {
	for _, layout := range []string{"2006-1-2", "2006/1/2", time.RFC3339} {
		if t, err := time.Parse(layout, strings.TrimSpace(s)); err == nil {
			return DateOf(t), nil
		}
	}
	return "", fmt.Errorf("%q is not a date: write the year, month and day, as in \"2027-12-31\"", s)
}
