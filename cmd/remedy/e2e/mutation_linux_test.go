package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remedy/providers/lab"
)

// A mutant is a configuration file that is about to be changed the way people and their tools do.
type mutant struct {
	rand  *rand.Rand
	lines []string
	// elsewhere is how the content is put: in place if it is "", else as a "symlink" or in a "drop-in".
	elsewhere string
}

// someLines changes about a quarter of the lines that are no comment.
func (m *mutant) someLines(change func(line string) string) {
	for i, line := range m.lines {
		if line != "" && line[0] != '#' && m.rand.IntN(min(4, len(m.lines))) == 0 {
			m.lines[i] = change(line)
		}
	}
}

func (m *mutant) oneOf(choices ...string) string { return choices[m.rand.IntN(len(choices))] }

var lastValue = regexp.MustCompile(`\w+$`)

func mutations() map[string]func(*mutant) {
	each := func(change func(*mutant, string) string) func(*mutant) {
		return func(m *mutant) { m.someLines(func(line string) string { return change(m, line) }) }
	}
	revalue := func(m *mutant, line string) string {
		return lastValue.ReplaceAllString(line, m.oneOf("0", "1", "007", "-1", "99999999999999999999", "yes", "no", "", `"$0"`))
	}
	return map[string]func(*mutant){
		"commented":        each(func(m *mutant, l string) string { return m.oneOf("#", "# ", " #", ";") + l }),
		"trailing comment": each(func(m *mutant, l string) string { return l + m.oneOf("#x", " # né", "\t#") }),
		"duplicated":       each(func(_ *mutant, l string) string { return l + "\n" + l }),
		"contradicted":     each(func(m *mutant, l string) string { return m.oneOf(l+"\n"+revalue(m, l), revalue(m, l)+"\n"+l) }),
		"other value":      each(revalue),
		"letter case":      each(func(m *mutant, l string) string { return m.oneOf(strings.ToUpper(l), strings.ToLower(l)) }),
		"padded":           each(func(m *mutant, l string) string { return m.oneOf(" "+l, "\t"+l, l+" ", l+"\t", "\n"+l) }),
		"spacing": each(func(m *mutant, l string) string {
			return strings.NewReplacer(" ", m.oneOf("\t", "  ", "=", " \\\n", "\u00a0", "\v"), "=", m.oneOf(" = ", " ")).Replace(l)
		}),
		"CRLF": func(m *mutant) {
			for i := range len(m.lines) - 1 {
				m.lines[i] += "\r"
			}
		},
		"byte order mark":  func(m *mutant) { m.lines[0] = "\ufeff" + m.lines[0] },
		"odd byte":         func(m *mutant) { m.lines[m.rand.IntN(len(m.lines))] += m.oneOf("\x00", "\xe9", "\x1b", "\f", "\u2028") },
		"no final newline": func(m *mutant) { m.lines = m.lines[:max(1, len(m.lines)-1)] },
		"emptied":          func(m *mutant) { m.lines = []string{m.oneOf("", "\n")} },
		"shuffled": func(m *mutant) {
			m.rand.Shuffle(len(m.lines), func(i, j int) { m.lines[i], m.lines[j] = m.lines[j], m.lines[i] })
		},
		"symlink": func(m *mutant) { m.elsewhere = "symlink" },
		"drop-in": func(m *mutant) {
			m.elsewhere = "drop-in"
			m.someLines(func(l string) string { return revalue(m, l) })
		},
	}
}

// mutate changes one file below root, and says how.
func mutate(r *rand.Rand, root *os.Root, file string) (string, error) {
	content, err := root.ReadFile(file)
	if err != nil {
		return "", err
	}
	all := mutations()
	m := mutant{rand: r, lines: strings.Split(string(content), "\n")}
	name := m.oneOf(slices.Sorted(maps.Keys(all))...)
	all[name](&m)
	switch m.elsewhere {
	case "symlink":
		// The link is relative, since oscap follows an absolute one out of an offline root.
		err = root.Rename(file, file+".real")
		if err == nil {
			err = root.Symlink(path.Base(file)+".real", file)
		}
	case "drop-in":
		dir, extension := path.Dir(file), m.oneOf(path.Ext(file), ".conf", "", ".bak")
		if !strings.HasSuffix(dir, ".d") {
			dir = m.oneOf(file, strings.TrimSuffix(file, path.Ext(file))) + ".d"
		}
		err = root.MkdirAll(dir, 0o755)
		file = path.Join(dir, m.oneOf("00-site", "zz-site", ".hidden")+extension)
	}
	if err != nil {
		return "", err
	}
	return name, root.WriteFile(file, []byte(strings.Join(m.lines, "\n")), 0o644)
}

const (
	smallImage   = "/srv/image"
	mutatedImage = "/srv/mutated"
)

