package undo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/config/scap"
	"remedy/providers/journal"
)

const (
	// maxKept is the largest file that a fix may change. Without a copy there is no undo.
	maxKept = 1 << 30
	// maxText is the largest file that is merged.
	maxText = 16 << 20
	// notKept is the Offset of content that is not in the pack.
	notKept = -1
	// Headroom is the disk space that before-images leave to the host.
	Headroom = 32 << 20
)

// pack holds the contents of a run's images, end to end in one plain file:
// one fsync covers them all, and a scanner finds no setuid or unowned copies.
type pack struct {
	file    *os.File
	offsets map[scap.Digest]int64
	dirty   bool
}

func packPath(runDir string) string { return filepath.Join(runDir, "pack") }

// openPack opens a run's pack for adding to.
func openPack(runDir string) (*pack, error) {
	file, err := os.OpenFile(packPath(runDir), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &pack{file: file, offsets: map[scap.Digest]int64{}}, errors.Join(err, journal.SyncDir(runDir))
}

// keepText is keep for the content that a merge can use. Of any other it notes only the Hash, and no offset.
func (p *pack) keepText(im *image, pinned string) error {
	im.Offset = notKept
	if _, isText := readText(pinned); isText && p.keep(im, pinned) == nil {
		return nil
	}
	return im.hash(pinned)
}

// readText returns the content of a file that is small enough to merge, and not binary.
func readText(pinned string) (text string, ok bool) {
	f, err := os.OpenFile(pinned, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return "", false
	}
	content, err := io.ReadAll(io.LimitReader(f, maxText+1))
	return string(content), err == nil && isText(string(content))
}

func isText(content string) bool {
	return len(content) <= maxText && !strings.Contains(content, "\x00")
}

// keep adds a regular file's content, and notes in im where it is.
func (p *pack) keep(im *image, pinned string) error {
	if im.Size > maxKept {
		return fmt.Errorf("%w: before-images are limited to %d MiB a file", unix.EFBIG, maxKept>>20)
	}
	if err := im.copyTo(io.Discard, pinned); err != nil {
		return err
	}
	offset, known := p.offsets[im.Hash]
	if !known {
		var err error
		offset, err = p.add(im.Size, func(w io.Writer) error { return im.copyTo(w, pinned) })
		if err != nil {
			return err
		}
		p.offsets[im.Hash] = offset
	}
	im.Offset = offset
	return nil
}

// addText returns the offset of a text, or notKept if there is no room for it.
func (p *pack) addText(hash scap.Digest, text string) int64 {
	if offset, known := p.offsets[hash]; known {
		return offset
	}
	offset, err := p.add(int64(len(text)), func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
	if err != nil {
		return notKept
	}
	p.offsets[hash] = offset
	return offset
}

func (p *pack) add(size int64, fill func(io.Writer) error) (int64, error) {
	if FreeSpace(p.file.Name()) < size+Headroom {
		return 0, fmt.Errorf("%w for before-images in %s", unix.ENOSPC, filepath.Dir(p.file.Name()))
	}
	// A run may have an agent for each of its connections.
	fd := int(p.file.Fd())
	if err := unix.Flock(fd, unix.LOCK_EX); err != nil {
		return 0, err
	}
	defer unix.Flock(fd, unix.LOCK_UN) //nolint:errcheck // closing the file unlocks it too
	offset, err := p.file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	p.dirty = true
	if err := fill(p.file); err != nil {
		return 0, errors.Join(err, p.file.Truncate(offset))
	}
	return offset, nil
}

func (p *pack) sync() error {
	if !p.dirty {
		return nil
	}
	err := p.file.Sync()
	p.dirty = err != nil
	return err
}

// unpack writes the content of im to w. It fails, after writing, if the pack is damaged.
func unpack(w io.Writer, im image) error {
	if im.merged != nil {
		_, err := io.WriteString(w, *im.merged)
		return err
	}
	f, err := os.Open(packPath(im.runDir))
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, sum), io.NewSectionReader(f, im.Offset, im.Size)); err != nil {
		return err
	}
	if digest(sum.Sum(nil)) != im.Hash {
		return errors.New("its before-image is damaged")
	}
	return nil
}

// FreeSpace is what root may still write to the file system of path.
func FreeSpace(path string) int64 {
	var st unix.Statfs_t
	if unix.Statfs(path, &st) != nil || st.Blocks == 0 {
		return 1 << 62 // it does not say; a write will
	}
	return int64(st.Bfree) * int64(st.Bsize) //nolint:unconvert // narrower on some CPUs
}
