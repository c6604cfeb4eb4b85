package sandbox

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hints has the kernel name the directories of a tmpfs in which something happened. A copy of /usr has
// tens of thousands of files, too many to stat after each fix. A nil *hints knows nothing.
type hints struct {
	fd int
	// dirs finds a directory by its file handle.
	dirs map[string]*node
	// broken is set once a directory could not be learned.
	broken bool
}

// newHints returns nil before Linux 5.13.
func newHints(mountpoint string) *hints {
	fd, err := unix.FanotifyInit(unix.FAN_CLOEXEC|unix.FAN_NONBLOCK|unix.FAN_REPORT_DIR_FID, unix.O_RDONLY)
	if err != nil {
		return nil
	}
	// A write through a memory map shows only when the file is closed.
	const events = unix.FAN_MODIFY | unix.FAN_CLOSE_WRITE | unix.FAN_ATTRIB | unix.FAN_CREATE | unix.FAN_DELETE | unix.FAN_MOVE | unix.FAN_ONDIR
	if unix.FanotifyMark(fd, unix.FAN_MARK_ADD|unix.FAN_MARK_FILESYSTEM, events, unix.AT_FDCWD, mountpoint) != nil {
		unix.Close(fd)
		return nil
	}
	return &hints{fd: fd, dirs: map[string]*node{}}
}

func (h *hints) learn(parent int, name string, dir *node) {
	if h == nil {
		return
	}
	if handle, _, err := unix.NameToHandleAt(parent, name, 0); err == nil {
		h.dirs[string(handle.Bytes())] = dir
	} else {
		h.broken = true
	}
}

// apply marks the directories that were named since the last call. It reports whether those are all.
// A directory that is not known is new, and is found from its parent.
func (h *hints) apply() (complete bool) {
	if h == nil {
		return false
	}
	complete = !h.broken
	buf := make([]byte, 64<<10)
	for {
		size, err := unix.Read(h.fd, buf)
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for events := buf[:size]; len(events) > 0; {
			length := binary.NativeEndian.Uint32(events)
			complete = h.mark(events[:length]) && complete
			events = events[length:]
		}
	}
}

// mark returns false for an event without a directory, which says that the queue overflowed.
func (h *hints) mark(event []byte) bool {
	// After the metadata come a record header and a file system id, then struct file_handle.
	const handleAt = int(unsafe.Sizeof(unix.FanotifyEventMetadata{})) + 4 + 8
	const bytesAt = handleAt + 8
	if len(event) < bytesAt {
		return false
	}
	size := int(binary.NativeEndian.Uint32(event[handleAt:]))
	if dir := h.dirs[string(event[bytesAt:bytesAt+size])]; dir != nil {
		for dir.hinted = true; dir != nil; dir = dir.parent {
			dir.hintedBelow = true
		}
	}
	return true
}
