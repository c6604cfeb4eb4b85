package probe

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// rpmCheck is a set of rpm's RPMVERIFY flags.
type rpmCheck uint32

const (
	checkDigest rpmCheck = 1 << iota
	checkSize
	checkLink
	checkOwner
	checkGroup
	checkMTime
	checkMode
	checkDevice
	checkCaps
	allChecks = checkCaps<<1 - 1
)

// rpmCheckNames ties each check to the behavior that turns it off and the field that reports it.
type rpmCheckNames struct {
	check           rpmCheck
	behavior, field string
}

func rpmChecks() []rpmCheckNames {
	return []rpmCheckNames{
		{checkSize, "nosize", "size_differs"},
		{checkMode, "nomode", "mode_differs"},
		{checkDigest, "nomd5", "md5_differs"},
		{checkDigest, "nofiledigest", "filedigest_differs"},
		{checkDevice, "nordev", "device_differs"},
		{checkLink, "nolinkto", "link_mismatch"},
		{checkOwner, "nouser", "ownership_differs"},
		{checkGroup, "nogroup", "group_differs"},
		{checkMTime, "nomtime", "mtime_differs"},
		{checkCaps, "nocaps", "capabilities_differ"},
	}
}

// collectRPMVerifyFile compares files with the database by the rules of rpm --verify, but itself:
// rpm would run the packages' verify scripts, and cannot be kept inside an offline root.
// It also serves the older rpmverify, whose objects and items have fewer of the same fields.
func collectRPMVerifyFile(ctx context.Context, h *Host, q *Query) error {
	files, err := rpmFiles(ctx, h)
	if err != nil {
		return err
	}
	v, err := newRPMVerifier(ctx, h, q)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for p, own := range files {
		if !slices.ContainsFunc(p.fields(), func(f Field) bool { return !q.Entity(f.Name).Matches(f.Value) }) {
			group.Go(func() error { return v.addFiles(ctx, q, p, own) })
		}
	}
	return group.Wait()
}

type rpmVerifier struct {
	h             *Host
	omitted       rpmCheck
	skipped       rpmAttribute
	users, groups map[string]int64
}

func newRPMVerifier(ctx context.Context, h *Host, q *Query) (*rpmVerifier, error) {
	v := rpmVerifier{h: h}
	for _, c := range rpmChecks() {
		if q.Flag(c.behavior, false) {
			v.omitted |= c.check
		}
	}
	for behavior, attribute := range map[string]rpmAttribute{"noconfigfiles": rpmConfig, "noghostfiles": rpmGhost} {
		if q.Flag(behavior, false) {
			v.skipped |= attribute
		}
	}
	var usersErr, groupsErr error
	v.users, usersErr = accountIDs(ctx, h, "passwd")
	v.groups, groupsErr = accountIDs(ctx, h, "group")
	return &v, errors.Join(usersErr, groupsErr)
}

func accountIDs(ctx context.Context, h *Host, database string) (map[string]int64, error) {
	lines, err := accountLines(ctx, h, database)
	ids := map[string]int64{}
	for _, line := range slices.Backward(lines) {
		f := paddedFields(line, 4)
		if id, ok := accountID(f[0], f[2]); ok {
			ids[f[0]] = id
		}
	}
	return ids, err
}

func (v *rpmVerifier) addFiles(ctx context.Context, q *Query, p rpmPackage, files []rpmFile) error {
	wanted := q.Entity("filepath")
	for _, file := range files {
		if file.attributes&v.skipped != 0 || !namesOrMatches(wanted, file.path) {
			continue
		}
		failed, undone, err := v.verify(file)
		err = errors.Join(err, ctx.Err())
		if err != nil {
			return err
		}
		q.Add(verifiedItem(p, file, failed, undone|v.omitted))
	}
	return nil
}

func verifiedItem(p rpmPackage, file rpmFile, failed, undone rpmCheck) Item {
	fields := append(p.fields(), String("filepath", file.path))
	for _, c := range rpmChecks() {
		result := "pass"
		if undone&c.check != 0 {
			result = "not performed"
		} else if failed&c.check != 0 {
			result = "fail"
		}
		fields = append(fields, String(c.field, result))
	}
	is := func(name string, a rpmAttribute) Field { return Bool(name, file.attributes&a != 0) }
	return NewItem(append(fields,
		is("configuration_file", rpmConfig), is("documentation_file", rpmDoc), is("ghost_file", rpmGhost),
		is("license_file", rpmLicense), is("readme_file", rpmReadme))...)
}

