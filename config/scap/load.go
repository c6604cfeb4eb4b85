package scap

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// The root elements of the files that Load reads.
const (
	collectionTag = "data-stream-collection"
	benchmarkTag  = "Benchmark"
	ovalTag       = "oval_definitions"
)

// Load reads a SCAP 1.2 or 1.3 source datastream, an XCCDF benchmark with its checks beside it, or bare OVAL.
// Each may be plain, or compressed with gzip, bzip2, zstd or zip. The path may also be Baseline.
func Load(path string) (*Datastream, error) {
	if IsBuiltin(path) {
		return loadBuiltin(path)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return parseContent(path, data, besideFile(path))
}

// Parse is Load for a file that is already in memory, and so has nothing beside it unless it is an archive.
// The datastream keeps data, which must not change.
func Parse(name string, data []byte) (*Datastream, error) { return parseContent(name, data, nil) }

func parseContent(name string, data []byte, beside neighbours) (*Datastream, error) {
	ds := newDatastream(name)
	sum := sha256.New()
	var others [][]byte
	var work errgroup.Group
	work.Go(func() error {
		_, err := sum.Write(data)
		return err
	})
	work.Go(func() error {
		found, err := unpack(data, collectionTag, benchmarkTag, ovalTag)
		if err != nil {
			return err
		}
		if found.root.name == benchmarkTag || found.root.name == ovalTag {
			found.root, others, err = compose(found, filepath.Base(name), beside)
			if err != nil {
				return err
			}
		}
		return ds.readCollection(found.root, "")
	})
	if err := work.Wait(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// The files beside a benchmark hold its checks, so a pin must cover them too.
	if err := writeAll(sum, others...); err != nil {
		return nil, err
	}
	ds.SHA256 = Digest(hex.EncodeToString(sum.Sum(nil)))
	return ds, nil
}

// WithBenchmark returns the same file as one of its Benchmarks sees it. The id may be short or full.
func (ds *Datastream) WithBenchmark(id string) (*Datastream, error) {
	i := slices.IndexFunc(ds.Benchmarks, func(full string) bool { return id == full || id == shortID(full, "benchmark") })
	switch {
	case i < 0:
		return nil, &UnknownError{Field: FieldBenchmark, Name: id, Datastream: ds.Name, Candidates: ds.BenchmarkNames()}
	case ds.Benchmarks[i] == ds.BenchmarkID:
		return ds, nil
	}
	// Reading a benchmark changes its spans, so each datastream has its own.
	root, err := outline(ds.collection.raw)
	other := newDatastream(ds.Name)
	other.SHA256 = ds.SHA256
	if err == nil {
		err = other.readCollection(root, ds.Benchmarks[i])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ds.Name, err)
	}
	return other, nil
}

// BenchmarkNames gives the short ids of the Benchmarks.
func (ds *Datastream) BenchmarkNames() []string {
	names := make([]string, len(ds.Benchmarks))
	for i, id := range ds.Benchmarks {
		names[i] = shortID(id, "benchmark")
	}
	return names
}

// LoadManual reads a bare XCCDF 1.1 or 1.2 benchmark, such as DISA's manual STIG. It has no checks to run.
func LoadManual(path string) (*Datastream, error) {
	root, err := loadRoot(path, benchmarkTag)
	if err != nil {
		return nil, err
	}
	ds := newDatastream(path)
	if err := ds.readBenchmark(root, nil); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ds, nil
}

// loadRoot reads an XCCDF file whose root element must be called want.
func loadRoot(path, want string) (*span, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return parseRoot(path, data, want)
}

func parseRoot(name string, data []byte, want string) (*span, error) {
	found, err := unpack(data, want)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	root := found.root
	if root.name != want {
		return nil, fmt.Errorf("%s: expected a <%s>, but the file holds %.80q", name, want, root.name)
	}
	return root, nil
}

// Sum is the plain SHA-256 of a file, as sha256sum prints it.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}
