package apt

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"remedy/config/scap"
	"remedy/planner/edit"
	"remedy/planner/state"
	"remedy/providers/system/packages"
	"remedy/providers/system/tool"
)

const (
	// maxDownload is the size of the largest package that is downloaded only for its changelog. A kernel is smaller.
	maxDownload  = 160 << 20
	maxChangelog = 32 << 20
)

// archive is the file of an offer.
type archive struct {
	offer *packages.Offer
	file  string
	size  int64
}

func (a archive) name() string { return a.offer.Name + ":" + a.offer.Arch + "=" + a.offer.To }

// readChangelogs gives the offers their advisories. The packages of one source share a changelog, so it reads the
// smallest, and the next only if that has none.
func (c catalogue) readChangelogs(ctx context.Context, offers []packages.Offer) (unknown []string) {
	bySource, err := c.archivesOf(ctx, slices.Concat(offers, c.kernelsFor(ctx, offers)))
	found := map[string][]state.Advisory{}
	for len(bySource) > 0 && err == nil {
		var round []archive
		for source, archives := range bySource {
			round, bySource[source] = append(round, archives[0]), archives[1:]
		}
		var changelogs []string
		changelogs, err = c.fetchChangelogs(ctx, round)
		for i, text := range changelogs {
			offer := round[i].offer
			found[offer.Source] = advisoriesIn(text, offer.SourceVersion)
			if text != "" || len(bySource[offer.Source]) == 0 {
				delete(bySource, offer.Source)
			}
		}
	}
	for i := range offers {
		offers[i].Advisories = found[offers[i].Source]
		offers[i].Security = offers[i].Security || len(offers[i].Advisories) > 0
	}
	if err != nil {
		return []string{fmt.Sprintf("The changelogs of some updates could not be read: %v", err)}
	}
	return nil
}

// kernelsFor lists the new packages that Debian's metapackages for a kernel bring. Those have no changelog of their own.
func (c catalogue) kernelsFor(ctx context.Context, offers []packages.Offer) (kernels []packages.Offer) {
	for _, offer := range offers {
		if !strings.HasPrefix(offer.Name, "linux-image-") {
			continue
		}
		pins, _ := c.Resolve(ctx, []edit.Pin{{Package: offer.Name, Arch: offer.Arch, To: offer.To}}) // the survey tells why not
		for _, pin := range pins {
			if kernel := offer; pin.Package != offer.Name && pin.To == offer.To && strings.HasPrefix(pin.Package, "linux-image-") {
				kernel.Name = pin.Package
				kernels = append(kernels, kernel)
			}
		}
	}
	return kernels
}

// archivesOf lists each source's files, the smallest first.
func (c catalogue) archivesOf(ctx context.Context, offers []packages.Offer) (map[string][]archive, error) {
	args, byName := []string{"download", "--print-uris"}, map[string]*packages.Offer{}
	for i := range offers {
		args, byName[offers[i].Name] = append(args, archive{offer: &offers[i]}.name()), &offers[i]
	}
	if len(offers) == 0 {
		return nil, nil
	}
	result, err := c.command("apt-get", args...).Run(ctx)
	bySource := map[string][]archive{}
	for line := range strings.Lines(result.Stdout) {
		words := append(strings.Fields(line), "", "") // an address, a file's name, its size
		name, _, _ := strings.Cut(words[1], "_")
		if size, err := strconv.ParseInt(words[2], 10, 64); err == nil && byName[name] != nil && size <= maxDownload {
			bySource[byName[name].Source] = append(bySource[byName[name].Source], archive{byName[name], words[1], size})
		}
	}
	for _, archives := range bySource {
		slices.SortFunc(archives, func(a, b archive) int { return cmp.Compare(a.size, b.size) })
	}
	return bySource, err
}

// fetchChangelogs returns one for each archive, which is empty if it has none or could not be had.
func (c catalogue) fetchChangelogs(ctx context.Context, archives []archive) ([]string, error) {
	args := []string{"download"}
	for _, a := range archives {
		args = append(args, a.name())
	}
	_, err := c.command("apt-get", args...).Run(ctx)
	changelogs := make([]string, len(archives))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, a := range archives {
		readers.Go(func() (err error) {
			file := filepath.Join(c.dir, a.file)
			defer os.Remove(file)
			changelogs[i], err = changelogOf(ctx, file)
			return err
		})
	}
	return changelogs, cmp.Or(err, readers.Wait())
}

// changelogOf takes a package's own changelog. Only one that is native to Debian has that under the plain name.
func changelogOf(ctx context.Context, deb string) (changelog string, err error) {
	files, pipe := io.Pipe()
	defer files.Close()
	go func() {
		_, err := tool.Command{Args: []string{"dpkg-deb", "--fsys-tarfile", deb}, Stdout: pipe}.Run(ctx)
		pipe.CloseWithError(err)
	}()
	for members := tar.NewReader(files); ; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			return changelog, nil
		} else if err != nil {
			return "", err
		}
		name := path.Base(member.Name)
		if member.Typeflag != tar.TypeReg || path.Dir(path.Dir(path.Join("/", member.Name))) != "/usr/share/doc" ||
			name != "changelog.Debian.gz" && name != "changelog.gz" {
			continue
		}
		text, err := gunzip(members)
		if err != nil || name == "changelog.Debian.gz" {
			return text, err
		}
		if entryHeading.MatchString(text) {
			changelog = text
		}
	}
}

func gunzip(r io.Reader) (string, error) {
	plain, err := gzip.NewReader(bufio.NewReader(r))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(plain, maxChangelog))
	return string(text), err
}

var (
	entryHeading = regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]+ \(([^ )]+)\) .*;`)
	advisoryID   = regexp.MustCompile(`\b(CVE-\d{4}-\d{4,}|(?:DSA|DLA|USN)-\d{3,}(?:-\d+)?)\b`)
)

// advisoriesIn lists those that a changelog's entries name, down to the installed version.
func advisoriesIn(changelog, installed string) (advisories []state.Advisory) {
	seen := map[string]bool{}
	for line := range strings.Lines(changelog) {
		if heading := entryHeading.FindStringSubmatch(line); heading != nil && (Manager{}).Compare(heading[1], installed) <= 0 {
			break
		}
		for _, id := range advisoryID.FindAllString(line, -1) {
			if !seen[id] {
				seen[id], advisories = true, append(advisories, state.Advisory{ID: id, CVEs: scap.CVEsIn(id)})
			}
		}
	}
	return advisories
}
