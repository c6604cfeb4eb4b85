package scap

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beevik/etree"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"mvdan.cc/sh/v3/syntax"
)

const oneRule = `<Rule id="R:a"><!-- a > "comment" --><title xml:lang="a > b">Ünï <b>code</b></title>
<fix system="$SH">echo a &amp;&amp;
<![CDATA[cat </etc/motd]]></fix><check system="$OVAL"><check-content-ref href="oval.xml" name="one"/></check></Rule>`

func squeeze(t *testing.T, text string, wrap func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := wrap(&out)
	_, err := io.WriteString(w, text)
	err = errors.Join(err, w.Close())
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func gzipped(t *testing.T, text string) []byte {
	return squeeze(t, text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func zstdWriter(w io.Writer) io.WriteCloser {
	encoder, _ := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest))
	return encoder
}

func zipped(t *testing.T, namesAndTexts ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(namesAndTexts); i += 2 {
		w, err := archive.Create(namesAndTexts[i])
		if err == nil {
			_, err = io.WriteString(w, namesAndTexts[i+1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func bzipped(t *testing.T, text string) []byte {
	cmd := exec.Command("bzip2")
	cmd.Stdin = strings.NewReader(text)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("bzip2: %v", err)
	}
	return out
}

func savedForms(t *testing.T, text string) map[string][]byte {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(text, "UTF-8", "UTF-16", 1))
	if err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{
		"plain":   []byte(text),
		"CRLF":    []byte(strings.ReplaceAll(text, "\n", "\r\n")),
		"BOM":     []byte("\uFEFF" + text),
		"UTF-16":  []byte(utf16),
		"doctype": []byte(strings.Replace(text, "?>", "?><!DOCTYPE xml>", 1)),
		"gzip":    gzipped(t, text),
		"bzip2":   bzipped(t, text),
		"zstd":    squeeze(t, text, zstdWriter),
		"zip":     zipped(t, "readme.txt", "data-stream-collection", "style.xml", "<xsl/>", "U_STIG/Benchmark.XML", text),
	}
}

func TestEverySavedFormGivesTheSamePolicy(t *testing.T) {
	want := resolve(t, parse(t, oneRule), Selection{}).Rules[0]
	for name, data := range savedForms(t, stream(oneRule)) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "content")
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			ds, err := Load(path)
			if err != nil {
				t.Fatal(err)
			}
			got := resolve(t, ds, Selection{}).Rules[0]
			if got.Title != "Ünï code" || got.Fix != "echo a &&\ncat </etc/motd" || got.CheckDigest != want.CheckDigest {
				t.Errorf("got title %q, fix %q, digest %s; want digest %s", got.Title, got.Fix, got.CheckDigest, want.CheckDigest)
			}
			if ds.SHA256 != Sum(data) {
				t.Error("SHA256 is not that of the file as stored")
			}
		})
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	for name, data := range savedForms(t, strings.TrimSpace(stream(oneRule))) {
		t.Run(name, func(t *testing.T) {
			for size := range len(data) {
				if _, err := Parse("cut.xml", data[:size]); err == nil {
					t.Fatalf("the first %d of %d bytes loaded", size, len(data))
				}
			}
			if _, err := Parse("cut.xml", data[:len(data)/4*2]); !errors.Is(err, ErrTruncated) {
				t.Errorf("half the file: %v, want ErrTruncated", err)
			}
		})
	}
}

func TestBadContent(t *testing.T) {
	good := stream(oneRule)
	for name, test := range map[string]struct{ content, want string }{
		"empty":                  {"", "holds no XML"},
		"a web page":             {"<html><body>Not found</body></html>", `not a SCAP datastream: it holds "html"`},
		"bare benchmark":         {"<Benchmark/>", "bare XCCDF benchmark"},
		"Latin-1":                {strings.Replace(good, "ë", "\xeb", 1), "UTF-8"},
		"entity expansion":       {`<!DOCTYPE a [<!ENTITY x "y"><!ENTITY z "&x;&x;">]>` + good, "line 1: entity and document type definitions"},
		"unknown entity":         {stream(`<Rule id="R:a"><description>&nbsp;</description></Rule>`), `write it as "&amp;"`},
		"bare less-than":         {stream(`<Rule id="R:a"><title>a < b</title></Rule>`), `write it as "&lt;"`},
		"crossed tags":           {stream(`<Rule id="R:a"><description><a></b></description></Rule>`), `"a" is closed by "b"`},
		"deep nesting":           {stream(strings.Repeat(`<Group id="g">`, MaxDepth)), "nest more than 200 deep"},
		"two documents":          {good + "<a/>", "second document"},
		"same id twice":          {stream(`<Rule id="R:a"/><Rule id="R:a"/>`), "two items have the id"},
		"rules in a cycle":       {stream(`<Rule id="a" extends="b"/><Rule id="b" extends="a"/>`), "a → b → a"},
		"a rule extends a value": {stream(`<Rule id="a" extends="b"/><Value id="b"/>`), "there is no such Rule"},
		"no id":                  {stream(`<Rule/>`), "a Rule has no id"},
		"no benchmark":           {strings.Replace(good, `"#c-xccdf"`, `"#gone"`, 1), "no XCCDF benchmark"},
		"OVAL cycle":             {strings.Replace(good, `<criterion test_ref="t"/>`, `<extend_definition definition_ref="one"/>`, 1), "refers to itself"},
		"zip of several":         {string(zipped(t, "a.xml", good, "b.xml", good)), `2 files to choose from, such as ["a.xml" "b.xml"]`},
		"zip of none":            {string(zipped(t, "a.xml", "<html/>")), "no XML file with a <data-stream-collection>"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("bad.xml", []byte(test.content))
			wantError(t, err, test.want)
			wantError(t, err, "bad.xml: ")
		})
	}
}

