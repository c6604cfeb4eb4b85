package plan

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// The file is frozen: whatever a release has written must open whole, digest and all, in every later one.
func TestVersion1StillOpens(t *testing.T) {
	saved, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(saved)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{
		"as written":        saved,
		"with BOM and CRLF": []byte("\ufeff" + strings.ReplaceAll(string(saved), "\n", "\r\n")),
		"as PowerShell":     utf16,
	} {
		t.Run(name, func(t *testing.T) {
			p, err := Read(bytes.NewReader(content))
			if err != nil {
				t.Fatal(err)
			}
			var again bytes.Buffer
			if err := p.Write(&again); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(saved), again.String()); diff != "" {
				t.Errorf("written again (-want +got):\n%s", diff)
			}
		})
	}
}

// Nothing reads a plan's stages any more, but its digest covers them.
func TestAPlanWithStagesStillMatchesItsDigest(t *testing.T) {
	saved, err := os.ReadFile("testdata/v1-stages.json")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Read(bytes.NewReader(saved)); err != nil {
		t.Error(err)
	}
}
