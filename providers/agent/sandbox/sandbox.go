// Package sandbox runs fixes on a throwaway copy of the host.
//
// The agent calls [Survey] once and [Start] for each sandbox. Start runs the same binary as process 1
// of new mount, pid, network, UTS and IPC namespaces, where [Main] builds a copy-on-write root and
// serves operations. Whatever they start is contained: it has no network, no devices, no way to the
// host's daemons, and none of the capabilities that act on the kernel. A [Box] tells them what changed.
//
// Tools that act on the running system (systemctl, mount, modprobe) are replaced by recorders, which
// note the effect and answer from a model. Recorders only report: the namespaces contain.
//
// [StartImage] puts the same walls around a mounted image, and keeps what is written.
//
// The sandbox guards against what a fix does by design or by accident. It is no defence against a
// hostile configuration, whose checks run as root on the host anyway.
package sandbox

import (
	"io"

	"remedy/config/base/errcode"
)

// Verb is the hidden command-line verb that leads to [Main].
const Verb = "sandbox"

var (
	// ErrUnavailable is wrapped, with the reason, when the host cannot give a sandbox.
	ErrUnavailable = errcode.New("no-sandbox", "no sandbox")
	// ErrFull means that the sandbox has used its share of the host's memory.
	ErrFull = errcode.New("sandbox-full", "the fixes need more memory than the host, or remedy's cgroup, can spare")
)

// Options adjust a sandbox.
type Options struct {
	// Light matters only where the overlay file system is not loaded, so that writable trees must be
	// copied. It leaves /usr and most of /var read-only: set-up is quick, and packages cannot change.
	Light bool
}

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}