// verify returns the checks that fail, and those that cannot be made.
func (v *rpmVerifier) verify(file rpmFile) (failed, undone rpmCheck, err error) {
	if file.state == rpmNotInstalled || file.state == rpmNetShared {
		return 0, 0, nil
	}
	stat, err := v.h.Lstat(file.path)
	if Missing(err) {
		return 0, allChecks, nil
	} else if err != nil {
		return 0, 0, err
	}
	// A link may stand for a packaged directory, if root or the directory's owner made it.
	if file.mode&unix.S_IFMT == unix.S_IFDIR && stat.IsLink() {
		if target, err := v.h.Stat(file.path); err == nil && target.IsDir() && (stat.UID == 0 || stat.UID == target.UID) {
			stat = target
		}
	}
	checks := file.checksFor(stat) &^ v.omitted
	if file.caps != "" {
		undone = checks & checkCaps // the database has them as text, which only libcap reads
	}
	failed, err = v.contentDifferences(file, checks&^undone)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, allChecks, nil
	}
	return (failed | v.statDifferences(file, stat)) & checks, undone, err
}

// checksFor returns the checks that mean something for the file as it now is.
func (f rpmFile) checksFor(stat Stat) rpmCheck {
	const ofContent = checkDigest | checkSize | checkMTime
	checks := f.checks
	if stat.IsLink() {
		checks &^= checkMode
	} else {
		checks &^= checkLink
	}
	if !stat.IsRegular() {
		checks &^= ofContent | checkCaps
	}
	if f.attributes&rpmGhost != 0 {
		checks &^= ofContent | checkLink
	}
	switch f.state {
	case rpmReplaced:
		return 0
	case rpmWrongColor:
		return checks &^ (ofContent | checkDevice)
	default:
		return checks
	}
}

func (v *rpmVerifier) statDifferences(file rpmFile, stat Stat) (failed rpmCheck) {
	note := func(check rpmCheck, differs bool) {
		if differs {
			failed |= check
		}
	}
	modeChange := file.mode ^ stat.Mode
	if file.attributes&rpmGhost != 0 {
		modeChange &^= unix.S_IFMT
	}
	uid, userKnown := v.users[file.owner]
	gid, groupKnown := v.groups[file.group]
	note(checkSize, file.size != stat.Size)
	note(checkMTime, file.mtime != stat.MTime)
	note(checkMode, modeChange != 0)
	note(checkOwner, !userKnown || uid != int64(stat.UID))
	note(checkGroup, !groupKnown || gid != int64(stat.GID))
	if isDevice(file.mode) || isDevice(stat.Mode) {
		var st unix.Stat_t
		err := v.h.at(file.path, false, func(fd int) error { return unix.Fstat(fd, &st) })
		note(checkDevice, err != nil || (file.mode^stat.Mode)&unix.S_IFMT != 0 || uint16(st.Rdev) != uint16(file.device))
	}
	return failed
}

func isDevice(mode uint32) bool {
	return mode&unix.S_IFMT == unix.S_IFCHR || mode&unix.S_IFMT == unix.S_IFBLK
}

// contentDifferences makes those of the checks that cost more than a stat.
func (v *rpmVerifier) contentDifferences(file rpmFile, checks rpmCheck) (failed rpmCheck, err error) {
	if checks&checkLink != 0 {
		if target, err := v.h.Readlink(file.path); err != nil || target != file.link {
			return checkLink, err
		}
	}
	if checks&checkCaps != 0 {
		// A file system without attributes has no capabilities either.
		if _, set, _ := v.h.Xattr(file.path, "security.capability"); set {
			failed |= checkCaps
		}
	}
	if checks&checkDigest == 0 {
		return failed, nil
	}
	algorithm, known := map[int]string{1: "MD5", 2: "SHA-1", 8: "SHA-256", 9: "SHA-384", 10: "SHA-512", 11: "SHA-224"}[file.algorithm]
	if !known {
		return 0, &fs.PathError{Op: "verify the digest of", Path: file.path, Err: errors.ErrUnsupported}
	}
	sums, err := v.h.sums(file.path, []string{algorithm})
	if !slices.Equal(sums, []string{file.digest}) {
		failed |= checkDigest
	}
	return failed, err
}
