package lab

import (
	"context"
	_ "embed"
	"path/filepath"
	"testing"
)

var (
	//go:embed scripts/el9.sh
	el9Script string
	//go:embed scripts/el9-layout.sh
	el9Layout string
	//go:embed scripts/el9-packaging.sh
	el9Packaging string
	//go:embed scripts/el9-packages.txt
	el9Packages string
	//go:embed scripts/sle15.sh
	sle15Script string
)

func buildEL9(ctx context.Context) (string, error) {
	built, err := reference().build(ctx)
	if err != nil {
		return "", err
	}
	args := []string{filepath.Join(built, "tree"), el9Layout, el9Packaging, el9Packages}
	return recipe{name: "el9", script: el9Script, args: args}.build(ctx)
}

// EL9 boots an EL9-shaped host: the reference host with the release files and
// /etc layout of RHEL 9, and with rpm, dnf and authselect in place of dpkg and
// apt. Its packages are the small signed ones of scripts/el9-packages.txt. It
// is not RHEL: it has no SELinux, firewall-cmd or update-crypto-policies, and
// grubby and most daemons are stand-ins.
func EL9(t testing.TB, options Options) *Host {
	t.Helper()
	Require(t)
	h, err := StartEL9(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	return h
}

// StartEL9 is [EL9] for programs other than tests.
func StartEL9(ctx context.Context, options Options) (*Host, error) {
	built, err := buildEL9(ctx)
	if err != nil {
		return nil, err
	}
	return startImage(ctx, built, options)
}

// SLE15 is [EL9] with the release files of SLE 15, and with real zypper in place of dnf. Its /etc is still RHEL's.
func SLE15(t testing.TB, options Options) *Host {
	t.Helper()
	h := EL9(t, Options{Name: options.Name})
	h.Install(t, "zypper")
	h.Run(t, sle15Script+options.Setup)
	return h
}
