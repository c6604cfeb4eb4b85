package probe

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"remedy/providers/scanner/pcre"
)

// textCacheSize bounds the bytes of files that one scan keeps for its other objects.
const textCacheSize = 16 << 20

type textCache struct {
	files sync.Map // path to string
	size  atomic.Int64
}

// content reads the text that a path leads to, which ends at a NUL byte as it does for OpenSCAP.
// It is not ok if that is nothing, or no regular file.
func (h *Host) content(path string) (content string, ok bool, err error) {
	if cached, ok := h.texts.files.Load(path); ok {
		return cached.(string), true, nil
	}
	stat, err := h.Stat(path)
	if err != nil || !stat.IsRegular() {
		return "", false, h.unlessAbsent(err)
	}
	// The kernel's own files have no size. Reading one, such as /proc/kmsg, may never end, or take what it holds away.
	if stat.Size == 0 && h.throughUsersLink(path) {
		return "", true, nil
	}
	content, err = h.readRegular(path, stat.Size, true)
	if Missing(err) {
		return "", false, nil
	}
	if err == nil && h.texts.size.Add(int64(len(path)+len(content))) <= textCacheSize {
		h.texts.files.Store(path, content)
	}
	return content, err == nil, err
}

func collectText(ctx context.Context, h *Host, q *Query) error {
	var flags pcre.Flags
	if q.Flag("multiline", true) {
		flags |= pcre.Multiline
	}
	if q.Flag("singleline", false) {
		flags |= pcre.DotAll
	}
	if q.Flag("ignore_case", false) {
		flags |= pcre.IgnoreCase
	}
	var patterns []*pcre.Regexp
	for _, pattern := range q.Entity("pattern").Values {
		re, err := q.Compiler.Pattern(pattern, flags)
		if err != nil {
			return err
		}
		patterns = append(patterns, re)
	}
	return h.Find(ctx, q, func(f *File) error {
		text, ok, err := h.content(f.Path())
		if !ok {
			return err
		}
		for _, re := range patterns {
			matches, err := re.FindAll(text)
			if err != nil {
				return fmt.Errorf("search %s: %w", f.Path(), err)
			}
			addMatches(q, f, re.String(), matches)
		}
		return nil
	})
}

func addMatches(q *Query, f *File, pattern string, matches []pcre.Match) {
	instance := q.Entity("instance")
	first := 1
	if len(instance.Values) > 0 && strings.HasPrefix(strings.TrimSpace(instance.Values[0]), "-") {
		first = -len(matches) // Counted from the end: the last is -1.
	}
	for i, match := range matches {
		if !instance.Matches(strconv.Itoa(first + i)) {
			continue
		}
		fields := f.locationFields(String("pattern", pattern), Int("instance", int64(i+1)), String("text", match.Text))
		for _, group := range match.Groups {
			fields = append(fields, String("subexpression", group))
		}
		q.Add(NewItem(fields...))
	}
}
