package probe

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"remedy/providers/system/live"
)

const (
	sysctlDir = live.SysctlDir
	maxSysctl = 8191
)

func collectSysctl(_ context.Context, h *Host, q *Query) error {
	wanted := q.Entity("name")
	files, err := sysctlCandidates(h, wanted)
	if err != nil {
		return err
	}
	for _, file := range files {
		name := strings.ReplaceAll(strings.TrimPrefix(file, sysctlDir+"/"), "/", ".")
		if !wanted.Matches(name) {
			continue
		}
		text, err := readSysctl(h, file)
		if err != nil {
			return err
		}
		if text != "" {
			q.Add(NewItem(appendEach([]Field{String("name", name)}, "value", sysctlValues(text))...))
		}
	}
	return nil
}

func sysctlCandidates(h *Host, wanted *Entity) (files []string, err error) {
	if _, err := h.Stat(sysctlDir); h.Offline() && Missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !isLookup(wanted) {
		return Once(h, "sysctls", func() ([]string, error) {
			names, err := live.SysctlNames(h.Root(), nil)
			for i, name := range names {
				names[i] = sysctlDir + "/" + name
			}
			return names, err
		})
	}
	for _, name := range wanted.Values {
		files = appendSysctlsNamed(h, files, sysctlDir, name)
	}
	return files, nil
}

// appendSysctlsNamed tries each dot both as a slash and as part of a name, such as that of the VLAN eth0.100.
func appendSysctlsNamed(h *Host, files []string, dir, name string) []string {
	for i := 1; i < len(name); i++ {
		if name[i] != '.' {
			continue
		}
		if stat, err := h.Lstat(dir + "/" + name[:i]); err == nil && stat.IsDir() && name[0] != '.' {
			files = appendSysctlsNamed(h, files, dir+"/"+name[:i], name[i+1:])
		}
	}
	return append(files, dir+"/"+name)
}

// readSysctl returns "" for a setting that is missing, write-only or not set.
func readSysctl(h *Host, file string) (string, error) {
	stat, err := h.Stat(file)
	if Missing(err) || err == nil && (!stat.IsRegular() || stat.Mode&unix.S_IRUSR == 0) {
		return "", nil
	}
	f, err := h.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	// Many settings give their value to the first read only.
	buffer := make([]byte, maxSysctl)
	n, err := f.Read(buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, unix.EIO) && path.Base(file) == "stable_secret" {
		return "", nil
	}
	return string(buffer[:n]), err
}

// sysctlValues splits at newlines and unprintable bytes, but not at tabs or spaces.
func sysctlValues(text string) []string {
	lines := strings.Map(func(c rune) rune {
		if c < '\t' || c > '\r' && c < ' ' || c > '~' {
			return '\n'
		}
		return c
	}, text)
	return strings.Split(strings.TrimSuffix(lines, "\n"), "\n")
}
