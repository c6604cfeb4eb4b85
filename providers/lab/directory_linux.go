package lab

import (
	_ "embed"
	"testing"
)

//go:embed scripts/directory.sh
var directoryScript string

// Dana is the user of the directory.
const Dana User = "dana"

// DanaPassword is what sudo asks her for.
const DanaPassword = "Kestrel-over-9-fields"

// JoinDirectory gives a fresh container SSSD, and an LDAP server that has [Dana] with her key and her right to sudo.
func (h *Host) JoinDirectory(t testing.TB) {
	t.Helper()
	h.Install(t, directoryPackages()...)
	h.Run(t, joinDirectory())
}

func directoryPackages() []string {
	return []string{"slapd", "sssd-ldap", "libnss-sss", "libpam-sss", "libsss-sudo", "cracklib-runtime", "wamerican"}
}

func joinDirectory() string { return "PASSWORD=" + DanaPassword + "\n" + directoryScript }
