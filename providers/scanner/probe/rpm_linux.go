package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/config/scap/oval"
	"remedy/providers/system/packages/rpm"
)

// rpmDatabase is the files of a host's package database. It has none on a host without rpm.
type rpmDatabase struct {
	files []string
	stamp string // differs after any change
}

func findRPMDatabase(h *Host) (db rpmDatabase, err error) {
	for _, dir := range rpm.DatabaseDirs() {
		for _, name := range rpm.DatabaseFiles() {
			file := path.Join(dir, name)
			var stat unix.Stat_t
			if err := h.at(file, true, func(fd int) error { return unix.Fstat(fd, &stat) }); err != nil && !Missing(err) {
				return db, err
			}
			if stat.Size > 0 {
				db.files = append(db.files, file)
				db.stamp += fmt.Sprintln(file, stat.Ino, stat.Size, stat.Mtim)
			}
		}
		if db.files != nil {
			break
		}
	}
	return db, nil
}

// query prints every package in a query format. An offline root's database is read from a copy,
// because rpm writes beside the file that it opens and would follow links out of the root.
func (db rpmDatabase) query(ctx context.Context, h *Host, format string) (string, error) {
	if db.files == nil {
		return "", nil
	}
	dir := path.Dir(db.files[0])
	if h.Offline() {
		var err error
		dir, err = os.MkdirTemp("", "remedy-rpmdb-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		for _, file := range db.files {
			if err := copyOut(h, file, filepath.Join(dir, path.Base(file))); err != nil {
				return "", err
			}
		}
	}
	out, err := rpm.Query(ctx, dir, format)
	if err != nil {
		return "", fmt.Errorf("reading %s takes a working rpm command: %w", db.files[0], toolError{err})
	}
	return out, nil
}

func copyOut(h *Host, file, to string) error {
	source, err := h.Open(file)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// The separators of query formats: ASCII's own, which no name or path has in practice.
const (
	rpmPackageEnd = "\x1d"
	rpmRecordEnd  = "\x1e"
	rpmFieldEnd   = "\x1f"
)

const rpmPackageFormat = "%{NAME}\x1f%{EPOCH}\x1f%{VERSION}\x1f%{RELEASE}\x1f%{ARCH}\x1f" +
	"%|DSAHEADER?{%{DSAHEADER:pgpsig}}:{%|RSAHEADER?{%{RSAHEADER:pgpsig}}:{%|SIGGPG?{%{SIGGPG:pgpsig}}:{%{SIGPGP:pgpsig}}|}|}|" + rpmRecordEnd

func rpmFields(record string, count int) ([]string, error) {
	fields := strings.Split(record, rpmFieldEnd)
	if len(fields) != count {
		return nil, fmt.Errorf("unexpected output from rpm: %.100q", record)
	}
	return fields, nil
}

func parseRPMPackage(record string) (rpmPackage, error) {
	f, err := rpmFields(record, 6)
	if err != nil {
		return rpmPackage{}, err
	}
	return rpmPackage{f[0], f[1], f[2], f[3], f[4], f[5]}, nil
}

func records(text, end string) []string {
	parts := strings.Split(text, end)
	return parts[:len(parts)-1]
}

func (c *rpmCache) list(ctx context.Context, h *Host) ([]rpmPackage, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	db, err := findRPMDatabase(h)
	if err != nil || db.stamp == c.stamp {
		return c.packages, err
	}
	out, err := db.query(ctx, h, rpmPackageFormat)
	if err != nil {
		return nil, err
	}
	var packages []rpmPackage
	for _, record := range records(out, rpmRecordEnd) {
		p, err := parseRPMPackage(record)
		if err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	c.stamp, c.packages = db.stamp, packages
	return packages, nil
}

func (p rpmPackage) evr() string {
	return strings.Replace(p.epoch, "(none)", "0", 1) + ":" + p.version + "-" + p.release
}

func (p rpmPackage) fields() []Field {
	return []Field{
		String("name", p.name), String("arch", p.arch), String("epoch", p.epoch), String("release", p.release), String("version", p.version),
		String("extended_name", p.name+"-"+p.evr()+"."+p.arch),
	}
}

func collectRPMInfo(ctx context.Context, h *Host, q *Query) error {
	packages, err := Once(h, "rpms", func() ([]rpmPackage, error) { return systemOf(h).packages.list(ctx, h) })
	if err != nil {
		return err
	}
	wanted := q.Entity("name")
	for _, p := range packages {
		if !wanted.Matches(p.name) {
			continue
		}
		_, key, signed := strings.Cut(p.signature, "Key ID ")
		if !signed {
			key = "0"
		}
		fields := append(p.fields(), Typed("evr", oval.EVR, p.evr()), String("signature_keyid", key))
		if q.Flag("filepaths", false) {
			files, err := rpmFiles(ctx, h)
			if err != nil {
				return err
			}
			for _, file := range files[p] {
				fields = append(fields, String("filepath", file.path))
			}
		}
		q.Add(NewItem(fields...))
	}
	return nil
}
