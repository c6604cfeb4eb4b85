package filecalls

import (
	"golang.org/x/sys/unix"
)

// absent stands for an argument that a system call does not have.
const absent = -1

// operand says which arguments of a system call name a file.
type operand struct{ dirfd, path int }

// call describes a system call.
type call struct {
	kind   Kind
	file   operand
	follow bool     // a final symbolic link, unless atFlags says not to
	from   *operand // the old name, for a rename
	// These are argument numbers. No call has its flags first, so zero means none.
	openFlags, openHow, atFlags, renameFlags int
}

// writing is the open flags with which a file can change.
const writing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// watchedCalls are the calls of this CPU by number, or nil if its table is not known. None may be one that
// os/exec makes between fork and exec, such as chdir or execve: the runtime may be unable to run the listener then.
func watchedCalls() map[uint32]call {
	calls := nativeCalls()
	if calls == nil {
		return nil
	}
	byPath, byFD, byAt := operand{absent, 0}, operand{0, absent}, operand{0, 1}
	for number, c := range map[uint32]call{
		unix.SYS_OPENAT:        {kind: Write, file: byAt, follow: true, openFlags: 2},
		unix.SYS_OPENAT2:       {kind: Write, file: byAt, follow: true, openHow: 2},
		unix.SYS_TRUNCATE:      {kind: Write, file: byPath, follow: true},
		unix.SYS_UNLINKAT:      {kind: Entry, file: byAt},
		unix.SYS_MKDIRAT:       {kind: Create, file: byAt},
		unix.SYS_MKNODAT:       {kind: Create, file: byAt},
		unix.SYS_SYMLINKAT:     {kind: Create, file: operand{1, 2}},
		unix.SYS_LINKAT:        {kind: Create, file: operand{2, 3}},
		unix.SYS_RENAMEAT2:     {kind: Entry, file: operand{2, 3}, from: &byAt, renameFlags: 4},
		unix.SYS_FCHMOD:        {kind: Attrs, file: byFD},
		unix.SYS_FCHMODAT:      {kind: Attrs, file: byAt, follow: true},
		unix.SYS_FCHMODAT2:     {kind: Attrs, file: byAt, follow: true, atFlags: 3},
		unix.SYS_FCHOWN:        {kind: Attrs, file: byFD},
		unix.SYS_FCHOWNAT:      {kind: Attrs, file: byAt, follow: true, atFlags: 4},
		unix.SYS_SETXATTR:      {kind: Attrs, file: byPath, follow: true},
		unix.SYS_LSETXATTR:     {kind: Attrs, file: byPath},
		unix.SYS_FSETXATTR:     {kind: Attrs, file: byFD},
		unix.SYS_SETXATTRAT:    {kind: Attrs, file: byAt, follow: true, atFlags: 2},
		unix.SYS_REMOVEXATTR:   {kind: Attrs, file: byPath, follow: true},
		unix.SYS_LREMOVEXATTR:  {kind: Attrs, file: byPath},
		unix.SYS_FREMOVEXATTR:  {kind: Attrs, file: byFD},
		unix.SYS_REMOVEXATTRAT: {kind: Attrs, file: byAt, follow: true, atFlags: 2},
		unix.SYS_CONNECT:       {kind: Connect},
		unix.SYS_SOCKET:        {kind: Netlink},
		unix.SYS_KILL:          {kind: Signal},
		unix.SYS_MOUNT:         {kind: Mount},
		unix.SYS_UMOUNT2:       {kind: Mount},
		unix.SYS_MOUNT_SETATTR: {kind: Mount},
		unix.SYS_MOVE_MOUNT:    {kind: Mount},
		unix.SYS_FSPICK:        {kind: Mount},
	} {
		calls[number] = c
	}
	return calls
}

// filter is a seccomp program that takes the action for the calls, and lets all else through.
func filter(calls map[uint32]call, action uint32) []unix.SockFilter {
	const (
		load   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		hasAny = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
		// Offsets in struct seccomp_data. Both known CPUs keep an argument's low half first.
		numberAt, archAt, argsAt = 0, 4, 16
		negative                 = 1 << 31
	)
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	notify := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	program := []unix.SockFilter{{Code: load, K: archAt}, {Code: equals, K: nativeArch, Jt: 1}, allow, {Code: load, K: numberAt}}
	for number, c := range calls {
		then := []unix.SockFilter{notify}
		switch {
		case c.openFlags != 0:
			then = []unix.SockFilter{{Code: load, K: uint32(argsAt + 8*c.openFlags)}, {Code: hasAny, K: writing, Jf: 1}, notify, allow}
		case c.kind == Netlink:
			then = []unix.SockFilter{{Code: load, K: argsAt}, {Code: equals, K: unix.AF_NETLINK, Jf: 1}, notify, allow}
		case c.kind == Signal: // to one process, and not to a group
			then = []unix.SockFilter{{Code: load, K: argsAt}, {Code: hasAny, K: negative, Jt: 1}, notify, allow}
		}
		program = append(program, unix.SockFilter{Code: equals, K: number, Jf: uint8(len(then))})
		program = append(program, then...)
	}
	return append(program, allow)
}
