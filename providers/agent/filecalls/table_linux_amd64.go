package filecalls

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

func nativeCalls() map[uint32]call {
	first, second := operand{absent, 0}, operand{absent, 1}
	return map[uint32]call{
		unix.SYS_OPEN:     {kind: Write, file: first, follow: true, openFlags: 1},
		unix.SYS_CREAT:    {kind: Write, file: first, follow: true},
		unix.SYS_UNLINK:   {kind: Entry, file: first},
		unix.SYS_RMDIR:    {kind: Entry, file: first},
		unix.SYS_MKDIR:    {kind: Create, file: first},
		unix.SYS_MKNOD:    {kind: Create, file: first},
		unix.SYS_SYMLINK:  {kind: Create, file: second},
		unix.SYS_LINK:     {kind: Create, file: second},
		unix.SYS_RENAME:   {kind: Entry, file: second, from: &first},
		unix.SYS_RENAMEAT: {kind: Entry, file: operand{2, 3}, from: &operand{0, 1}},
		unix.SYS_CHMOD:    {kind: Attrs, file: first, follow: true},
		unix.SYS_CHOWN:    {kind: Attrs, file: first, follow: true},
		unix.SYS_LCHOWN:   {kind: Attrs, file: first},
	}
}
