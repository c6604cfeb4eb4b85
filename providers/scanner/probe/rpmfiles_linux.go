package probe

import (
	"context"
	"strconv"
)

// rpmFile is what the database records of a packaged file.
type rpmFile struct {
	path, digest, owner, group, link, caps string
	size, mtime                            int64
	mode, device                           uint32
	attributes                             rpmAttribute
	checks                                 rpmCheck // those that the package asks for
	state                                  rpmFileState
	algorithm                              int // OpenPGP's number for the digest
}

// rpmAttribute is a set of rpm's RPMFILE flags.
type rpmAttribute uint32

const (
	rpmConfig  rpmAttribute = 1 << 0
	rpmDoc     rpmAttribute = 1 << 1
	rpmGhost   rpmAttribute = 1 << 6
	rpmLicense rpmAttribute = 1 << 7
	rpmReadme  rpmAttribute = 1 << 8
)

// rpmFileState is one of rpm's RPMFILE_STATE values.
type rpmFileState int8

const (
	rpmReplaced rpmFileState = iota + 1
	rpmNotInstalled
	rpmNetShared
	rpmWrongColor
)

const rpmFileFormat = "[%{FILENAMES}\x1f%{FILEDIGESTS}\x1f%{FILEUSERNAME}\x1f%{FILEGROUPNAME}\x1f%{FILELINKTOS}\x1f%|FILECAPS?{%{FILECAPS}}|\x1f" +
	"%{LONGFILESIZES}\x1f%{FILEMTIMES}\x1f%{FILEMODES}\x1f%{FILERDEVS}\x1f%{FILEFLAGS}\x1f%{FILEVERIFYFLAGS}\x1f%{FILESTATES}\x1f" +
	"%|FILEDIGESTALGO?{%{=FILEDIGESTALGO}}:{1}|" + rpmRecordEnd + "]"

// rpmFiles returns the files of every installed package.
func rpmFiles(ctx context.Context, h *Host) (map[rpmPackage][]rpmFile, error) {
	return Once(h, "rpm files", func() (map[rpmPackage][]rpmFile, error) {
		db, err := findRPMDatabase(h)
		if err != nil {
			return nil, err
		}
		out, err := db.query(ctx, h, rpmPackageFormat+rpmFileFormat+rpmPackageEnd)
		if err != nil {
			return nil, err
		}
		files := map[rpmPackage][]rpmFile{}
		for _, section := range records(out, rpmPackageEnd) {
			if err := parseRPMSection(files, records(section, rpmRecordEnd)); err != nil {
				return nil, err
			}
		}
		return files, nil
	})
}

// parseRPMSection reads a package's record and those of its files.
func parseRPMSection(into map[rpmPackage][]rpmFile, section []string) (err error) {
	var p rpmPackage
	for i, record := range section {
		if i == 0 {
			p, err = parseRPMPackage(record)
			into[p] = make([]rpmFile, len(section)-1)
		} else {
			into[p][i-1], err = parseRPMFile(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func parseRPMFile(record string) (rpmFile, error) {
	var n [8]int64
	f, err := rpmFields(record, 6+len(n))
	if err != nil {
		return rpmFile{}, err
	}
	for i := range n {
		n[i], err = strconv.ParseInt(f[6+i], 10, 64)
		if err != nil {
			return rpmFile{}, err
		}
	}
	return rpmFile{
		path: f[0], digest: f[1], owner: f[2], group: f[3], link: f[4], caps: f[5],
		size: n[0], mtime: n[1], mode: uint32(n[2]), device: uint32(n[3]),
		attributes: rpmAttribute(n[4]), checks: rpmCheck(n[5]), state: rpmFileState(n[6]), algorithm: int(n[7]),
	}, nil
}
