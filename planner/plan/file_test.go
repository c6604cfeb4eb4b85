package plan

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"regexp"
	"remedy/planner/state"
	"slices"
	"strconv"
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

// fleetOf is the frozen plan's hosts over and over, each with a name and a change of its own.
func fleetOf(t *testing.T, size int) *Plan {
	saved, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	small, err := Read(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	fleet := &Plan{}
	for i := range size {
		h := small.Hosts[i%len(small.Hosts)]
		h.Name = "host" + strconv.Itoa(i)
		h.Changes = slices.Insert(slices.Clone(h.Changes), i%(len(h.Changes)+1), &Change{Rule: "own", Action: Manual, Title: strconv.Itoa(i % 7)})
		fleet.Hosts = append(fleet.Hosts, h)
	}
	fleet.Seal()
	return fleet
}

func TestACompactFileHoldsThePlanWhole(t *testing.T) {
	fleet := fleetOf(t, state.MostPlainHosts+1)
	var plain, compact, again bytes.Buffer
	if err := errors.Join(fleet.Write(&plain), fleet.Save(&compact)); err != nil {
		t.Fatal(err)
	}
	if compact.Len() >= plain.Len() {
		t.Errorf("the compact file has %d bytes, and the plain one %d", compact.Len(), plain.Len())
	}
	read, err := Read(bytes.NewReader(compact.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	if err := read.Write(&again); err != nil || !bytes.Equal(again.Bytes(), plain.Bytes()) {
		t.Errorf("it is not the same plan again (%v)", err)
	}

	changes := regexp.MustCompile(`"changes":"[^"]*"`).Find(compact.Bytes())
	for _, numbers := range []string{"", "0-99999999", "-1", "3-1", "x", "0-9223372036854775807"} {
		damaged := bytes.Replace(compact.Bytes(), changes, []byte(`"changes":"`+numbers+`"`), 1)
		if _, err := Read(bytes.NewReader(damaged)); err == nil {
			t.Errorf("a host with the changes %q was read", numbers)
		}
	}
}

// A field that equal forgot would give one host another's change.
func TestChangesThatDifferInAnyFieldAreNotShared(t *testing.T) {
	for i, kind := 0, reflect.TypeFor[Change](); i < kind.NumField(); i++ {
		var other Change
		switch field := reflect.ValueOf(&other).Elem().Field(i); field.Kind() {
		case reflect.String:
			field.SetString("x")
		case reflect.Bool:
			field.SetBool(true)
		case reflect.Slice:
			field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		default:
			field.Set(reflect.New(field.Type().Elem()))
		}
		changes := []*Change{{}, &other, {}}
		Alike{}.Share(changes)
		if changes[1] != &other || changes[2] != changes[0] {
			t.Errorf("%s: want only the equal changes shared", kind.Field(i).Name)
		}
	}
}
