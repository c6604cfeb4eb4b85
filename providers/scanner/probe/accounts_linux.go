package probe

import (
	"context"
	"encoding/binary"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"remedy/providers/system/tool"
)

// accountLines returns the entries of passwd, group or shadow. On a running system that has other
// sources than the files, getent asks NSS, which a static binary cannot load.
func accountLines(ctx context.Context, h *Host, database string) ([]string, error) {
	return Once(h, "accounts "+database, func() ([]string, error) {
		// The file is read in any case: getent would pass over one that it may not read.
		text, err := h.ReadFile("/etc/" + database)
		if Missing(err) && database != "passwd" {
			err = nil
		}
		if err == nil && !h.Offline() && usesNSSModules(h, database) {
			text, err = getent(ctx, database)
		}
		var lines []string
		for line := range strings.SplitSeq(text, "\n") {
			line, _, _ = strings.Cut(line, "\x00")
			line = strings.TrimLeft(line, " \t\r")
			if line != "" && line[0] != '#' {
				lines = append(lines, line)
			}
		}
		return lines, err
	})
}

func usesNSSModules(h *Host, database string) bool {
	config, _ := h.ReadFile("/etc/nsswitch.conf") // without it, the C library reads the files
	for line := range strings.Lines(config) {
		line, _, _ = strings.Cut(line, "#")
		if name, sources, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == database {
			return !slices.Equal(strings.Fields(sources), []string{"files"})
		}
	}
	return false
}

// paddedFields splits an entry into exactly count fields.
func paddedFields(line string, count int) []string {
	fields := strings.SplitN(line, ":", count)
	return append(fields, make([]string, count-len(fields))...)
}

// accountID reads a uid or gid. Only the "+" and "-" entries of NIS may leave it out.
func accountID(name, text string) (int64, bool) {
	id, err := strconv.ParseUint(strings.TrimLeft(text, " \t+"), 10, 32)
	return int64(id), err == nil || text == "" && strings.IndexAny(name, "+-") == 0
}

func collectPassword(ctx context.Context, h *Host, q *Query) error {
	lines, err := accountLines(ctx, h, "passwd")
	wanted := q.Entity("username")
	for _, line := range lines {
		f := paddedFields(line, 7)
		uid, uidOK := accountID(f[0], f[2])
		gid, gidOK := accountID(f[0], f[3])
		if uidOK && gidOK && wanted.Matches(f[0]) {
			q.Add(NewItem(
				String("username", f[0]), String("password", f[1]), Int("user_id", uid), Int("group_id", gid),
				String("gcos", f[4]), String("home_dir", f[5]), String("login_shell", f[6]), Int("last_login", lastLogin(h, uid)),
			))
		}
	}
	return err
}

// lastLogin reads the time that starts the user's record in lastlog, or gives -1.
func lastLogin(h *Host, uid int64) int64 {
	f, err := h.Open("/var/log/lastlog")
	if err != nil {
		return -1
	}
	defer f.Close()
	const lineAndHost = 32 + 256
	seconds := make([]byte, 4)
	if runtime.GOARCH == "arm64" || runtime.GOARCH == "s390x" {
		seconds = make([]byte, 8)
	}
	if _, err := f.ReadAt(seconds, uid*int64(len(seconds)+lineAndHost)); err != nil {
		return -1
	}
	if len(seconds) == 8 {
		return int64(binary.NativeEndian.Uint64(seconds))
	}
	return int64(binary.NativeEndian.Uint32(seconds))
}

func collectShadow(ctx context.Context, h *Host, q *Query) error {
	lines, err := accountLines(ctx, h, "shadow")
	wanted := q.Entity("username")
	for _, line := range lines {
		if item, ok := shadowItem(line); ok && wanted.Matches(item.Value("username")) {
			q.Add(item)
		}
	}
	return err
}

// shadowItem passes over what the C library would: an entry that is cut short or has a bad number.
func shadowItem(line string) (Item, bool) {
	if count := strings.Count(line, ":") + 1; count != 5 && count < 8 {
		return Item{}, false
	}
	f := paddedFields(line, 9)
	fields := []Field{String("username", f[0]), String("password", f[1])}
	for i, name := range []string{"chg_lst", "chg_allow", "chg_req", "exp_warn", "exp_inact", "exp_date", "flag"} {
		number, err := int64(-1), error(nil)
		if text := f[i+2]; text != "" {
			number, err = strconv.ParseInt(strings.TrimLeft(text, " \t"), 10, 64)
			if err != nil {
				return Item{}, false
			}
		}
		if name == "flag" {
			fields = append(fields, String(name, strconv.FormatUint(uint64(number), 10)))
		} else {
			fields = append(fields, Int(name, number))
		}
	}
	if method := encryptMethod(f[1]); method != "" {
		fields = append(fields, String("encrypt_method", method))
	}
	return NewItem(fields...), true
}

// encryptMethod returns "" for a hash that OVAL has no name for, such as yescrypt.
func encryptMethod(hash string) string {
	if strings.HasPrefix(hash, "_") {
		return "BSDi"
	}
	rest, tagged := strings.CutPrefix(hash, "$")
	if !tagged {
		return "DES"
	}
	tag, _, _ := strings.Cut(rest, "$")
	return map[string]string{"1": "MD5", "2": "Blowfish", "2a": "Blowfish", "5": "SHA-256", "6": "SHA-512", "md5": "Sun MD5"}[tag]
}

// getentTimeout bounds the wait for a directory server.
const getentTimeout = 2 * time.Minute

func getent(ctx context.Context, database string) (string, error) {
	result, err := tool.Command{Args: []string{"getent", database}, Timeout: getentTimeout}.Run(ctx)
	if err != nil {
		return "", toolError{err}
	}
	return result.Stdout, nil
}