func TestSizeLimits(t *testing.T) {
	mebibyte := strings.Repeat(" ", 1<<20)
	for name, member := range map[string][]byte{"gzip": gzipped(t, mebibyte), "zstd": squeeze(t, mebibyte, zstdWriter)} {
		t.Run(name+" bomb", func(t *testing.T) {
			if _, err := Parse("bomb", bytes.Repeat(member, 4096)); !errors.Is(err, ErrTooLarge) {
				t.Errorf("4 GiB of spaces: %v", err)
			}
		})
	}
	t.Run("file", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "huge.xml")
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1)); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !errors.Is(err, ErrTooLarge) {
			t.Error(err)
		}
	})
	many := func(count int, format string) string {
		var out strings.Builder
		for i := range count {
			fmt.Fprintf(&out, format, i, i+1)
		}
		return out.String()
	}
	t.Run("rules", func(t *testing.T) {
		_, err := Parse("many.xml", []byte(stream(many(maxItems+1, `<Rule id="r%d-%d"/>`))))
		wantError(t, err, "more than 50000 rules and groups")
	})
	t.Run("extends", func(t *testing.T) {
		_, err := parse(t, many(maxExtends+1, `<Profile id="p%d" extends="p%d"/>`)).Resolve(Selection{Profile: "p0"})
		wantError(t, err, "more than 100 deep")
	})
	t.Run("a rule's extends", func(t *testing.T) {
		_, err := Parse("deep.xml", []byte(stream(many(maxExtends+2, `<Rule id="r%d" extends="r%d"/>`))))
		wantError(t, err, "more than 100 deep")
	})
	t.Run("inherited", func(t *testing.T) {
		_, err := Parse("wide.xml", []byte(stream(`<Rule id="big"><title>`+mebibyte+`</title></Rule>`+many(9999, `<Rule id="r%d-%d" extends="big"/>`))))
		wantError(t, err, "inherit more than 32 MiB")
	})
	t.Run("attributes and comments", func(t *testing.T) {
		_, err := Parse("many.xml", []byte("<a"+strings.Repeat(` b=""`, maxOthers/2)+">"+strings.Repeat("<!---->", maxOthers/2+1)+"</a>"))
		wantError(t, err, "attributes and comments")
	})
	t.Run("elements", func(t *testing.T) {
		_, err := Parse("many.xml", []byte("<a>"+strings.Repeat("<b/>", maxElements)+"</a>"))
		wantError(t, err, "elements")
	})
}

