package redact

import (
	"io/fs"
	"strings"
	"testing"
)

func TestString(t *testing.T) {
	begin, end := "-----BEGIN OPENSSH "+"PRIVATE KEY-----\n", "-----END OPENSSH "+"PRIVATE KEY-----"
	hash := strings.Repeat("aB3./", 9)
	r := New([]string{"hunter2", "hunter22", "first line\r\nsecond line\n", " ", "sit"})
	for name, tt := range map[string]struct{ text, want string }{
		"variable":             {"pw hunter2, hunter22.", "pw *, *."},
		"lines of a variable":  {"+first line\n+second line\n", "+*\n+*\n"},
		"yescrypt":             {"root:$y$j9T$" + hash + ":20000:0:99999:7:::", "root:$y$*:20000:0:99999:7:::"},
		"locked sha512":        {"u:!$6$rounds=5000$salt$" + hash + ":1:", "u:!$6$*:1:"},
		"DES":                  {"-old:abJnggxhB/yWI:20000:0:99999:7:::", "-old:*:20000:0:99999:7:::"},
		"grub":                 {"password_pbkdf2 root grub.pbkdf2.sha512.10000.AB12CD34AB12CD34.EF56", "password_pbkdf2 root grub.pbkdf2.sha512.*"},
		"private key":          {"a\n" + begin + "AAAA\n" + end + "\nb", "a\n*\nb"},
		"key without an end":   {"a\n" + begin + "AAAA\nBB", "a\n*"},
		"key without a start":  {"AAAA\nBBBB\n" + end + "\nb", "*\nb"},
		"fstab option":         {"//s/x /m cifs user=a,password=tr0ub,ro 0 0", "//s/x /m cifs user=a,password=*,ro 0 0"},
		"setting in a diff":    {"+password = \"two words\"\n-ldap_default_authtok = abc\n", "+password = *\n-ldap_default_authtok = *\n"},
		"LDAP bind":            {"binddn cn=a\nbindpw tr0ub\n", "binddn cn=a\nbindpw *\n"},
		"URL":                  {"proxy http://u:tr0ub@proxy.example:3128/", "proxy http://u:*@proxy.example:3128/"},
		"shell parameters":     {`echo "$1$2" $6$x`, ""},
		"password policy":      {"PasswordAuthentication no\nPASS_MAX_DAYS 60\nminlen = 14\nvar_password_pam_minlen=14", ""},
		"PAM":                  {"password [success=1 default=ignore] pam_unix.so use_authtok remember=5", ""},
		"passwd":               {"root:x:0:0:root:/root:/bin/bash", ""},
		"audit rule and sudo":  {"-w /etc/passwd -p wa -F key=identity\nu ALL=(ALL) NOPASSWD: ALL", ""},
		"URL with only a port": {"https://example.com:8443/a@b", ""},
	} {
		want := strings.ReplaceAll(tt.want, "*", Mask)
		if want == "" {
			want = tt.text
		}
		if got := r.String(tt.text); got != want || r.String(got) != got {
			t.Errorf("%s:\n got %q\nthen %q\nwant %q", name, got, r.String(got), want)
		}
	}
}

func TestHashesAreMaskedWithoutAnyVariable(t *testing.T) {
	if got := From(t.Context()).String("$6$" + strings.Repeat("x", 40)); got != "$6$"+Mask {
		t.Error(got)
	}
}

func TestWithheld(t *testing.T) {
	for _, tt := range []struct {
		path string
		mode fs.FileMode
		want bool
	}{
		{"/etc/login.defs", 0o644, false},
		{"/etc/ssh/sshd_config", 0o600, false},
		{"/etc/audit/rules.d/50-time.rules", 0o600, false},
		{"/etc/sudoers.d/deploy", 0o440, false},
		{"/etc/sssd/sssd.conf", 0o600, true},
		{"/etc/app/db.yml", 0o640, true},
		{"/etc/shadow-", 0o644, true},
		{"/etc/security/opasswd", 0o600, true},
		{"/etc/ssh/ssh_host_rsa_key", 0o644, true},
		{"/etc/ssh/ssh_host_rsa_key.pub", 0o644, false},
		{"/etc/audit/audit.key", 0o400, true},
		{"/etc/audit/../app/db.yml", 0o600, true},
	} {
		if got := Withheld(tt.path, tt.mode); got != tt.want {
			t.Errorf("Withheld(%s, %o) = %v", tt.path, tt.mode, got)
		}
	}
}
