package rehearse

import (
	"context"
	"crypto/fips140"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// shippedFiles tells whether a text is exactly what a package shipped, by the digests that the package database keeps.
// A file that a package's script generates has no digest there, and may well hold a password.
type shippedFiles struct {
	digests map[string]bool
	// read has the time of each of dpkg's lists when it was read. Fixes install packages.
	read map[string]time.Time
	// asked has the paths whose originals have been looked for.
	asked map[string]bool
}

// originals returns those of a file's versions, and of the templates that such a file is made from, that a package shipped.
func (s *shippedFiles) originals(ctx context.Context, name string, versions ...string) []string {
	if s.digests == nil {
		s.digests, s.read, s.asked = map[string]bool{}, map[string]time.Time{}, map[string]bool{}
	}
	s.readDpkg()
	if !s.asked[name] && versions[0] != "" {
		s.asked[name] = true
		s.readRPM(ctx, name)
		// Debian copies sshd_config, profile, login.defs and the common PAM files from there.
		templates, _ := filepath.Glob("/usr/share/*/" + path.Base(name))
		for _, template := range templates {
			if info, err := os.Lstat(template); err == nil && info.Mode().IsRegular() && info.Size() <= maxDiffSize {
				content, _ := os.ReadFile(template) // unread, it is no original
				versions = append(versions, string(content))
			}
		}
	}
	return slices.DeleteFunc(versions, func(text string) bool { return !s.has(text) })
}

func (s *shippedFiles) has(text string) (found bool) {
	fips140.WithoutEnforcement(func() { found = s.digests[fmt.Sprintf("%x", md5.Sum([]byte(text)))] })
	return found || s.digests[fmt.Sprintf("%x", sha256.Sum256([]byte(text)))]
}

func (s *shippedFiles) readDpkg() {
	const status = "/var/lib/dpkg/status"
	if !s.changed(status) {
		return
	}
	for line := range linesOf(status) {
		if fields := strings.Fields(line); strings.HasPrefix(line, " /") && len(fields) >= 2 {
			s.digests[fields[1]] = true // a line of Conffiles
		}
	}
	lists, _ := filepath.Glob("/var/lib/dpkg/info/*.md5sums")
	for _, list := range slices.DeleteFunc(lists, func(list string) bool { return !s.changed(list) }) {
		for line := range linesOf(list) {
			if digest, name, _ := strings.Cut(line, "  "); strings.HasPrefix(name, "usr/share/") || strings.HasPrefix(name, "usr/lib/") {
				s.digests[strings.Clone(digest)] = true
			}
		}
	}
}

func (s *shippedFiles) changed(name string) bool {
	info, err := os.Stat(name)
	if err != nil || info.ModTime().Equal(s.read[name]) {
		return false
	}
	s.read[name] = info.ModTime()
	return true
}

func linesOf(name string) func(func(string) bool) {
	content, _ := os.ReadFile(name) // without it, more is elided
	return strings.Lines(string(content))
}

func (s *shippedFiles) readRPM(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// It fails where there is no rpm, or no package owns the file.
	out, _ := exec.CommandContext(ctx, "rpm", "--query", "--queryformat", `[%{FILEDIGESTS}\n]`, "--file", name).Output()
	for digest := range strings.FieldsSeq(string(out)) {
		s.digests[digest] = true
	}
}
