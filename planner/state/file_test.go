package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"remedy/config/scap"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The file is frozen: whatever a release has written must open whole in every later one.
func TestVersion1StillOpens(t *testing.T) {
	saved, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	st, err := Read(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	var again bytes.Buffer
	if err := st.Write(&again); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(saved), again.String()); diff != "" {
		t.Errorf("written again (-want +got):\n%s", diff)
	}
}

func TestMergeKeepsEachHostsLatestScan(t *testing.T) {
	monday, tuesday := time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC), time.Date(2030, 1, 8, 0, 0, 0, 0, time.UTC)
	got := Merge(
		&State{Hosts: []Host{{Name: "b", ScannedAt: tuesday}}},
		&State{Hosts: []Host{{Name: "b", ScannedAt: monday}, {Name: "a", ScannedAt: monday}}},
	)
	if diff := cmp.Diff([]Host{{Name: "a", ScannedAt: monday}, {Name: "b", ScannedAt: tuesday}}, got.Hosts); diff != "" {
		t.Errorf("hosts (-want +got):\n%s", diff)
	}
}

func TestACompactFileHoldsTheStateWhole(t *testing.T) {
	saved, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	small, err := Read(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	fleet := &State{}
	for i := range MostPlainHosts + 1 {
		h := small.Hosts[i%len(small.Hosts)]
		h.Name = fmt.Sprintf("host%04d", i)
		h.Results = slices.Insert(slices.Clone(h.Results), i%(len(h.Results)+1), &Result{Rule: "own", Result: scap.Fail, Reason: fmt.Sprint(i % 7)})
		h.Advisories = []Advisory{{ID: fmt.Sprint("CVE-2026-", 1000+i%3), Fix: FixNone}}
		fleet.Hosts = append(fleet.Hosts, h)
	}
	var plain, compact, again bytes.Buffer
	if err := errors.Join(fleet.Write(&plain), fleet.Save(&compact)); err != nil {
		t.Fatal(err)
	}
	if compact.Len() >= plain.Len() {
		t.Errorf("the compact file has %d bytes, and the plain one %d", compact.Len(), plain.Len())
	}
	read, err := Read(&compact)
	if err != nil {
		t.Fatal(err)
	}
	if err := read.Write(&again); err != nil || !bytes.Equal(again.Bytes(), plain.Bytes()) {
		t.Errorf("it is not the same state again (%v)", err)
	}
}
