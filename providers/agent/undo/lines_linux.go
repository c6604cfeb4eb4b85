package undo

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"remedy/config/base/atomicfile"
)

// maxLine is far above the longest image, whose xattrs the kernel limits.
const maxLine = 16 << 20

// readLines streams a file of JSON lines. A file that is not there is empty. A line that does
// not parse is a write that was cut short, before the change that it announced.
func readLines[T any](path string, each func(T) error) error {
	f, err := os.Open(path)
	if missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		// A power cut can leave zeros in place of the next line and of the newline before it.
		line, _, _ := bytes.Cut(lines.Bytes(), []byte{0})
		var v T
		if json.Unmarshal(line, &v) != nil {
			continue
		}
		if err := each(v); err != nil {
			return err
		}
	}
	return lines.Err()
}

// writeLines makes a file of JSON lines from what source yields. The file appears whole, or not at all.
func writeLines[T any](path string, source func(yield func(T) error) error) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		encoder := json.NewEncoder(buffered)
		err := source(func(v T) error { return encoder.Encode(v) })
		return errors.Join(err, buffered.Flush())
	})
}

// appendLine adds to a file of JSON lines. The newline comes first, so that it also ends a line that was cut short.
func appendLine(f *os.File, v any) error {
	line, err := json.Marshal(v)
	if err == nil {
		_, err = f.Write(append([]byte{'\n'}, line...))
	}
	return err
}