// copyConfiguration makes an offline root of the host's configuration alone, which oscap scans in seconds.
func copyConfiguration(t *testing.T, h *lab.Host) {
	t.Helper()
	h.Run(t, fmt.Sprintf(`rm -rf %[1]s; mkdir -p %[1]s/proc; cd %[1]s
		for tree in /etc /root /usr/lib/{os-release,sysctl.d,systemd/system/auditd.service} /boot/{grub2,loader} /var/lib/{dpkg/status,rpm}; do
			[[ ! -e $tree ]] || cp -a --parents $tree .
		done
		find etc/pam.d etc/nsswitch.conf -lname '/*' -printf '%%l\0%%p\0' | xargs -0rn2 sh -c 'ln -sfrT ".$0" "$1"'
		find . -lname '/*' -delete`, smallImage))
}

// imageOfConfiguration hardens the host's configuration files, copies them to a small offline root,
// and returns those that a fix wrote or the content names.
func imageOfConfiguration(t *testing.T, scan judgedScan) []string {
	t.Helper()
	scan.host.Run(t, "touch "+judgedDir+"-start")
	slow := regexp.MustCompile(`apt-get|dnf |aide|find -P|SYSTEMCTL_EXEC|update-grub|update-initramfs`)
	scan.runFixes(t, func(fix string) bool { return !slow.MatchString(fix) })
	copyConfiguration(t, scan.host)
	listing := scan.host.Run(t, fmt.Sprintf(`cd %[1]s
		find etc boot -type f -size -100k ! -name '*release*' ! -name debian_version \( -newer %[2]s-start -printf '+%%p\n' -o -print \) 2>/dev/null | sort`,
		smallImage, judgedDir))
	content, err := os.ReadFile(scan.content)
	must(t, err)
	named := map[string]bool{}
	for rest := content; len(rest) > 0; {
		var name []byte
		_, rest, _ = bytes.Cut(rest, []byte("filepath>/"))
		name, rest, _ = bytes.Cut(rest, []byte("<"))
		named[string(name)] = true
	}
	var files []string
	for line := range strings.SplitSeq(listing, "\n") {
		if file, written := strings.CutPrefix(line, "+"); written || named[file] {
			files = append(files, file)
		}
	}
	return files
}

// mutateImage makes a new copy of the image with a third, two thirds or all of the files changed, and says how.
func mutateImage(t *testing.T, h *lab.Host, r *rand.Rand, files []string) (changes []string) {
	t.Helper()
	h.Run(t, fmt.Sprintf("rm -rf %[2]s; cp -a %[1]s %[2]s", smallImage, mutatedImage))
	root, err := os.OpenRoot(h.Root(t) + mutatedImage)
	must(t, err)
	defer root.Close()
	thirds := 1 + r.IntN(3)
	for _, file := range files {
		if r.IntN(3) >= thirds {
			continue
		}
		how, err := mutate(r, root, file)
		must(t, err)
		changes = append(changes, file+": "+how)
	}
	return changes
}

// compareMutations compares the scanners on at least so many mutated files for each of two profiles.
// Many files change in each round, since a run of oscap takes seconds however little it reads.
func compareMutations(t *testing.T, seed uint64, cases int) {
	for _, c := range []struct {
		product, profile string
		boot             func(testing.TB, lab.Options) *lab.Host
	}{{"debian13", "cis_level2_server", lab.Container}, {"rhel9", "stig", lab.EL9}} {
		t.Run(c.product, func(t *testing.T) {
			t.Parallel()
			h := c.boot(t, lab.Options{})
			scan := judgedScan{host: h, content: lab.Content(t, c.product), profile: c.profile}
			files := imageOfConfiguration(t, scan)
			scan.root = mutatedImage
			// oscap gives up on a file that is not UTF-8, so it judges the text that remedy takes such a file for.
			scan.beforeOscap = `export LC_ALL=C; { grep -rlaZP '\xe9$' ` + mutatedImage + `/{etc,boot} 2>/dev/null || true; } |
				xargs -0r sed -i 's/\xe9$/\xef\xbf\xbd/'`
			outcomes, done := map[string]bool{}, 0
			for round := uint64(0); done < cases; round++ {
				changes := mutateImage(t, h, rand.New(rand.NewPCG(seed, round)), files)
				done += len(changes)
				t.Run(fmt.Sprint("round", round), func(t *testing.T) {
					outcomes[fmt.Sprint(scan.compare(t))] = true
					if t.Failed() {
						t.Log(strings.Join(changes, "\n"))
					}
				})
			}
			t.Logf("%d mutations of %d files", done, len(files))
			if len(outcomes) < 2 {
				t.Error("no mutation changed a verdict")
			}
		})
	}
}

func TestMutatedFilesGetOscapsVerdicts(t *testing.T) {
	t.Parallel()
	compareMutations(t, 1, 150)
}
