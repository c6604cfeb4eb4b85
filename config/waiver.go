package config

import (
	"slices"
	"strings"
	"time"
)

// Waiver excuses a rule, or some of the things that it judges. The rule is still scanned.
type Waiver struct {
	// Items are accounts, paths, ports or packages, sorted. With none, the whole rule is excused.
	Items    []string
	Reason   string
	Approver string
	Expires  Date // may be Never
}

// WaivedItems lists, sorted, the items of the rule's waivers that have not expired.
func (r *Rule) WaivedItems(now time.Time) []string {
	var items []string
	for _, w := range r.ItemWaivers {
		if !w.Expires.Passed(now) {
			items = append(items, w.Items...)
		}
	}
	return sortedSet(items)
}

type waiverBlock struct {
	clause
	Waiver
}

func (book *rulebook) readWaiver(a args) *waiverBlock {
	if advisoryNamed(a.name()) == "" || len(book.updates) == 0 {
		book.lookup(a.block, item{a.name(), a.nameRange()})
	} else {
		a.forbid("is for the waiver of a rule", "items")
	}
	w := &waiverBlock{Waiver: Waiver{
		Items: sortedSet(texts(a.list("items"))), Reason: a.string("reason"), Approver: a.string("approver"), Expires: a.expiry(),
	}}
	if a.has("items") && a.known("items") && len(w.Items) == 0 {
		a.invalid("items", `An empty list would waive nothing. To waive the whole rule, leave "items" out.`)
	}
	return w
}

// expiry reads "expires", which is a date or "never".
func (a args) expiry() Date {
	const name = "expires"
	given := a.string(name)
	if !a.has(name) || !a.known(name) {
		return ""
	}
	if strings.EqualFold(strings.TrimSpace(given), string(Never)) {
		return Never
	}
	date, err := parseDate(given)
	if err != nil {
		a.invalid(name, `%s, in quotes, or "never".`, err)
	}
	return date
}

// applyWaivers lets the waiver of a whole rule that lasts longest win, so that a renewal can stand beside the old one.
// Waivers of items add up.
func (b *setBuilder) applyWaivers() {
	for _, w := range b.waivers {
		if !w.part.covers(b.host) {
			continue
		}
		for _, rule := range b.selected(w.name()) {
			w.used = true
			switch {
			case len(w.Items) > 0:
				rule.ItemWaivers = append(rule.ItemWaivers, &w.Waiver)
			case rule.Waiver == nil || rule.Waiver.Expires < w.Expires:
				rule.Waiver = &w.Waiver
			}
		}
	}
}

// itemWaiverDigests is the same in whichever order the blocks stand.
func (r *Rule) itemWaiverDigests() []string {
	var parts []string
	for _, w := range r.ItemWaivers {
		parts = append(parts, "waiver "+string(w.Expires)+"\n"+strings.Join(w.Items, "\n"))
	}
	slices.Sort(parts)
	return parts
}
