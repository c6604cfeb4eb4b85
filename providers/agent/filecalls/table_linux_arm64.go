package filecalls

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

func nativeCalls() map[uint32]call {
	return map[uint32]call{
		unix.SYS_RENAMEAT: {kind: Entry, file: operand{2, 3}, from: &operand{0, 1}},
	}
}
