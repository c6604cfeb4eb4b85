package filecalls

import "golang.org/x/sys/unix"

// callOf reads the call that a traced thread is about to make.
func callOf(thread int) (message, error) {
	var r unix.PtraceRegs
	err := unix.PtraceGetRegs(thread, &r)
	return message{Thread: int32(thread), Number: uint32(r.Orig_rax), Args: [6]uint64{r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9}}, err
}

// failCall has the kernel skip that call, and return errno from it.
func failCall(thread int, errno unix.Errno) error {
	var r unix.PtraceRegs
	if err := unix.PtraceGetRegs(thread, &r); err != nil {
		return err
	}
	r.Orig_rax, r.Rax = ^uint64(0), -uint64(errno)
	return unix.PtraceSetRegs(thread, &r)
}
