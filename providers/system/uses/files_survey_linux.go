package uses

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"remedy/config/base/subtree"
	"remedy/planner/platform"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
	"remedy/providers/system/passwd"
)

// These keep a survey small on a large host. Files that are alike are treated alike, so a sample finds most harm.
const (
	maxFiles          = 10_000
	maxFilesOfOne     = 300
	maxSampled        = 30
	maxMembers        = 3
	maxWalked         = 50_000
	maxScrapedSize    = 64 << 10
	maxSettingsOfUnit = 100
)

// fileList gathers the files of one account or service.
type fileList struct {
	template File
	files    []File
}

func (l *fileList) add(name string, want Access, evidence string, permanent bool) {
	known := slices.ContainsFunc(l.files, func(f File) bool { return f.Path == name })
	if known || len(l.files) >= maxFilesOfOne || !path.IsAbs(name) || !onLocalDisk(name) {
		return
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return
	}
	f := l.template
	f.Path, f.Access, f.Evidence = name, want, evidence
	f.Permanent = permanent && !subtree.Within(name, "/var", "/run", "/tmp")
	l.files = append(l.files, f)
}

var absolutePath = regexp.MustCompile(`(?:^|[\s"'=:>(,])(/[\w.@+-]+(?:/[\w.@+-]+)+)`)

func pathsIn(lines []string) (names []string) {
	for _, line := range lines {
		for _, match := range absolutePath.FindAllStringSubmatch(line, -1) {
			names = append(names, path.Clean(match[1]))
		}
	}
	return names
}

// addMentioned adds the data that a script or a file of settings names, with a sample of each directory's entries.
func (l *fileList) addMentioned(file string) {
	if info, err := os.Stat(file); err != nil || info.Size() > maxScrapedSize {
		return
	}
	shared := []string{"/var/log", "/var/lib", "/var/tmp", "/var/run", "/var/cache", "/var/spool"}
	for _, name := range pathsIn(settings(file)) {
		if !onLocalDisk(name) || slices.Contains(shared, name) || platform.Is(name, platform.Config|platform.Software|platform.Virtual) {
			continue
		}
		l.add(name, Read|Write|Execute, file+" names it", false)
		for _, e := range sample(name) {
			l.add(path.Join(name, e), Read|Write, file+" names its directory", false)
		}
	}
}

func sample(dir string) []string {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(maxSampled)
	return slices.DeleteFunc(names, rotated.MatchString)
}

// addOpen adds what the process has open, with the access that it has.
func (l *fileList) addOpen(p process) {
	fds, _ := p.FileDescriptors()
	for _, fd := range fds[:min(len(fds), maxFilesOfOne)] {
		link := p.path("fd/" + strconv.Itoa(int(fd)))
		name, _ := os.Readlink(link)
		if info, err := os.Lstat(link); err == nil {
			l.add(name, Access(info.Mode()>>6)&(Read|Write), "it has the file open", false)
		}
	}
}

func (s *Survey) surveyFiles(db accountDB, units []unitFacts, processes []process) (files []File) {
	for _, u := range units {
		if id := u.get("Id"); id != "" && slices.ContainsFunc(s.Services, func(v Service) bool { return v.Unit == id && !v.Login }) {
			files = append(files, serviceFiles(u, processesOf(id, processes))...)
		}
	}
	jobs := cronJobs()
	for _, a := range s.Accounts {
		l := fileList{template: File{Kind: state.AccountUse, Name: a.Name, Account: a.Name}}
		if a.LogsIn && !a.Own {
			l.add(db.byName[a.Name].home, Read|Write|Execute, "it is its home", false)
		}
		for _, name := range pathsIn(jobs[a.Name]) {
			l.add(name, Read|Write|Execute, "a cron job names it", false)
		}
		files = append(files, l.files...)
	}
	files = append(files, s.grantedFiles(db)...)
	return files[:min(len(files), maxFiles)]
}

