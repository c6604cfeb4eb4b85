package uses

import (
	"context"
	"crypto/rsa"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
)

// SSHSettings is what sshd -T prints, by keyword in lower case.
type SSHSettings map[string][]string

// ParseSSHSettings reads the output of sshd -T.
func ParseSSHSettings(text string) SSHSettings {
	settings := SSHSettings{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 {
			settings[words[0]] = append(settings[words[0]], words[1:]...)
		}
	}
	return settings
}

func (c SSHSettings) get(keyword string) string { return strings.Join(c[keyword], " ") }

// KeyFiles lists the files in which sshd looks for a user's keys.
func (c SSHSettings) KeyFiles(user, uid, home string) (files []string) {
	for _, pattern := range c["authorizedkeysfile"] {
		name := strings.NewReplacer("%%", "%", "%h", home, "%u", user, "%U", uid).Replace(pattern)
		if !path.IsAbs(name) {
			name = path.Join(home, name)
		}
		files = append(files, name)
	}
	return files
}

// sshd asks the real one for each user's settings, once for all users whom its Match lines cannot tell apart.
type sshd struct {
	matched []string
	answers map[string]SSHSettings
}

func newSSHD() *sshd {
	d := &sshd{answers: map[string]SSHSettings{}}
	for _, line := range settings(fsys.Glob("/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d/*")...) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t,!\"=", r) })
		if len(words) > 1 && strings.EqualFold(words[0], "match") {
			d.matched = append(d.matched, words[1:]...)
		}
	}
	return d
}

// settings is empty if sshd is missing or refuses its configuration.
func (d *sshd) settings(ctx context.Context, e *entry) SSHSettings {
	var class []string
	for _, name := range append([]string{e.name}, e.groupNames...) {
		if matchesAny(d.matched, name) {
			class = append(class, name)
		}
	}
	key := strings.Join(class, " ")
	if d.answers[key] == nil {
		out, _ := ask(ctx, "sshd", "-T", "-C", "user="+e.name+",host=client,addr=203.0.113.7,laddr=203.0.113.8,lport=22")
		d.answers[key] = ParseSSHSettings(out)
	}
	return d.answers[key]
}

