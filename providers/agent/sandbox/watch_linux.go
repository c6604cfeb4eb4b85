package sandbox

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// watch finds the paths of a tree that were touched since its last scan. It costs one stat a file,
// and lists only the directories that changed.
type watch struct {
	dir    *os.File
	tree   node
	newest int64 // the latest change time seen
	// hints, if set, spare the stats in directories where nothing happened.
	hints     *hints
	selective bool
}

type node struct {
	inode    uint64
	changed  int64
	children map[string]*node
	parent   *node
	// hinted says that a hint named this directory, and hintedBelow that one named it or one below it.
	hinted, hintedBelow bool
}

// scan calls touched with each path, from the top of the tree and with a leading slash, that changed,
// came or went. fresh is set for a directory that was not there before.
func (w *watch) scan(touched func(path string, fresh bool)) error {
	w.selective = w.hints.apply()
	if err := w.visit(int(w.dir.Fd()), ".", "", "", &w.tree, touched); err != nil {
		return err
	}
	awaitTick(w.newest)
	return nil
}

// fileClock is the time that a file written now gets, at the least.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // every kernel has this clock
	return now.Nano()
}

// awaitTick waits until a change is sure to get a later time than past. File times move in ticks.
func awaitTick(past int64) {
	for tries := 0; tries < 20 && fileClock() <= past; tries++ {
		time.Sleep(time.Millisecond)
	}
}

// visit examines entry of the directory parent. Its path is dir+name, put together only if needed.
func (w *watch) visit(parent int, entry, dir, name string, n *node, touched func(string, bool)) error {
	var st unix.Stat_t
	if err := unix.Fstatat(parent, entry, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &os.PathError{Op: "stat", Path: dir + name, Err: err}
	}
	isDir, fresh := st.Mode&unix.S_IFMT == unix.S_IFDIR, st.Ino != n.inode
	changed := fresh || st.Ctim.Nano() != n.changed
	if changed {
		if fresh {
			n.forget(dir+name, touched)
		}
		n.inode, n.changed, w.newest = st.Ino, st.Ctim.Nano(), max(w.newest, st.Ctim.Nano())
		touched(dir+name, fresh && isDir)
	}
	skim, hintedBelow := w.selective && !changed && !n.hinted, n.hintedBelow
	n.hinted, n.hintedBelow = false, false
	if !isDir || !changed && len(n.children) == 0 || skim && !hintedBelow {
		return nil
	}
	if fresh {
		w.hints.learn(parent, entry, n)
	}
	fd, err := unix.Openat(parent, entry, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: dir + name, Err: err}
	}
	defer unix.Close(fd)
	inside := dir + name + "/"
	if changed {
		if err := n.list(fd); err != nil {
			return &os.PathError{Op: "list", Path: inside, Err: err}
		}
	}
	for name, child := range n.children {
		if skim && !child.hintedBelow {
			continue
		}
		if err := w.visit(fd, name, inside, name, child, touched); errors.Is(err, unix.ENOENT) {
			child.forget(inside+name, touched)
			touched(inside+name, false)
			delete(n.children, name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// list adds a node for each new name in the directory.
func (n *node) list(fd int) error {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	var buf [8192]byte
	for {
		size, err := unix.ReadDirent(fd, buf[:])
		if err != nil || size == 0 {
			return err
		}
		_, _, names := unix.ParseDirent(buf[:size], -1, nil)
		for _, name := range names {
			if n.children[name] == nil {
				n.children[name] = &node{parent: n}
			}
		}
	}
}

// forget reports all that was below the node as gone.
func (n *node) forget(path string, touched func(string, bool)) {
	for name, child := range n.children {
		child.forget(path+"/"+name, touched)
		touched(path+"/"+name, false)
	}
	n.children = nil
}
