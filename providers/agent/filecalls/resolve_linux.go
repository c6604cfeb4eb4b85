package filecalls

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/config/base/subtree"
)

// maxLinks is the kernel's limit on symbolic links in one path.
const maxLinks = 40

// memory reads up to size bytes of the caller's, stopping at the end of a mapping.
func (n *notification) memory(address uint64, size int) ([]byte, error) {
	buf := make([]byte, size)
	local := unix.Iovec{Base: &buf[0]}
	local.SetLen(size)
	page := os.Getpagesize()
	first := min(size, page-int(address%uint64(page)))
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: first}, {Base: uintptr(address) + uintptr(first), Len: size - first}}
	read, err := unix.ProcessVMReadv(int(n.pid), []unix.Iovec{local}, remote, 0)
	if err != nil {
		return nil, err
	}
	return buf[:read], nil
}

// openFlags are the flags of an open, or zero for any other call.
func (n *notification) openFlags(c call) (uint64, error) {
	if c.openFlags != 0 {
		return n.args[c.openFlags], nil
	}
	if c.openHow == 0 {
		return 0, nil
	}
	how, err := n.memory(n.args[c.openHow], 8)
	if len(how) < 8 {
		return 0, err
	}
	return binary.NativeEndian.Uint64(how), nil
}

// name reads an operand's path, if it has one. An error means that the caller cannot be inspected.
func (n *notification) name(op operand) (string, error) {
	if op.path == absent || n.args[op.path] == 0 {
		return "", nil
	}
	const usual = 256
	text, err := n.memory(n.args[op.path], usual)
	if err == nil && !bytes.Contains(text, []byte{0}) {
		text, err = n.memory(n.args[op.path], unix.PathMax)
	}
	text, _, _ = bytes.Cut(text, []byte{0})
	return string(text), err
}

// resolve finds the file that an operand with that name stands for.
func (n *notification) resolve(op operand, name string, follow bool) string {
	proc := "/proc/" + strconv.Itoa(int(n.pid))
	start := proc + "/cwd"
	if op.dirfd != absent && int32(n.args[op.dirfd]) != unix.AT_FDCWD {
		start = proc + "/fd/" + strconv.Itoa(int(int32(n.args[op.dirfd])))
	}
	switch {
	case name == "":
		return Canonical(start)
	case name[0] == '/':
		return Locate(seenBy(proc, name), follow)
	default:
		return Locate(start+"/"+name, follow)
	}
}

// socketPath finds the file that a connect names. It is empty for any other kind of address.
func (n *notification) socketPath() (string, error) {
	const familySize = 2
	address, err := n.memory(n.args[1], min(max(int(uint32(n.args[2])), 1), unix.SizeofSockaddrUnix))
	if len(address) <= familySize || binary.NativeEndian.Uint16(address) != unix.AF_UNIX || address[familySize] == 0 {
		return "", err
	}
	name, _, _ := bytes.Cut(address[familySize:], []byte{0})
	return n.resolve(operand{absent, absent}, string(name), true), nil
}

// seenBy gives a name under which remedy finds what an absolute name means to another process.
func seenBy(proc, name string) string {
	if subtree.Within(name, "/dev/stdin", "/dev/stdout", "/dev/stderr") {
		return "/dev/null"
	}
	for prefix, own := range map[string]string{"/proc/self": "", "/proc/thread-self": "", "/dev/fd": "/fd"} {
		if subtree.Within(name, prefix) {
			return proc + own + name[len(prefix):]
		}
	}
	return proc + "/root" + name
}

// Locate is Canonical for a name whose last part need not exist.
func Locate(name string, follow bool) string {
	for range maxLinks {
		dir, base := filepath.Split(strings.TrimRight(name, "/"))
		if follow || base == "." || base == ".." {
			if path := Canonical(name); path != "" {
				return path
			}
		}
		dir = Canonical(dir)
		if dir == "" {
			return ""
		}
		path := filepath.Join(dir, base)
		target, err := os.Readlink(path)
		if !follow || err != nil || subtree.Within(path, "/proc") {
			return path
		}
		// Opening a dangling link creates its target.
		name = target
		if !filepath.IsAbs(target) {
			name = dir + "/" + target
		}
	}
	return ""
}

// Canonical asks the kernel for the path of an existing file.
func Canonical(name string) string {
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	path, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	if err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return path
}
