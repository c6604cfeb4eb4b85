package view

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// Text from a plan goes only into fenced blocks and <code> elements, where Markdown, HTML, mentions
// and GitLab's quick actions all mean nothing.

const (
	// commentLimit is in bytes, which are never fewer than the 65,535 characters that GitHub counts.
	commentLimit = 65_000
	// headingRoom covers a section's title, and its line about what was left out.
	headingRoom = 100
	longestLine = 1000
	// signColumn is where ChangeLines puts the signs of a diff.
	signColumn = 8
)

var backticks = regexp.MustCompile("`+")

// passage is some lines of the text view.
type passage struct {
	full, brief string // each ends in a newline; brief is one line
	fence       int    // more backticks than any run in the text
	clipped     bool
}

func newPassage(lines []string) passage {
	p := passage{fence: 3}
	var full strings.Builder
	for _, line := range lines {
		p.clipped = p.clipped || len(line) > longestLine
		line = clip(line, longestLine)
		// A diff's sign gives its line a colour only from the first column.
		// Further in than that sign is a line of context, whose own text may start with a dash.
		if text := strings.TrimLeft(line, " "); text != "" && (text[0] == '+' || text[0] == '-') && len(line)-len(text) <= signColumn {
			line = text[:1] + line[:len(line)-len(text)] + text[1:]
		}
		full.WriteString(line + "\n")
	}
	p.full = full.String()
	p.brief = p.full
	if len(lines) > 1 {
		first, _, _ := strings.Cut(p.full, "\n")
		p.brief = first + " …\n"
	}
	for _, run := range backticks.FindAllString(p.full, -1) {
		p.fence = max(p.fence, len(run)+1)
	}
	return p
}

// folding says how a section is shown, and when it gets its room.
type folding int

const (
	// essential sections are unfolded, and are shortened only if they alone overfill the comment.
	essential folding = iota + 1
	unfolded
	folded
)

// section is a titled list of passages, each with the hosts that it is true of.
type section struct {
	title   string
	folding folding
	entries []*entry
	byText  map[string]*entry
	blocks  []*block
}

type entry struct {
	passage
	hosts []string
	shown string // full, brief or nothing
}

// block is the entries that are true of just the same hosts.
type block struct {
	opening, closing string
	hosts            int
	entries          []*entry
}

func newSection(title string, f folding) *section {
	return &section{title: title, folding: f, byText: map[string]*entry{}}
}

func (s *section) addLines(lines, hosts []string) {
	if len(lines) > 0 {
		s.add(newPassage(lines), hosts)
	}
}

func (s *section) addBlocks(blocks [][]string, hosts []string) {
	for _, lines := range blocks {
		s.addLines(lines, hosts)
	}
}

func (s *section) add(p passage, hosts []string) {
	e := s.byText[p.full]
	if e == nil {
		e = &entry{passage: p}
		s.byText[p.full], s.entries = e, append(s.entries, e)
	}
	e.hosts = append(e.hosts, hosts...)
}

// group makes the blocks, those for the most hosts first, and returns the room that their brief form needs.
func (s *section) group() (need int) {
	byHosts := map[string]*block{}
	for _, e := range s.entries {
		key := strings.Join(e.hosts, "\x00")
		if byHosts[key] == nil {
			byHosts[key] = &block{hosts: len(e.hosts)}
			s.blocks = append(s.blocks, byHosts[key])
		}
		byHosts[key].entries = append(byHosts[key].entries, e)
		need += len(e.brief)
	}
	slices.SortStableFunc(s.blocks, func(a, b *block) int { return b.hosts - a.hosts })
	for _, b := range s.blocks {
		b.frame(s.folding)
		need += len(b.opening) + len(b.closing)
	}
	return need
}

func (b *block) frame(f folding) {
	fence := strings.Repeat("`", slices.MaxFunc(b.entries, func(x, y *entry) int { return x.fence - y.fence }).fence)
	hosts := code(hostList(slices.Sorted(slices.Values(b.entries[0].hosts))))
	b.opening, b.closing = fmt.Sprintf("\n<p>%s</p>\n\n%sdiff\n", hosts, fence), fence+"\n"
	if f == folded {
		b.opening = fmt.Sprintf("\n<details><summary>%s (%d)</summary>\n\n%sdiff\n", hosts, len(b.entries), fence)
		b.closing += "\n</details>\n"
	}
}

func code(text string) string { return "<code>" + html.EscapeString(Line(text)) + "</code>" }

// showBrief shows first lines for as long as there is room, and returns how much it used.
func (s *section) showBrief(room int) (used int) {
	for _, b := range s.blocks {
		frame := len(b.opening) + len(b.closing)
		for _, e := range b.entries {
			if used+frame+len(e.brief) > room {
				return used
			}
			e.shown, used, frame = e.brief, used+frame+len(e.brief), 0
		}
	}
	return used
}

// showFull expands each entry that still fits, and returns the room that is left.
func (s *section) showFull(room int) int {
	for _, b := range s.blocks {
		for _, e := range b.entries {
			if more := len(e.full) - len(e.brief); e.shown != "" && more <= room {
				e.shown, room = e.full, room-more
			}
		}
	}
	return room
}

func (s *section) write(out *strings.Builder) (shortened bool) {
	fmt.Fprintf(out, "\n#### %s\n", s.title)
	missing := 0
	for _, b := range s.blocks {
		var text strings.Builder
		for _, e := range b.entries {
			text.WriteString(e.shown)
			shortened = shortened || e.shown != e.full || e.clipped
			if e.shown == "" {
				missing++
			}
		}
		if text.Len() > 0 {
			out.WriteString(b.opening + text.String() + b.closing)
		}
	}
	if missing > 0 {
		fmt.Fprintf(out, "\n**%d more did not fit.**\n", missing)
	}
	return shortened
}

// layOut fits the sections into a comment. After the essential ones, what is not folded has first claim on half of the room.
// Within each kind, the first lines of all entries come before the details of any.
func layOut(head, wayToAll string, sections ...*section) string {
	cutNotice := "\n> **Shortened to fit a comment.** For all of it, " + wayToAll + ".\n"
	sections = slices.DeleteFunc(sections, func(s *section) bool { return len(s.entries) == 0 })
	room := commentLimit - len(head) - len(cutNotice) - len(sections)*headingRoom
	needs := map[*section]int{}
	for _, s := range sections {
		needs[s] = s.group()
	}
	room = fill(sections, needs, essential, room)
	half := room / 2
	room = room - half + fill(sections, needs, unfolded, half)
	fill(sections, needs, folded, room)

	var body strings.Builder
	for _, s := range sections {
		if s.write(&body) && !strings.HasSuffix(head, cutNotice) {
			head += cutNotice
		}
	}
	return head + body.String()
}

// fill shares the room among the sections of one kind, so that no long one crowds out another, and returns what is left.
func fill(sections []*section, needs map[*section]int, f folding, room int) int {
	sections = slices.DeleteFunc(slices.Clone(sections), func(s *section) bool { return s.folding != f })
	for i, s := range slices.SortedStableFunc(slices.Values(sections), func(a, b *section) int { return needs[a] - needs[b] }) {
		room -= s.showBrief(room / (len(sections) - i))
	}
	for _, s := range sections {
		room = s.showFull(room)
	}
	return room
}
