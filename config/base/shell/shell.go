// Package shell holds what all the scripts that remedy writes or runs have in common. Start at Quote.
package shell

import "strings"

// Path is root's usual search path. It is fixed, since sshd, sudo and systemd each give their own.
const Path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Quote makes text one word of a POSIX shell, with nothing in it expanded.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Join makes a command line that runs exactly these arguments.
func Join(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = Quote(arg)
	}
	return strings.Join(quoted, " ")
}
