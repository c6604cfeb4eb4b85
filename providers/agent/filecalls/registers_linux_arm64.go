package filecalls

import "golang.org/x/sys/unix"

// callOf reads the call that a traced thread is about to make.
func callOf(thread int) (message, error) {
	var r unix.PtraceRegs
	err := unix.PtraceGetRegs(thread, &r)
	return message{Thread: int32(thread), Number: uint32(r.Regs[8]), Args: [6]uint64(r.Regs[:6])}, err
}

// failCall has the kernel skip that call, and return errno from it.
func failCall(thread int, errno unix.Errno) error {
	var r unix.PtraceRegs
	if err := unix.PtraceGetRegs(thread, &r); err != nil {
		return err
	}
	r.Regs[0] = -uint64(errno)
	if err := unix.PtraceSetRegs(thread, &r); err != nil {
		return err
	}
	// The call's number is a register set of its own, of one int. The kernel reads no more than that.
	const systemCall = 0x404 // NT_ARM_SYSTEM_CALL
	return unix.PtraceSetRegSetArm64(thread, systemCall, &unix.PtraceRegsArm64{Regs: [31]uint64{^uint64(0)}})
}
