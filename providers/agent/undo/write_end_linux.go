package undo

import (
	"errors"
	"time"

	"remedy/planner/platform"
	"remedy/providers/agent/filecalls"
)

// end takes the image of source for that of path after the write.
func (r *Recording) end(path, source string) error {
	var content contentReader
	if r.paths[keyOf(path)].whole {
		content = r.pack.keepText
		_ = r.root.flush(source) // it may be unreadable; the end of the fix flushes again, and reports
	}
	im, err := r.root.inspect(source, content)
	// A file that cannot be read could get no second before-image, so its first goes on serving.
	if err != nil || im.Hash == im.unreadHash() {
		return err
	}
	im.Path = rawText(path)
	return r.endAs(im)
}

// endWith ends a write that this process has just made. Someone else may have written again already, so the
// image is not read from the host.
func (r *Recording) endWith(written image) error {
	now, err := r.root.inspect(written.path(), nil)
	text, ok := r.root.text(written)
	written.Inode, written.Ctime, written.Offset = now.Inode, now.Ctime, notKept
	if !r.paths[keyOf(written.path())].whole {
		written.Hash = ""
	}
	if ok && written.Hash != "" {
		written.Offset = r.pack.addText(written.Hash, text)
	}
	return errors.Join(err, r.endAs(written))
}

// cancel ends a write that was not made.
func (r *Recording) cancel(path string) error {
	key := keyOf(path)
	round := r.paths[key].round
	r.paths[key] = pathState{round: round + 1}
	return r.append(entry{image: image{Path: rawText(path)}, Round: round, Cancelled: true}, false)
}

func (r *Recording) endAs(im image) error {
	key := keyOf(im.path())
	round := r.paths[key].round
	if err := r.append(entry{image: im, Round: round, Ended: true}, false); err != nil {
		return err
	}
	r.paths[key] = pathState{round: round + 1}
	delete(r.pending, im.path())
	return nil
}

const (
	// lookEvery is how soon the end of a write is seen, if the fix makes no other call.
	lookEvery = 10 * time.Millisecond
	// maxPending bounds the writes whose end is looked for. Others end with the fix.
	maxPending = 64
)

// awaitEnd has the image from after a write taken as soon as the write is over. A fix may run on for minutes, and
// what someone else writes to the file in that time is not the fix's.
func (r *Recording) awaitEnd(call filecalls.Call, manager string) {
	_, pending := r.pending[call.Path]
	delete(r.pending, call.Path)
	class := platform.Classify(call.Path)
	worthIt := call.Kind == filecalls.Write && class&(platform.Log|platform.Temporary|platform.Cache) == 0 ||
		call.Kind == filecalls.Attrs && (pending || class&platform.Config != 0)
	if !worthIt || manager != "" || !r.paths[keyOf(call.Path)].open || len(r.pending) >= maxPending {
		return
	}
	r.pending[call.Path] = call.Caller
	if r.looking == nil {
		r.looking = time.AfterFunc(lookEvery, r.look)
	}
}

func (r *Recording) look() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endFinishedWrites(filecalls.Call{})
	r.looking = nil
	if len(r.pending) > 0 {
		r.looking = time.AfterFunc(lookEvery, r.look)
	}
}

// endFinishedWrites ends the pending writes that are over, but for those that the next call goes on with.
func (r *Recording) endFinishedWrites(next filecalls.Call) {
	for path, writer := range r.pending {
		goesOn := path == next.Path || next.From != nil && path == *next.From
		if goesOn || writer.PID != next.Caller.PID && !writer.Returned() {
			continue
		}
		switch writers := r.root.writers(path); {
		case writers == inUse:
		case writers == unknownUse || !r.hasOneName(path) || r.notes.covers(path):
			delete(r.pending, path)
		default:
			_ = r.end(path, path) // then it ends with the fix
			delete(r.pending, path)
		}
	}
}
