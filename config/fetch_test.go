package config_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"remedy/config"
	"remedy/config/scap"
)

const twoHosts = "profile \"baseline\" {}\nhost \"a\" { address = \"a\" }\nhost \"b\" { address = \"b\" }\n"

func TestURL(t *testing.T) {
	data := baselineXML(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path != "/ds.xml" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(data)
	}))
	defer server.Close()
	site := func(path string, pin scap.Digest) string {
		return tree{"main.hcl": fmt.Sprintf("%sdatastream \"d\" {\nurl = %q\nsha256 = %q\n}", twoHosts, server.URL+path, pin)}.write(t)
	}
	dir, opts := site("/ds.xml?signature=secret", scap.Sum(data)), config.Options{CacheDir: t.TempDir()}
	confined := config.Options{CacheDir: opts.CacheDir, Confined: true}

	wantContains(t, refusal(t, dir, confined), "fetches nothing")
	equal(t, "requests when confined", requests.Load(), 0)
	if ds := loadDir(t, dir, opts).Datastreams[0]; strings.Contains(ds.Source+ds.Content.Name, "secret") {
		t.Errorf("the query is in %q or %q", ds.Source, ds.Content.Name)
	}
	loadDir(t, dir, confined)
	equal(t, "requests", requests.Load(), 1)

	wantContains(t, refusal(t, site("/ds.xml", scap.Sum(nil)), opts), string(scap.Sum(data)))
	wantContains(t, refusal(t, site("/other.xml", scap.Sum(nil)), opts), "404")
}

func TestRemotePath(t *testing.T) {
	data := baselineXML(t)
	dir := tree{"main.hcl": twoHosts + `datastream "d" { remote_path = "/usr/share/ds.xml" }`}.write(t)
	offline := config.Options{CacheDir: t.TempDir()}

	wantContains(t, refusal(t, dir, offline), "not been fetched")
	equal(t, "hosts when validating", len(loadDir(t, dir, config.Options{CacheDir: offline.CacheDir, ValidateOnly: true}).Hosts), 0)

	var asked []string
	online := offline
	online.ReadRemote = func(_ context.Context, host *config.Host, path string) ([]byte, error) {
		asked = append(asked, host.Address+":"+path)
		if host.Name == "a" {
			return nil, errors.New("unreachable")
		}
		return data, nil
	}
	digest := loadDir(t, dir, online).Hosts[0].Digest
	equal(t, "asked", asked, []string{"a:/usr/share/ds.xml", "b:/usr/share/ds.xml"})
	equal(t, "digest from the kept copy", loadDir(t, dir, offline).Hosts[0].Digest, digest)
}

func TestOneFileIsReadOnce(t *testing.T) {
	dir := tree{"ds.xml": string(baselineXML(t)), "main.hcl": `
datastream "a" { path = "ds.xml" }
datastream "b" { path = "./ds.xml" }
`}.write(t)
	if all := loadDir(t, dir, config.Options{}).Datastreams; all[0].Content != all[1].Content {
		t.Error("two blocks with one path have different content")
	}
}
