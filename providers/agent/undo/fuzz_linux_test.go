package undo

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// A damaged pack or list of images may fail a restore, but never yields content that was not kept.
func FuzzBeforeImages(f *testing.F) {
	sum := sha256.Sum256([]byte("kept"))
	line, err := json.Marshal(image{Path: "/etc/\xff", Type: unix.S_IFREG, Size: 4, Offset: 2, Hash: digest(sum[:])})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(line, []byte("..kept.."))
	f.Add(line, []byte("..lost"))
	f.Fuzz(func(t *testing.T, list, contents []byte) {
		dir := t.TempDir()
		must(t, errors.Join(os.WriteFile(filepath.Join(dir, "images"), list, 0o600), os.WriteFile(packPath(dir), contents, 0o600)))
		must(t, readLines(filepath.Join(dir, "images"), func(im image) error {
			var restored bytes.Buffer
			im.runDir = dir
			err := unpack(&restored, im)
			if sum := sha256.Sum256(restored.Bytes()); err == nil && digest(sum[:]) != im.Hash {
				t.Errorf("%+v came back as %q", im, &restored)
			}
			return nil
		}))
	})
}

func FuzzFileNames(f *testing.F) {
	f.Add("/etc/a \"b\"\n\\\xff\u2028")
	f.Fuzz(func(t *testing.T, name string) {
		var got image
		line, err := json.Marshal(image{Path: rawText(name)})
		must(t, errors.Join(err, json.Unmarshal(line, &got)))
		if got.path() != name {
			t.Errorf("%q came back as %q", name, got.path())
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
