// Package filecalls shows what the processes of a fix are about to change, call by call, through a seccomp
// filter. Start at Watcher.
package filecalls

// Kind is what a system call does.
type Kind int

// The kinds of call. The first four change a file.
const (
	Create  Kind = iota + 1 // mkdir, mknod, link: the call fails if the name is taken
	Attrs                   // chmod, chown, setxattr
	Write                   // open for writing, truncate
	Entry                   // unlink, rename
	Connect                 // to the Unix socket at Path
	Netlink                 // open a socket to the part of the kernel that Number names
	Mount                   // mount, remount or unmount
	Signal                  // to the process Number
)

// Call is one system call that waits to go ahead.
type Call struct {
	Kind   Kind
	Caller Caller
	// Path is canonical. It is empty if a directory on the way is missing, or if the call is not about a file.
	Path string
	// From is the old name in a rename, in the same form. Exchange says that the two swap.
	From     *string
	Exchange bool
	// NoReplace says that a rename fails if Path is taken, as mv's first try does.
	NoReplace bool
	Number    int
	// Unseen says that the caller could not be inspected, so that the call may concern any file.
	Unseen bool
}

// Caller is the thread that makes a call.
type Caller struct {
	PID    int
	number uint32 // of the system call
}
