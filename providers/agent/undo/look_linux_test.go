package undo

import (
	"os"
	"testing"
)

func TestATextThatChangesAfterTheLookIsStillMerged(t *testing.T) {
	r := root(t.TempDir())
	write := func(text string) {
		t.Helper()
		if err := os.WriteFile(r.join("/app.conf"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const seen = "ours 1\ntheirs 1\n"
	write(seen)
	after := image{Path: "/app.conf"}.withText("ours 1\n")
	f := &fileUndo{path: "/app.conf", changes: []fileChange{{After: after}}}
	f.look(r)
	write(seen + "theirs 2\n")
	if text, ok := r.text(f.now); !ok || text != seen {
		t.Errorf("the text is %q, %t", text, ok)
	}
}
