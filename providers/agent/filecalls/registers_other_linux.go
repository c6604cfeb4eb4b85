//go:build !amd64 && !arm64

package filecalls

import "golang.org/x/sys/unix"

func callOf(int) (message, error) { return message{}, unix.ENOSYS }

func failCall(int, unix.Errno) error { return unix.ENOSYS }
