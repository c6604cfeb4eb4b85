package redact

import (
	_ "embed"
	"iter"
	"math/bits"
	"net/netip"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var (
	//go:embed words/settings.txt
	settingsText string
	//go:embed words/messages.txt
	messagesText string

	// settingWords are keywords and usual values of system configuration. messageWords are those of error messages.
	settingWords = sync.OnceValue(func() set { return setOf(settingsText) })
	messageWords = sync.OnceValue(func() set { return setOf(messagesText) })

	// classEscape is \s or the like in a pattern, whose letter is no part of the word after it.
	classEscape = regexp.MustCompile(`\\[a-zA-Z]`)
	diskName    = regexp.MustCompile(`^/dev/((sd|vd|xvd|md)[a-z]{0,2}|nvme[0-9]n[0-9]p?)[0-9]{0,3}$`)
	quantity    = regexp.MustCompile(`^([0-9]+)(?:[kmgt]i?b?|[sdhwy]|ms|sec|min|days?|weeks?|months?|years?)?$`)
)

type set map[string]bool

func setOf(list string) set {
	words := set{}
	for line := range strings.Lines(list) {
		if !strings.HasPrefix(line, "#") {
			for _, word := range strings.Fields(line) {
				words[word] = true
			}
		}
	}
	return words
}

// vocabulary is what a Redactor knows to be harmless. Words are in lower case, and lines are trimmed.
type vocabulary struct {
	mu sync.Mutex
	// unread has the texts given to Learn. Most scans show no text, and so never need them.
	unread       []iter.Seq[string]
	words, lines set
	root         string
	accounts     set
	// accountsStamp tells whether a fix has changed the account files since they were read.
	accountsStamp string
}

// Learn takes the words of texts that came from the configuration or the content, such as scripts and patterns.
// Whoever reads a plan can read those too.
func (r *Redactor) Learn(texts iter.Seq[string]) {
	r.known.mu.Lock()
	defer r.known.mu.Unlock()
	r.known.unread = append(r.known.unread, texts)
}

// LearnShipped takes the lines of a file that is exactly as a package shipped it.
func (r *Redactor) LearnShipped(content string) {
	defer r.lock()()
	for line := range strings.Lines(content) {
		r.known.lines[strings.TrimSpace(line)] = true
	}
}

// SetRoot says that paths and accounts are those of an offline system in the directory.
func (r *Redactor) SetRoot(root string) {
	r.known.mu.Lock()
	defer r.known.mu.Unlock()
	r.known.root = root
}

// lock brings the vocabulary up to date, and holds it until unlock is called.
func (r *Redactor) lock() (unlock func()) {
	v := &r.known
	v.mu.Lock()
	if v.words == nil {
		v.words, v.lines = set{}, set{"": true}
	}
	for _, texts := range v.unread {
		for text := range texts {
			v.learn(r.maskVariables(text))
		}
	}
	v.unread = nil
	return v.mu.Unlock
}

func (v *vocabulary) learn(text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if v.lines[line] {
			continue
		}
		v.lines[line] = true
		if isComment(line) && strings.Count(text, "\n") > 1 {
			continue // a script's comments would teach most of the dictionary, and with it weak passwords
		}
		line = strings.ToLower(line)
		for word := range strings.FieldsFuncSeq(line, isSeparator) {
			v.words[word] = true
		}
		if strings.Contains(line, `\`) {
			line = classEscape.ReplaceAllLiteralString(line, " ")
		}
		for part := range strings.FieldsFuncSeq(line, isPunctuation) {
			v.words[part] = true
		}
	}
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";")
}

func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("=,;:\"'`()[]{}<>|‘’“”", r)
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// trust says how many kinds of word count as harmless. Each level includes those before it.
type trust int

const (
	// learnedOnly is for files that others may not read.
	learnedOnly trust = iota + 1
	// settings adds small numbers, addresses, the keywords of system configuration, and the host's accounts and paths.
	settings
	// messages adds the words that error messages are made of.
	messages
)

// harmless reports whether a word may be shown. One that joins several, as pam_unix.so does, may if each of them may.
func (v *vocabulary) harmless(word string, level trust) bool {
	const mostMarks, mostDigits = 4, 8
	lower := strings.ToLower(word)
	core := strings.TrimFunc(lower, isPunctuation)
	switch {
	case v.words[lower]:
		return true
	case core == "":
		return len(word) <= mostMarks || strings.Trim(word, word[:1]) == ""
	case len(lower)-len(core) > mostMarks:
		return false
	case level >= settings && (isAddress(core) || diskName.MatchString(word)):
		return true
	}
	parts := strings.FieldsFunc(core, func(r rune) bool { return strings.ContainsRune("-_./@+*", r) })
	digits := 0
	for _, part := range parts {
		if !v.words[part] && quantity.MatchString(part) {
			digits += len(part)
		}
	}
	unknown := func(part string) bool { return !v.harmlessPart(part, level) }
	if (len(parts) == 1 || digits <= mostDigits) && !slices.ContainsFunc(parts, unknown) {
		return true
	}
	return level >= settings && (v.exists(strings.Trim(word, "-!+.")) || v.isAccount(core))
}

func (v *vocabulary) harmlessPart(part string, level trust) bool {
	switch {
	case v.words[part] || isSwitch(part):
		return true
	case level == learnedOnly:
		return false
	case settingWords()[part] || isPlainNumber(part):
		return true
	}
	return level == messages && isMessageWord(part)
}

// isSwitch lists the values that are harmless even where a password could stand.
func isSwitch(word string) bool {
	switch word {
	case "yes", "no", "true", "false", "on", "off", "none", "all", "files", "sensitive",
		"required", "requisite", "sufficient", "optional", "include", "substack", "success":
		return true
	}
	return false
}

// isPlainNumber takes a number that is too short or too round to be a PIN or a token.
func isPlainNumber(word string) bool {
	match := quantity.FindStringSubmatch(word)
	if match == nil {
		return false
	}
	n, err := strconv.ParseUint(match[1], 10, 64)
	isSize := strings.HasSuffix(word, "k") && len(match[1]) <= 10
	return len(match[1]) <= 5 || isSize || err == nil && (n%3600 == 0 || n%10000 == 0 || bits.OnesCount64(n) == 1 || bits.OnesCount64(n+1) == 1)
}

func isMessageWord(word string) bool {
	words := messageWords()
	for _, ending := range []string{"", "s", "es", "d", "ed", "ing", "ly"} {
		stem, ok := strings.CutSuffix(word, ending)
		if !ok || stem == "" {
			continue
		}
		doubled := len(stem) > 3 && stem[len(stem)-1] == stem[len(stem)-2]
		if words[stem] || settingWords()[stem] || ending == "ing" && words[stem+"e"] || doubled && words[stem[:len(stem)-1]] {
			return true
		}
	}
	return false
}

func isAddress(word string) bool {
	_, notAddress := netip.ParseAddr(word)
	_, notPrefix := netip.ParsePrefix(word)
	return notAddress == nil || notPrefix == nil
}

// exists reports whether the word is the path of a file. Plans and evidence name files anyway.
func (v *vocabulary) exists(word string) bool {
	if !path.IsAbs(word) || strings.Contains(word, "..") {
		return false
	}
	_, err := os.Lstat(v.root + word)
	return err == nil
}

// elision stands for a word that may not be shown. Of a path it keeps the directory that exists.
func (v *vocabulary) elision(word string, level trust) string {
	if level >= settings && path.IsAbs(word) && len(word) < 4096 {
		for dir := path.Dir(word); dir != "/"; dir = path.Dir(dir) {
			if v.exists(dir) {
				return dir + "/" + Elided
			}
		}
	}
	return Elided
}

func (v *vocabulary) isAccount(word string) bool {
	files := []string{v.root + "/etc/passwd", v.root + "/etc/group"}
	stamp := v.root
	for _, name := range files {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			stamp += info.ModTime().String() + strconv.FormatInt(info.Size(), 10)
		} else {
			return false
		}
	}
	if stamp != v.accountsStamp {
		v.accounts, v.accountsStamp = set{}, stamp
		for _, name := range files {
			table, _ := os.ReadFile(name) // without it, names are elided
			for line := range strings.Lines(string(table)) {
				if fields := strings.Split(line, ":"); len(fields) >= 4 && !isComment(line) {
					v.accounts[strings.TrimFunc(strings.ToLower(fields[0]), isPunctuation)] = true
				}
			}
		}
	}
	return v.accounts[word]
}
