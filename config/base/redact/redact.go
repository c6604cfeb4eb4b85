// Package redact decides what text may leave a host.
//
// No list of names finds every secret, so text from a host is shown only where it is known to be harmless, and the
// rest is elided. Pass a change to a file through [Redactor.Diff], a file's text through [Redactor.Setting], and
// what a program printed through [Redactor.Output]. [Redactor.Learn] says which words the fixes and checks use.
//
// [Redactor.String] only masks what is known to be secret. It is for names, and for remedy's own sentences.
package redact

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// Mask stands in the place of a secret.
const Mask = "(sensitive)"

var (
	// A key that is cut short, as the end of a log may be, is masked to the end of the text.
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|\z)`)
	keyTail    = regexp.MustCompile(`(?m)(^[A-Za-z0-9+/=]+\r?\n)+-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	// The method stays, since rules are about it. The length tells a hash from "$1$2" in a script.
	cryptHash = regexp.MustCompile(`(\$(?:1|2[abxy]?|3|5|6|7|y|gy|sha1|md5|apr1|argon2(?:i|d|id)|scrypt|pbkdf2[a-z0-9-]*)[$,])[A-Za-z0-9./+=,$]{20,}`)
	grubHash  = regexp.MustCompile(`(grub\.pbkdf2\.sha512\.)[0-9]+\.[0-9A-Fa-f.]{16,}`)
	// The 13 characters of DES crypt can be told only by their place in a shadow or passwd line.
	desHash = regexp.MustCompile(`(?m)^([-+ ]?[a-z_][a-z0-9_.-]*:!*)[A-Za-z0-9./]{13}(:[0-9]*:[0-9]*:)`)
	// Settings that hold a credential in files that are otherwise plain, such as fstab and sssd.conf.
	credential   = regexp.MustCompile(`(?im)((?:^|[-+\s,;"'])(?:[a-z0-9]+[_.-])*(?:password|passphrase|secret|authtok|api_?key|token)[ \t]*=[ \t]*)("[^"\n]*"|'[^'\n]*'|[^\s,;"']+)`)
	bindPassword = regexp.MustCompile(`(?im)^([-+ \t]*(?:bindpw|rootpwmodpw)[ \t]+)\S.*$`)
	urlPassword  = regexp.MustCompile(`(://[^\s/:@]+:)[^\s/@]+@`)
)

// Redactor masks and elides text. It is safe for concurrent use, and its zero value is ready.
type Redactor struct {
	secrets atomic.Pointer[strings.Replacer]
	known   vocabulary
}

// New returns a Redactor that masks the given values.
func New(secrets []string) *Redactor {
	r := &Redactor{}
	r.SetSecrets(secrets)
	return r
}

type contextKey struct{}

// With returns a context in which From gives r.
func With(ctx context.Context, r *Redactor) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

// From returns the Redactor of the connection that ctx serves, or else one that has learned nothing.
func From(ctx context.Context) *Redactor {
	if r, ok := ctx.Value(contextKey{}).(*Redactor); ok {
		return r
	}
	return &Redactor{}
}

// SetSecrets names the values to mask, and with them each longer line of one: a diff shows a value of
// several lines one line at a time.
func (r *Redactor) SetSecrets(secrets []string) {
	const shortestLine = 6
	var values []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if secret == "" {
			continue
		}
		values = append(values, secret)
		for line := range strings.Lines(secret) {
			line = strings.TrimSpace(line)
			if len(line) >= shortestLine && line != secret {
				values = append(values, line)
			}
		}
	}
	// Longest first, or a secret that starts with another would keep its end.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	// The mask maps to itself, so that redacting twice changes nothing.
	pairs := []string{}
	for _, value := range values {
		pairs = append(pairs, value, Mask)
	}
	r.secrets.Store(strings.NewReplacer(append(pairs, Mask, Mask)...))
}

func (r *Redactor) maskVariables(text string) string {
	if secrets := r.secrets.Load(); secrets != nil {
		return secrets.Replace(text)
	}
	return text
}

// String masks sensitive variables, password hashes, private keys and passwords in well-known places.
func (r *Redactor) String(text string) string {
	text = r.maskVariables(text)
	if strings.Contains(text, "PRIVATE KEY") {
		text = keyTail.ReplaceAllLiteralString(privateKey.ReplaceAllLiteralString(text, Mask), Mask)
	}
	if strings.Contains(text, "$") {
		text = cryptHash.ReplaceAllString(text, "${1}"+Mask)
	}
	if strings.Contains(text, "grub.pbkdf2") {
		text = grubHash.ReplaceAllString(text, "${1}"+Mask)
	}
	if strings.Count(text, ":") >= 4 {
		text = desHash.ReplaceAllString(text, "${1}"+Mask+"${2}")
	}
	if strings.Contains(text, "://") {
		text = urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
	}
	return maskSettings(text)
}

// Strings returns a copy of texts with each secret masked.
func (r *Redactor) Strings(texts []string) []string {
	var masked []string
	for _, text := range texts {
		masked = append(masked, r.String(text))
	}
	return masked
}

func maskSettings(text string) string {
	lower := strings.ToLower(text)
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	if mentions("=") && mentions("pass", "secret", "tok", "key") {
		text = credential.ReplaceAllString(text, "${1}"+Mask)
	}
	if mentions("bindpw", "rootpwmodpw") {
		text = bindPassword.ReplaceAllString(text, "${1}"+Mask)
	}
	return text
}