func serviceFiles(u unitFacts, processes []process) []File {
	template := File{Kind: state.ServiceUse, Name: u.get("Id"), Account: cmp.Or(u.get("User"), "root")}
	starter := fileList{template: template}
	for _, p := range processes {
		if p.UID != 0 && u.get("User") != "" {
			starter.template.Identity = p.identity()
		}
	}
	named := pathsIn(slices.Concat(u["ExecStartPre"], u["ExecStart"], u["WorkingDirectory"]))
	for _, name := range named {
		starter.add(name, Read|Execute, "its unit names it", true)
	}
	own := ownSettings(u)
	if template.Account != "root" {
		for _, name := range own {
			starter.add(name, Read, "it is a file of its settings", false)
		}
	}
	lists := []*fileList{&starter}
	for _, p := range processes {
		l := &starter
		if p.UID == 0 {
			continue
		} else if template.Account == "root" {
			l = &fileList{template: template}
			l.template.Identity, lists = p.identity(), append(lists, l)
		}
		l.addOpen(p)
	}
	var files []File
	for _, l := range lists {
		if l.template.Identity != nil || template.Account != "root" {
			for _, file := range slices.Concat(named, own) {
				l.addMentioned(file)
			}
		}
		files = append(files, l.files...)
	}
	return files
}

// ownSettings lists the files in /etc that bear the name of the unit or of its user.
func ownSettings(u unitFacts) (files []string) {
	unit, _, _ := strings.Cut(strings.TrimSuffix(u.get("Id"), ".service"), "@")
	names := slices.Compact([]string{unit, cmp.Or(u.get("User"), unit)})
	for _, name := range names {
		for _, top := range fsys.Glob("/etc/"+name, "/etc/"+name+".*") {
			_ = filepath.WalkDir(top, func(file string, d fs.DirEntry, err error) error {
				if len(files) >= maxSettingsOfUnit {
					return fs.SkipAll
				}
				if err == nil && !d.IsDir() {
					files = append(files, file)
				}
				return nil
			})
		}
	}
	return files
}

// rotated matches a log that is no longer written.
var rotated = regexp.MustCompile(`(\.\d+|-\d{8}|\.(gz|xz|zst|bz2|old)|@.*\.journal~?)$`)

// grantedFiles finds the logs and settings that someone has given to an account, or to a group with members.
func (s *Survey) grantedFiles(db accountDB) (files []File) {
	grantees, walked := s.grantees(db), 0
	for _, top := range []string{"/etc", "/var/log"} {
		_ = filepath.WalkDir(top, func(name string, d fs.DirEntry, err error) error {
			walked++
			if walked > maxWalked || !onLocalDisk(name) {
				return fs.SkipDir
			}
			if err != nil || !d.IsDir() && !d.Type().IsRegular() || rotated.MatchString(name) {
				return nil
			}
			if info, err := d.Info(); err == nil {
				files = append(files, grantees.of(name, info)...)
			}
			return nil
		})
	}
	return files
}

type grantees struct{ byUID, byGID map[int][]string }

// grantees has a few members of each group, those that are known to be in use first.
// Only those count in nogroup, which is where a distribution puts the accounts that need no group.
func (s *Survey) grantees(db accountDB) grantees {
	g := grantees{map[int][]string{}, map[int][]string{}}
	var candidates []*entry
	for _, a := range s.Accounts {
		candidates = append(candidates, db.byName[a.Name])
	}
	for i, e := range append(candidates, db.all...) {
		if e.UID == 0 || g.byUID[e.UID] != nil {
			continue
		}
		g.byUID[e.UID] = []string{e.name}
		for _, gid := range e.Groups {
			if gid != 0 && (gid != passwd.Nobody || i < len(candidates)) && len(g.byGID[gid]) < maxMembers {
				g.byGID[gid] = append(g.byGID[gid], e.name)
			}
		}
	}
	return g
}

func (g grantees) of(name string, info fs.FileInfo) (files []File) {
	st := info.Sys().(*syscall.Stat_t)
	add := func(accounts []string, bits fs.FileMode, evidence string) {
		for _, account := range accounts {
			if want := Access(bits) & (Read | Write); want != 0 {
				files = append(files, File{Path: name, Kind: state.AccountUse, Name: account, Account: account, Access: want,
					Evidence: evidence})
			}
		}
	}
	add(g.byUID[int(st.Uid)], info.Mode()>>6, "it owns the file")
	add(g.byGID[int(st.Gid)], info.Mode()>>3, "the file belongs to its group")
	return files
}