func TestWriteBenchmarkStandsAlone(t *testing.T) {
	var out bytes.Buffer
	ds := parse(t, `<x:Rule id="R:a"/><TestResult id="old"/>`)
	if err := ds.WriteBenchmark(&out, []byte(`<TestResult id="new"/>`)); err != nil {
		t.Fatal(err)
	}
	doc := etree.NewDocument()
	if err := doc.ReadFromBytes(out.Bytes()); err != nil {
		t.Fatal(err)
	}
	for _, el := range append(doc.Root().ChildElements(), doc.Root()) {
		if el.NamespaceURI() != "http://checklists.nist.gov/xccdf/1.2" {
			t.Errorf("%s is in the namespace %q", el.Tag, el.NamespaceURI())
		}
	}
	if results := doc.FindElements("//TestResult"); len(results) != 1 || attr(results[0], "id") != "new" {
		t.Errorf("want only the new TestResult in:\n%s", &out)
	}
}

func FuzzParse(f *testing.F) {
	for _, benchmark := range []string{oneRule, selectionBenchmark, checksBenchmark, valuesBenchmark, extendsBenchmark} {
		f.Add([]byte(stream(benchmark)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		ds, err := Parse("fuzz", data)
		if err != nil {
			return
		}
		for _, profile := range append(ds.Profiles, &Profile{FullID: ProfileAll}) {
			policy, err := ds.Resolve(Selection{Profile: profile.FullID, AssumePlatform: len(data)%2 == 0})
			if err != nil {
				continue
			}
			checks := policy.Checks()
			for _, rule := range policy.Rules {
				rule.Prose()
				rule.Check.Check.EachOVAL(func(c *OVALCheck) {
					if doc := checks.OVAL[c.Href]; doc == nil || c.Definition != "" && doc.Definitions[c.Definition] == nil {
						t.Errorf("the checks lack %s of %s", c.Definition, c.Href)
					}
				})
			}
		}
		_ = ds.WriteBenchmark(io.Discard, nil)
	})
}

// Whatever a tailoring says, it is refused or leaves each fix one command.
func FuzzTailoring(f *testing.F) {
	ds := parse(f, selectionBenchmark+strings.ReplaceAll(valuesBenchmark, "R:a", "R:valued"))
	f.Add(expand(`<Tailoring><Profile id="P:site" extends="P:child"><select idref="pair" selected="true"/><set-value idref="V:s">a b</set-value>
<refine-value idref="V:n" selector="long"/><refine-rule idref="R:a" role="unchecked"/></Profile><Profile id="P:set" extends="P:site"/></Tailoring>`))
	f.Fuzz(func(t *testing.T, text string) {
		tailoring, err := ParseTailoring("fuzz", []byte(text))
		if err != nil {
			return
		}
		for _, profile := range tailoring.Profiles {
			policy, err := ds.Resolve(Selection{Profile: profile.FullID, Tailoring: tailoring, Include: []string{"valued"}})
			if err != nil {
				continue
			}
			fix := policy.Rule("valued").Fix
			if file, err := syntax.NewParser().Parse(strings.NewReader(fix), ""); err != nil || len(file.Stmts) > 1 {
				t.Errorf("the fix is %q: %v", fix, err)
			}
		}
	})
}

// FuzzOutline holds the outline to the standard library's reading of the same bytes.
func FuzzOutline(f *testing.F) {
	f.Add([]byte(`<Group a=">" b='"'><!-- <x> --><?pi <y>?><x:Rule><![CDATA[</Rule>]]></x:Rule ><e/></Group>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		root, err := outline(data)
		var tree struct {
			Children []struct{ XMLName xml.Name } `xml:",any"`
		}
		if err != nil || !outlined(root.name) || xml.Unmarshal(data, &tree) != nil {
			return
		}
		if len(tree.Children) != len(root.children) {
			t.Errorf("the outline has %d children, and encoding/xml finds %d", len(root.children), len(tree.Children))
		}
	})
}
