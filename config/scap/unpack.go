package scap

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/cosnicolaou/pbzip2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most that a file may hold, before or after decompression. RHEL 9's datastream has 29 MB.
const MaxSize = 256 << 20

// ErrTooLarge means that a file, or what it expands to, is past MaxSize.
var ErrTooLarge = fmt.Errorf("the content is larger than the limit of %d MiB", MaxSize>>20)

func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: %w", name, ErrTooLarge)
	}
	data, err := ReadLimited(file, info.Size())
	if errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return data, err
}

// ReadLimited reads all of r, or fails with ErrTooLarge. The expected size only saves copying.
func ReadLimited(r io.Reader, expected int64) ([]byte, error) {
	var chunks [][]byte
	total := int64(0)
	for size := min(max(expected, 0), MaxSize) + 1; ; size = min(max(total, 64<<10), 16<<20) {
		chunk := make([]byte, size)
		n, err := fill(r, chunk)
		total += int64(n)
		if total > MaxSize {
			return nil, ErrTooLarge
		}
		chunks = append(chunks, chunk[:n])
		switch {
		case errors.Is(err, io.EOF) && len(chunks) == 1:
			return chunks[0], nil
		case errors.Is(err, io.EOF):
			return bytes.Join(chunks, nil), nil
		case err != nil:
			return nil, err
		}
	}
}

// fill is io.ReadFull, except that a reader's own ErrUnexpectedEOF can be told from its proper end.
func fill(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var read int
		read, err = r.Read(buf[n:])
		n += read
	}
	return n, err
}

// unpacked is the XML that a file holds.
type unpacked struct {
	root *span
	// archive and member say where in a zip archive it was found.
	archive *zip.Reader
	member  string
}

// unpack decompresses a file by what it holds, whatever its name, and outlines the XML in it. From a zip archive
// it takes the one document with the first of the root elements that any has.
func unpack(data []byte, roots ...string) (found unpacked, err error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		data, err = found.unzip(data, roots)
	} else {
		data, err = Decompress(data)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return found, fmt.Errorf("%w: its compressed data ends early", ErrTruncated)
	case err != nil:
		return found, err
	}
	if !utf8.Valid(data) {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil || !utf8.Valid(data) {
			return found, errors.New("the file is neither XML in UTF-8 or UTF-16, nor compressed with gzip, bzip2, zstd or zip")
		}
	}
	found.root, err = outline(data)
	return found, err
}

// Decompress undoes gzip, bzip2, xz or zstd, up to MaxSize. It returns any other data as it is.
func Decompress(data []byte) ([]byte, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return ReadLimited(r, 0)
	case starts("BZh"):
		// Vendors publish their feeds so, and one core takes longer over that than over all the rest.
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		plain, err := ReadLimited(pbzip2.NewReader(ctx, bytes.NewReader(data)), 0)
		if err != nil && !errors.Is(err, ErrTooLarge) {
			err = fmt.Errorf("%w, or is damaged: %w", ErrTruncated, err)
		}
		return plain, err
	case starts("\xfd7zXZ"):
		r, err := xz.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return ReadLimited(r, 0)
	case starts("\x28\xb5\x2f\xfd"):
		return unzstd(data)
	}
	return data, nil
}

func unzstd(data []byte) ([]byte, error) {
	r, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxSize), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var header zstd.Header
	if header.Decode(data) == nil && header.HasFCS {
		data, err = r.DecodeAll(data, nil)
	} else {
		err = r.Reset(bytes.NewReader(data))
		if err == nil {
			data, err = ReadLimited(r, 0)
		}
	}
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, ErrTooLarge
	}
	return data, err
}

func (u *unpacked) unzip(data []byte, roots []string) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%w, or is a damaged zip archive", ErrTruncated)
	}
	var found []*zip.File
	var names []string
	for i := 0; i < len(roots) && len(found) == 0; i++ {
		for _, file := range archive.File {
			if strings.EqualFold(path.Ext(file.Name), ".xml") && mentions(file, roots[i]) {
				found, names = append(found, file), append(names, file.Name)
			}
		}
	}
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("the archive has no XML file with a <%s>", roots[0])
	case len(found) > 1:
		return nil, fmt.Errorf("the archive has %d files to choose from, such as %q; extract the one you want", len(names), names[:2])
	case found[0].UncompressedSize64 > MaxSize:
		return nil, ErrTooLarge
	}
	u.archive, u.member = archive, found[0].Name
	r, err := found[0].Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return ReadLimited(r, int64(found[0].UncompressedSize64))
}

// mentions reports whether an element of that name opens near the start of the file.
func mentions(file *zip.File, element string) bool {
	r, err := file.Open()
	if err != nil {
		return false
	}
	defer r.Close()
	head := make([]byte, 8<<10)
	n, _ := fill(r, head) // Damage shows when the file is read in full.
	return bytes.Contains(head[:n], []byte("<"+element)) || bytes.Contains(head[:n], []byte(":"+element))
}
