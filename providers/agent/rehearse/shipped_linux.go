package rehearse

import (
	"context"
	"crypto/fips140"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"remedy/providers/system/packages/managers"
)

// shippedFiles tells whether a text is exactly what a package shipped, by the digests that the package database keeps.
// A file that a package's script generates has no digest there, and may well hold a password.
type shippedFiles struct {
	digests map[string]bool
	// read has the time of each of a package manager's lists when it was read. Fixes install packages.
	read map[string]time.Time
	// asked has the paths whose originals have been looked for.
	asked map[string]bool
}

// originals returns those of a file's versions, and of the templates that such a file is made from, that a package shipped.
func (s *shippedFiles) originals(ctx context.Context, name string, versions ...string) []string {
	if s.digests == nil {
		s.digests, s.read, s.asked = map[string]bool{}, map[string]time.Time{}, map[string]bool{}
	}
	first := !s.asked[name] && versions[0] != ""
	s.asked[name] = s.asked[name] || first
	isNew := func(source string) bool { return source == name && first || source != name && s.changed(source) }
	for _, manager := range managers.All("/") {
		for _, digest := range manager.Shipped(ctx, name, isNew) {
			s.digests[digest] = true
		}
	}
	if first {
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

func (s *shippedFiles) changed(name string) bool {
	info, err := os.Stat(name)
	if err != nil || info.ModTime().Equal(s.read[name]) {
		return false
	}
	s.read[name] = info.ModTime()
	return true
}