// matchesAny takes a pattern for user@host to match from some host.
func matchesAny(patterns []string, names ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern, _, _ = strings.Cut(pattern, "@")
		return slices.ContainsFunc(names, func(name string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
}

func keysIn(file string) (keys []ssh.PublicKey) {
	if !onLocalDisk(file) {
		return nil
	}
	for _, line := range settings(file) {
		if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *sshd) keys(ctx context.Context, e *entry) (keys []ssh.PublicKey) {
	for _, file := range d.settings(ctx, e).KeyFiles(e.name, strconv.Itoa(e.UID), e.home) {
		keys = append(keys, keysIn(file)...)
	}
	return keys
}

// refusal says why sshd lets the account in by no means, or "".
func (c SSHSettings) refusal(e *entry) string {
	everywhere := slices.DeleteFunc(slices.Clone(c["denyusers"]), func(pattern string) bool { return strings.Contains(pattern, "@") })
	switch {
	case matchesAny(everywhere, e.name):
		return "DenyUsers names it"
	case c["allowusers"] != nil && !matchesAny(c["allowusers"], e.name):
		return "AllowUsers leaves it out"
	case matchesAny(c["denygroups"], e.groupNames...):
		return "DenyGroups names a group of it"
	case c["allowgroups"] != nil && !matchesAny(c["allowgroups"], e.groupNames...):
		return "AllowGroups has no group of it"
	case e.UID == 0 && c.get("permitrootlogin") == "no":
		return "PermitRootLogin is no"
	}
	return ""
}

// suffices reports whether one of the methods is enough by itself.
func (c SSHSettings) suffices(methods ...string) bool {
	return slices.ContainsFunc(c["authenticationmethods"], func(list string) bool { return list == "any" || slices.Contains(methods, list) })
}

func (c SSHSettings) keyRefusal(e *entry) string {
	if c.get("pubkeyauthentication") == "no" {
		return "PubkeyAuthentication is no"
	}
	why := "sshd finds no key of it"
	for _, file := range c.KeyFiles(e.name, strconv.Itoa(e.UID), e.home) {
		keys := keysIn(file)
		switch {
		case len(keys) == 0:
		case !slices.ContainsFunc(keys, c.accepts):
			why = "sshd accepts no key of that type or size"
		case accessAs(e.Identity, file, Read) != nil:
			why = "it cannot read " + file
		case c.get("strictmodes") == "yes" && othersCanWrite(file, e):
			why = "others can write to " + file + ", or to a directory above it"
		default:
			return ""
		}
	}
	return why
}

func (c SSHSettings) accepts(key ssh.PublicKey) bool {
	// The keyword was renamed in OpenSSH 8.5.
	algorithms := strings.Split(c.get("pubkeyacceptedalgorithms")+","+c.get("pubkeyacceptedkeytypes"), ",")
	if plain, ok := key.(ssh.CryptoPublicKey); ok {
		if public, ok := plain.CryptoPublicKey().(*rsa.PublicKey); ok {
			least, _ := strconv.Atoi(c.get("requiredrsasize")) // older versions have none
			return public.N.BitLen() >= least && matchesAny(algorithms, ssh.KeyAlgoRSA, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512)
		}
	}
	return slices.Contains(algorithms, key.Type())
}

// othersCanWrite is sshd's StrictModes.
func othersCanWrite(name string, e *entry) bool {
	for ; ; name = path.Dir(name) {
		if info, err := os.Stat(name); err == nil {
			owner := int(info.Sys().(*syscall.Stat_t).Uid)
			if info.Mode()&0o002 != 0 || owner != 0 && owner != e.UID {
				return true
			}
		}
		if name == e.home || name == "/" {
			return false
		}
	}
}

func (c SSHSettings) passwordRefusal(e *entry) string {
	switch {
	case c.get("passwordauthentication") == "no" && c.get("kbdinteractiveauthentication") != "yes":
		return "PasswordAuthentication is no"
	case e.UID == 0 && c.get("permitrootlogin") != "yes":
		return "PermitRootLogin allows no password"
	}
	return ""
}

// ByKey is what an account loses that sshd no longer lets in with its key.
const ByKey = "its SSH login by key"

func (s *Survey) sshProbe() Probe {
	inputs := []string{"/etc/ssh", "/etc/crypto-policies", "/etc/group"}
	var homes []string
	db := readAccounts()
	for _, a := range s.others() {
		if e := db.byName[a.Name]; e != nil && a.Key != nil {
			homes, inputs = append(homes, e.home), append(inputs, path.Join(e.home, ".ssh"))
		}
	}
	return Probe{Reads: func(name string) bool { return under(inputs...)(name) || slices.Contains(homes, name) }, Try: s.trySSH}
}

func (s *Survey) trySSH(ctx context.Context) (results []Result) {
	d, db := newSSHD(), readAccounts()
	general := d.settings(ctx, &entry{name: "nobody"})
	if len(general) == 0 {
		return nil
	}
	for _, a := range s.others() {
		if e := db.byName[a.Name]; e != nil && a.LogsIn {
			results = append(results, a.trySSH(e, d.settings(ctx, e))...)
		}
	}
	if root := db.byName["root"]; root != nil && !slices.ContainsFunc(s.Accounts, func(a Account) bool { return a.Name == "root" && a.LogsIn }) {
		results = append(results, behaviour("root over SSH", "Root can no longer log in over SSH.",
			d.settings(ctx, root).refusal(root) == ""))
	}
	return append(results, s.tryForwarding(general)...)
}

func (a Account) trySSH(e *entry, c SSHSettings) (results []Result) {
	refusal := c.refusal(e)
	login := func(loses, why string, methods ...string) Result {
		if refusal != "" {
			why = refusal
		} else if why == "" && !c.suffices(methods...) {
			why = "AuthenticationMethods asks for more"
		}
		r := a.Result(loses, why == "", why)
		r.Group = "ssh " + a.Name
		return r
	}
	if a.Key != nil {
		results = append(results, login(ByKey, c.keyRefusal(e), "publickey"))
	}
	if a.Password {
		r := login("its SSH login by password", c.passwordRefusal(e), "password", "keyboard-interactive")
		if a.Key != nil {
			r.SID = sid.BehaviourChanges // it can still get in
		}
		results = append(results, r)
	}
	// What keeps an account out, or confines it, must stay.
	barrier := func(loses string, holds bool) {
		r := a.Result(loses, holds, "")
		r.SID, r.Detail = sid.RefusalLost, fmt.Sprintf("%s would lose %s.", a.Name, loses)
		results = append(results, r)
	}
	barrier("its ban from SSH", refusal != "")
	barrier("the second factor that sshd asks for", refusal != "" || !c.suffices("publickey", "password", "keyboard-interactive"))
	barrier("its forced command", c.get("forcecommand") != "none")
	barrier("its chroot", c.get("chrootdirectory") != "none")
	return append(results, a.Result("SFTP", slices.Contains(c["subsystem"], "sftp"), "sshd has no such subsystem"))
}

func (s *Survey) tryForwarding(c SSHSettings) []Result {
	forwards := c.get("disableforwarding") != "yes" && c.get("allowtcpforwarding") != "no"
	if s.Tunnels == "" {
		return []Result{behaviour("SSH tunnels", "SSH tunnels, and jumps through this host, no longer work.", forwards)}
	}
	use := state.Use{Kind: state.ServiceUse, Name: "sshd", Loses: "forwarding", Evidence: s.Tunnels}
	return []Result{{Use: use, SID: sid.PortClosed, Works: forwards}}
}
