package effect

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"remedy/planner/edit"
	"remedy/providers/system/editor"
)

// sshd asks for the value outside any Match block, and then for a connection that each block with the key would take.
func (j *Judge) sshd(s edit.Setting) Answer {
	lines, err := editor.Assignments(s)
	value, ok := j.sshdValue(s.Key, stranger())
	if err != nil || !ok {
		return unknown()
	}
	answer := j.sshdGlobal(s, value, lines)
	for _, line := range lines {
		if line.Match == "" || allows(s.Want, line.Value) {
			continue
		}
		// Where no connection can be made up, as for a group without members, the line speaks for itself.
		value := line.Value
		if connection, ok := connectionFor(line.Match); ok {
			asked, _ := j.sshdValue(s.Key, connection)
			value = cmp.Or(asked, value)
		}
		switch {
		case j.sshdAllows(s, value):
		case s.Want.Incomplete:
			answer = answer.and(unknown())
		default:
			answer = answer.and(mendable("under Match %s sshd has %s, from %s", j.quote(line.Match), j.quote(s.Key+" "+value), line.Place))
		}
	}
	return answer
}

func (j *Judge) sshdGlobal(s edit.Setting, value string, lines []editor.Assignment) Answer {
	if j.sshdAllows(s, value) {
		return holds()
	}
	has := "sshd has " + j.quote(s.Key+" "+value)
	first := slices.IndexFunc(lines, func(a editor.Assignment) bool { return a.Match == "" })
	switch {
	case slices.ContainsFunc(sshdOptions(), func(option string) bool { return strings.Contains(strings.ToLower(option), strings.ToLower(s.Key)) }):
		return blocked("%s, from an option that it is started with", has)
	case s.Want.Incomplete:
		return unknown()
	case first < 0:
		return mendable("%s, since it reads no line that sets it for everyone", has)
	case allows(s.Want, lines[first].Value):
		return blocked("%s, in spite of %s", has, lines[first].Place)
	}
	return mendable("%s, from %s, which it reads first", has, lines[first].Place)
}

// sshdAllows lets sshd spell the wanted value too, since it prints 1G as a number and prohibit-password as its synonym.
func (j *Judge) sshdAllows(s edit.Setting, value string) bool {
	if allows(s.Want, value) {
		return true
	}
	wanted, ok := j.sshdValue(s.Key, stranger(), "-o", s.Key+"="+s.Want.Value)
	return ok && wanted == value
}

// sshdValue is not ok for a key that this sshd does not print, as one that it no longer has.
func (j *Judge) sshdValue(key string, c connection, first ...string) (value string, ok bool) {
	args := slices.Concat([]string{"sshd", "-T", "-C", c.String()}, first, sshdOptions())
	settings, ok := j.ask(args...)
	if !ok {
		// From OpenSSH 9.3 this does without host keys and /run/sshd, which a stopped sshd may lack.
		settings, _ = j.ask(append(args, "-G")...)
	}
	for line := range strings.Lines(settings) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.EqualFold(name, key) {
			return value, true
		}
	}
	return "", false
}

// sshdOptions returns the -o options that Debian's and Red Hat's units give sshd. They outrank its files.
func sshdOptions() (options []string) {
	for _, value := range []string{variable("/etc/default/ssh", "SSHD_OPTS"), variable("/etc/sysconfig/sshd", "OPTIONS")} {
		args, _ := shell.Fields(value, func(string) string { return "" }) // what cannot be split gives no option
		for i, arg := range args {
			if option, ok := strings.CutPrefix(arg, "-o"); ok && option != "" {
				options = append(options, arg)
			} else if ok && i+1 < len(args) {
				options = append(options, arg+args[i+1])
			}
		}
	}
	return options
}

// connection is what sshd's Match lines look at. Nothing connects: sshd only compares these with its patterns.
type connection struct{ user, host, address, localAddress, localPort string }

// stranger is a connection that no Match block is likely to name. Before OpenSSH 8.1, sshd -T needs one.
func stranger() connection {
	return connection{"remedy-stranger", "stranger.invalid", "192.0.2.254", "192.0.2.253", "1"}
}

func (c connection) String() string {
	return fmt.Sprintf("user=%s,host=%s,addr=%s,laddr=%s,lport=%s", c.user, c.host, c.address, c.localAddress, c.localPort)
}

// connectionFor makes up a connection that meets the criteria of a Match line.
func connectionFor(criteria string) (c connection, ok bool) {
	c = stranger()
	words := strings.FieldsFunc(criteria, func(r rune) bool { return strings.ContainsRune(" \t=\"", r) })
	if len(words) == 1 && strings.EqualFold(words[0], "all") {
		return c, true
	}
	for ; len(words) >= 2; words = words[2:] {
		example := exampleOf(words[1])
		switch strings.ToLower(words[0]) {
		case "user":
			c.user = example
		case "host":
			c.host = example
		case "address":
			c.address = example
		case "localaddress":
			c.localAddress = example
		case "localport":
			c.localPort = example
		case "group":
			example = memberOf(example)
			c.user = example
		default:
			return c, false
		}
		if example == "" {
			return c, false
		}
	}
	return c, len(words) == 0
}

// exampleOf returns a text that a list of patterns matches. It is empty for a list with exceptions.
func exampleOf(patterns string) string {
	if strings.Contains(patterns, "!") {
		return ""
	}
	first, _, _ := strings.Cut(patterns, ",")
	if network, err := netip.ParsePrefix(first); err == nil {
		return network.Addr().String()
	}
	return strings.NewReplacer("*", "1", "?", "1").Replace(first)
}

// memberOf returns a local user who is listed in the group, or "".
func memberOf(group string) string {
	for _, line := range linesOf("/etc/group") {
		if fields := strings.Split(line, ":"); len(fields) == 4 && fields[0] == group {
			first, _, _ := strings.Cut(fields[3], ",")
			return first
		}
	}
	return ""
}
