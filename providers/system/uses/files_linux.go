package uses

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remedy/planner/sid"
	"remedy/planner/state"
	"remedy/providers/system/fsys"
)

func (s *Survey) fileProbe() Probe {
	inputs := map[string]bool{"/etc/passwd": true, "/etc/group": true}
	for _, f := range s.Files {
		// Where a path has links, changes are reported under the names that those lead to.
		resolved, _ := filepath.EvalSymlinks(f.Path)
		for _, name := range []string{f.Path, resolved} {
			for ; name != "" && !inputs[name]; name = path.Dir(name) {
				inputs[name] = true
			}
		}
	}
	return Probe{Reads: func(name string) bool { return inputs[name] }, Effects: []state.EffectKind{state.MountEffect}, Try: s.tryFiles}
}

func (s *Survey) tryFiles(context.Context) (results []Result) {
	db := readAccounts()
	for rest := s.Files; len(rest) > 0; {
		// A change of identity serves all the files in a row that share it.
		first := rest[0]
		size := slices.IndexFunc(rest, func(f File) bool { return f.Account != first.Account || !f.Identity.equal(first.Identity) })
		if size < 0 {
			size = len(rest)
		}
		files, id := rest[:size], first.Identity
		rest = rest[size:]
		if e := db.byName[first.Account]; id == nil && e != nil {
			id = &e.Identity
		}
		if id == nil {
			continue
		}
		// Without the right to take on another identity there are no results, before or after.
		_ = as(*id, func() {
			for _, f := range files {
				results = append(results, f.try(*id)...)
			}
		})
	}
	return results
}

func (id *Identity) equal(other *Identity) bool {
	return id == other || id != nil && other != nil && id.UID == other.UID && id.GID == other.GID && slices.Equal(id.Groups, other.Groups)
}

// AccessTo starts what is lost with a file.
const AccessTo = "access to "

func (f File) try(id Identity) (results []Result) {
	for _, right := range []struct {
		Access
		verb string
	}{{Read, "read"}, {Write, "write to"}, {Execute, "run or enter"}} {
		if f.Access&right.Access == 0 {
			continue
		}
		r := Result{
			Use: state.Use{Kind: f.Kind, Name: f.Name, Loses: AccessTo + f.Path, Evidence: f.Evidence},
			SID: sid.FileAccessLost, Aspect: right.verb + strconv.Itoa(id.UID), Item: f.Path, Group: f.Name + f.Path,
			Why: "it may not " + right.verb + " it",
		}
		if f.Kind == state.ServiceUse {
			r.SID = sid.ServiceLost
		}
		err := access(id, f.Path, right.Access)
		r.Works = err == nil
		if errors.Is(err, fs.ErrNotExist) {
			if !f.Permanent {
				return nil
			}
			r.Why = "it is gone"
		}
		results = append(results, r)
	}
	return results
}

// OthersFiles returns, for a changed path that is not the host's to harden, the loss that stands for it.
func OthersFiles(changed string) (r Result, found bool) {
	stores := []string{"/var/lib/docker", "/var/lib/containers", "/var/lib/containerd", "/var/lib/kubelet", "/var/lib/libvirt/images",
		"/var/lib/lxc", "/var/lib/lxd", "/var/lib/incus", "/var/lib/machines", "/var/snap/lxd"}
	for dir := path.Dir(changed); dir != "/" && dir != "."; dir = path.Dir(dir) {
		evidence := ""
		switch {
		case slices.Contains(stores, dir) || strings.HasSuffix(dir, "/.local/share/containers") ||
			strings.HasSuffix(dir, "/.local/share/docker"):
			evidence = "it stores containers or VMs"
		case fsys.Exists(dir+"/PG_VERSION") || fsys.Exists(dir+"/ibdata1") || fsys.Exists(dir+"/WiredTiger"):
			evidence = "it holds a database"
		case dir != "/usr" && fsys.Exists(dir+"/etc/passwd") && (fsys.Exists(dir+"/usr/bin") || fsys.Exists(dir+"/bin")):
			evidence = "it is the root of another system"
		default:
			continue
		}
		use := state.Use{Kind: state.FilesUse, Name: dir, Loses: "its files as they are", Evidence: evidence}
		r, found = Result{Use: use, SID: sid.OthersFilesChanged, Item: dir,
			Detail: "Files below " + dir + " would change, and " + evidence + "."}, true
	}
	return r, found
}
