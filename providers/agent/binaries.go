package agent

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// Binaries is the builds of remedy that a controller can send: itself, and any remedy-linux-ARCH
// beside it. Share one among all hosts, so that each is compressed once. The zero value is ready
// for use.
type Binaries struct {
	// Self is the controller's executable. The default is the running one.
	Self string

	once   sync.Once
	self   string
	builds []*build
	err    error
}

// build is one Linux executable.
type build struct {
	path string
	arch string
	// id names the cached copy.
	id string
	// dynamic builds need the host's C library to be as new as the controller's.
	dynamic bool
	pack    func() (packed, error)
}

type packed struct {
	gzip   []byte
	sha256 string
}

func (b *Binaries) load() error {
	b.once.Do(func() {
		b.self = b.Self
		if b.self == "" {
			b.self, b.err = os.Executable()
			if b.err != nil {
				return
			}
		}
		b.self, b.err = filepath.EvalSymlinks(b.self)
		if b.err != nil {
			return
		}
		dir := filepath.Dir(b.self)
		b.add(b.self)
		for _, arch := range []string{"amd64", "arm64", "ppc64le", "s390x", "riscv64", "arm", "386"} {
			b.add(filepath.Join(dir, "remedy-linux-"+arch))
		}
	})
	return b.err
}

// add keeps the first build for each architecture, unless it is dynamic and a static one follows.
func (b *Binaries) add(path string) {
	found, err := readBuild(path)
	if err != nil {
		return // absent, or a controller for another system
	}
	i := slices.IndexFunc(b.builds, func(have *build) bool { return have.arch == found.arch })
	if i < 0 {
		b.builds = append(b.builds, found)
	} else if b.builds[i].dynamic && !found.dynamic {
		b.builds[i] = found
	}
}

func (b *Binaries) ids() []string {
	var ids []string
	for _, build := range b.builds {
		ids = append(ids, build.id)
	}
	return ids
}

// forHost picks the build for the output of `uname -sm`.
func (b *Binaries) forHost(uname string) (*build, error) {
	system, machine, _ := strings.Cut(uname, " ")
	if system != "Linux" {
		return nil, fmt.Errorf("the host runs %.40q, and remedy hardens only Linux", system)
	}
	arch, ok := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm", "armv6l": "arm", "i686": "386"}[machine]
	if !ok {
		arch = machine
	}
	for _, build := range b.builds {
		if build.arch == arch {
			return build, nil
		}
	}
	return nil, fmt.Errorf("there is no build for this host: put %.60q beside %s, or set agent_path", "remedy-linux-"+arch, b.self)
}

func readBuild(path string) (*build, error) {
	f, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	arch := map[elf.Machine]string{
		elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x",
		elf.EM_RISCV: "riscv64", elf.EM_ARM: "arm", elf.EM_386: "386",
	}[f.Machine]
	if arch == "" || (f.OSABI != elf.ELFOSABI_NONE && f.OSABI != elf.ELFOSABI_LINUX) ||
		(f.Machine == elf.EM_PPC64 && f.ByteOrder != binary.LittleEndian) {
		return nil, fmt.Errorf("%s is not for a supported system", path)
	}
	b := &build{path: path, arch: arch, pack: sync.OnceValues(func() (packed, error) { return pack(path) })}
	b.dynamic = slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	b.id, err = buildID(f, path)
	return b, err
}

// buildID derives from the content hash that the Go linker embeds, which spares reading the whole
// file on every run. A build without one, or with a hand-set one, is hashed.
func buildID(f *elf.File, path string) (string, error) {
	var content []byte
	if note := f.Section(".note.go.buildid"); note != nil {
		content, _ = note.Data()
	}
	const separatorsInGoID = 3
	if bytes.Count(content, []byte("/")) < separatorsInGoID {
		var err error
		content, err = os.ReadFile(path)
		if err != nil {
			return "", err
		}
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:12]), nil
}

// pack uses gzip since every host can undo it.
func pack(path string) (packed, error) {
	f, err := os.Open(path)
	if err != nil {
		return packed{}, err
	}
	defer f.Close()
	var out bytes.Buffer
	zip, err := gzip.NewWriterLevel(&out, gzip.BestSpeed+1)
	if err != nil {
		return packed{}, err
	}
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(zip, sum), f); err != nil {
		return packed{}, err
	}
	err = zip.Close()
	return packed{out.Bytes(), hex.EncodeToString(sum.Sum(nil))}, err
}
