// Labctl runs a throwaway host for the demo and for work by hand.
//
//	labctl up DIR               boot a container, and write a configuration for it into DIR
//	labctl up --web DIR         the same with a web host that people live in
//	labctl up --el9 DIR         the same with the container that is shaped like RHEL 9
//	labctl up --vm DIR          the same with a virtual machine, for which the configuration has no snapshot
//	labctl up --strict DIR      the same with the virtual machine that is laid out as a STIG demands
//	labctl exec DIR COMMAND...  run a command in it, as root
//	labctl try DIR              do all that the people of a web host do, and print what fails
//	labctl down DIR             destroy it
//	labctl with DIR COMMAND...  up, run a command on this machine, down
//	labctl content PRODUCT      print the path of a datastream, such as debian13
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"remedy/providers/lab"
)

const usage = "usage: labctl up [--web | --el9 | --vm | --strict] DIR | exec DIR COMMAND... | try DIR | down DIR | with DIR COMMAND... | content PRODUCT"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // only the user's own command is passed on bare
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "labctl:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return errors.New(usage)
	}
	verb, kind := args[0], hostKind(args[1])
	if (kind == web || kind == el9 || kind == vm || kind == strict) && len(args) > 2 {
		args = args[1:]
	} else {
		kind = container
	}
	dir, command := workDir(args[1]), args[2:]
	switch {
	case verb == "up" && len(command) == 0:
		return dir.up(kind)
	case verb == "hold" && len(command) == 0: // what up leaves running
		return dir.hold(ctx, kind)
	case verb == "down" && len(command) == 0:
		return dir.down(ctx)
	case verb == "exec" && len(command) > 0:
		return dir.exec(ctx, command)
	case verb == "try" && len(command) == 0:
		return dir.exec(ctx, []string{"bash", "-ec", lab.Web().Script("try")})
	case verb == "with" && len(command) > 0:
		return dir.with(ctx, kind, func() error { return attached(exec.Command(command[0], command[1:]...)) })
	case verb == "content" && len(command) == 0:
		path, err := lab.Datastream(ctx, args[1])
		if err == nil {
			fmt.Println(path)
		}
		return err
	}
	return errors.New(usage)
}

func attached(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
