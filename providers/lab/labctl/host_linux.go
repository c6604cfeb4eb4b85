package main

import (
	"context"
	"errors"
	"io"
	"os/exec"

	"remedy/config/base/shell"
	"remedy/providers/lab"
)

// hostKind is the flag that chooses a host.
type hostKind string

const (
	container hostKind = ""
	web       hostKind = "--web"
	el9       hostKind = "--el9"
	vm        hostKind = "--vm"
	strict    hostKind = "--strict"
)

// entrance is how another process gets into a host.
type entrance struct {
	lab.Endpoint
	// Cgroup is empty for a virtual machine.
	Cgroup string
}

func (k hostKind) start(ctx context.Context) (entrance, io.Closer, error) {
	if k == vm || k == strict {
		boot := lab.StartVM
		if k == strict {
			boot = lab.StartStrict
		}
		machine, err := boot(ctx)
		if err != nil {
			return entrance{}, nil, err
		}
		return entrance{Endpoint: machine.Endpoint}, machine, nil
	}
	boot := lab.Start
	if k == el9 {
		boot = lab.StartEL9
	}
	host, err := boot(ctx, lab.Options{})
	if err != nil {
		return entrance{}, nil, err
	}
	if k == web {
		if err := host.MoveIn(ctx, lab.Web()); err != nil {
			return entrance{}, nil, errors.Join(err, host.Close())
		}
	}
	return entrance{host.Endpoint, host.Cgroup()}, host, nil
}

func (k hostKind) content() (product, profile string) {
	if k == el9 {
		return "rhel9", "stig"
	}
	return "debian13", "cis_level2_server"
}

func (e entrance) command(ctx context.Context, argv []string) *exec.Cmd {
	if e.Cgroup != "" {
		return lab.Enter(ctx, e.Cgroup, argv...)
	}
	return e.SSHCommand(ctx, lab.Root, shell.Join(argv))
}
