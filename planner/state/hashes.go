package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remedy/config/scap"
)

// Hashes has the digests of some paths, sorted by path. A file has it as an object. It is no map, so that hosts can
// share the entries that they have in common.
type Hashes []*PathHash

// PathHash is an entry of Hashes. The digest of a path that does not exist is empty.
type PathHash struct {
	Path   string
	Digest scap.Digest
}

// HashesOf is the reverse of Map.
func HashesOf(digests map[string]scap.Digest) (h Hashes) {
	for _, path := range slices.Sorted(maps.Keys(digests)) {
		h = append(h, &PathHash{path, digests[path]})
	}
	return h
}

// Map returns a copy.
func (h Hashes) Map() map[string]scap.Digest {
	digests := make(map[string]scap.Digest, len(h))
	for _, entry := range h {
		digests[entry.Path] = entry.Digest
	}
	return digests
}

// Paths lists them in order.
func (h Hashes) Paths() []string {
	paths := make([]string, len(h))
	for i, entry := range h {
		paths[i] = entry.Path
	}
	return paths
}

// MarshalJSONTo implements json.MarshalerTo.
func (h Hashes) MarshalJSONTo(out *jsontext.Encoder) error {
	err := out.WriteToken(jsontext.BeginObject)
	for _, entry := range h {
		err = cmp.Or(err, out.WriteToken(jsontext.String(entry.Path)), out.WriteToken(jsontext.String(string(entry.Digest))))
	}
	return cmp.Or(err, out.WriteToken(jsontext.EndObject))
}

// PackHashes is PackList for Hashes.
func PackHashes(p *Packer) *json.Marshalers {
	if p.Common == nil {
		return nil
	}
	write := packShared(p, func(entry *PathHash) [2]string { return [2]string{entry.Path, string(entry.Digest)} })
	return json.MarshalToFunc(func(out *jsontext.Encoder, h Hashes) error { return write(out, h) })
}

// UnpackHashes reads them from either kind of file.
func UnpackHashes(common *Common) *json.Unmarshalers {
	read := unpackShared(common, func(entry *[2]string) *PathHash { return &PathHash{entry[0], scap.Digest(entry[1])} })
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, h *Hashes) error {
		err := read(in, (*[]*PathHash)(h))
		slices.SortFunc(*h, func(a, b *PathHash) int { return strings.Compare(a.Path, b.Path) })
		return err
	})
}
