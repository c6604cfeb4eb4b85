package sandbox

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"remedy/planner/state"
)

// call is one run of a recorded tool. The process that stands in for the tool sends it to process 1.
type call struct {
	// Tool is the name it was called by. It is empty in the call that ends a transaction.
	Tool string
	// Real is the path of the real tool.
	Real  string
	Args  []string
	Dir   string
	Env   []string
	Input string
	// Method is set, and no more but Env, in the call of a stand-in for a package manager's helper.
	Method string
}

// reply tells the stand-in what to do.
type reply struct {
	Out, Err string
	Status   int
	// RunReal has it run the real tool, with Args and with Env added.
	RunReal   bool
	Args, Env []string
	// Instead is another program to run in the real tool's place.
	Instead string
	// Transaction says that the real tool changes packages, and that process 1 must hear when it ends.
	Transaction bool
}

func runReal(args ...string) reply { return reply{RunReal: true, Args: args} }

func failure(status int, words ...string) reply {
	return reply{Status: status, Err: strings.Join(words, " ") + "\n"}
}

func (c call) has(options ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(options, arg) })
}

// operands returns the arguments that are neither options nor the values of the options named.
func (c call) operands(valued ...string) []string {
	var found []string
	for i, arg := range c.Args {
		if (!strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "-.")) && (i == 0 || !slices.Contains(valued, c.Args[i-1])) {
			found = append(found, arg)
		}
	}
	return found
}

// values returns the comma-separated values of an option, as -o X, -oX, --options X or --options=X.
func (c call) values(short, long string) []string {
	var found []string
	for i, arg := range c.Args {
		value, ok := strings.CutPrefix(arg, long+"=")
		if !ok && arg != short {
			value, ok = strings.CutPrefix(arg, short)
		}
		if (arg == short || arg == long) && i+1 < len(c.Args) {
			value, ok = c.Args[i+1], true
		}
		if ok {
			found = append(found, strings.Split(value, ",")...)
		}
	}
	return found
}

func (c call) String() string { return strings.Join(append([]string{c.Tool}, c.Args...), " ") }

func unmodelled(b *Box, c call) reply {
	b.record(state.CommandEffect, c.String())
	b.guessed = true
	return reply{}
}

func unmodelledIf(words ...string) recorder {
	return func(b *Box, c call) reply {
		if c.has(words...) {
			return unmodelled(b, c)
		}
		return runReal(c.Args...)
	}
}

func unmodelledUnless(words ...string) recorder {
	return func(b *Box, c call) reply {
		if c.has(words...) {
			return runReal(c.Args...)
		}
		return unmodelled(b, c)
	}
}

// modules leaves questions to the real tool, which cannot load or unload anything here.
func (b *Box) modules(c call) reply {
	if c.Tool == "modprobe" && c.has("-n", "--dry-run", "--show", "-c", "--showconfig", "--show-config", "-D", "--show-depends", "-V",
		"--version") {
		return runReal(c.Args...)
	}
	if c.Tool == "rmmod" || c.has("-r", "--remove") {
		loaded := func(name string) bool {
			_, err := os.Stat("/sys/module/" + strings.ReplaceAll(name, "-", "_") + "/initstate")
			return err == nil
		}
		if !slices.ContainsFunc(c.operands(), loaded) {
			return runReal(c.Args...)
		}
	}
	return unmodelled(b, c)
}

func (b *Box) startRecorders() error {
	listener, err := net.Listen("unix", socketPath)
	if err != nil {
		return err
	}
	go acceptAll(listener, b.answer)
	// Package scripts and healthchecks may call a tool as another user.
	return errors.Join(os.Chmod(socketPath, 0o666), os.Mkdir(realDir, 0o755), b.coverTools())
}

func acceptAll(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go serve(conn)
	}
}

func (b *Box) answer(conn net.Conn) {
	defer conn.Close()
	var c call
	if err := gob.NewDecoder(conn).Decode(&c); err != nil {
		return
	}
	if c.Method != "" {
		b.serveFetch(c, conn)
		return
	}
	_ = gob.NewEncoder(conn).Encode(b.dispatch(c)) // the caller may have been killed
}

func (b *Box) dispatch(c call) reply {
	b.mu.Lock()
	defer b.mu.Unlock()
	if record := recorders()[c.Tool]; record != nil {
		r := record(b, c)
		if r.Transaction {
			b.transactions = append(b.transactions, period{from: fileClock()})
		}
		return r
	}
	return outcome(b.endTransaction())
}

// standIn is the process that runs in a tool's place. args[0] is the path that it was called by.
func standIn(args []string, std Streams) (int, error) {
	if path.Dir(args[0]) == fetchDir {
		return 0, fetchStandIn(path.Base(args[0]), std)
	}
	file, err := filepath.EvalSymlinks(args[0])
	if err != nil {
		return 1, err
	}
	c := call{Tool: path.Base(args[0]), Real: path.Join(realDir, path.Base(file)), Args: args[1:], Env: os.Environ()}
	r := runReal(c.Args...)
	if recorders()[c.Tool] != nil {
		c.Dir, _ = os.Getwd() // it may have been removed
		if c.readsInput() {
			input, err := io.ReadAll(std.In)
			if err != nil {
				return 1, err
			}
			c.Input = string(input)
		}
		r, err = ask(c)
		if err != nil {
			return 1, err
		}
	}
	fmt.Fprint(std.Out, r.Out)
	fmt.Fprint(std.Err, r.Err)
	if !r.RunReal {
		return r.Status, nil
	}
	cmd := &exec.Cmd{Path: cmp.Or(r.Instead, c.Real), Args: append(args[:1:1], r.Args...), Env: append(c.Env, r.Env...), Stdin: std.In,
		Stdout: std.Out, Stderr: std.Err}
	if !r.Transaction {
		return 1, syscall.Exec(cmd.Path, cmd.Args, cmd.Env)
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 1, err
	}
	_, err = ask(call{})
	return cmd.ProcessState.ExitCode(), err
}

func ask(c call) (r reply, err error) {
	conn, err := net.Dial("unix", socketPath)
	if err != nil {
		return r, fmt.Errorf("not in a sandbox: %w", err)
	}
	defer conn.Close()
	if err := gob.NewEncoder(conn).Encode(c); err != nil {
		return r, err
	}
	err = gob.NewDecoder(conn).Decode(&r)
	return r, err
}
