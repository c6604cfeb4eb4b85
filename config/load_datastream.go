package config

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"sync"

	"remedy/config/scap"
)

// source is where a datastream comes from. Blocks with the same source share one reading.
type source struct {
	argument string // path, url or remote_path
	location string
	feed     bool
}

// parser reads a file that is in memory.
type parser func(name string, data []byte) (*scap.Datastream, error)

type reading struct {
	content *scap.Datastream
	err     error
	// notRenewed says why the content is an earlier copy of a host's file.
	notRenewed error
}

func readingOf(content *scap.Datastream, err error) reading {
	return reading{content: content, err: err}
}

// loadDatastreams reads all content side by side. A block that failed is left out of the result.
func (l *loader) loadDatastreams(ctx context.Context, profiles []profileEntry) map[*block]*Datastream {
	var wg sync.WaitGroup
	var finish []func()
	skipped := 0
	readings, loaded := map[source]*reading{}, map[*block]*Datastream{}
	for _, b := range l.blocks[kindDatastream] {
		a := b.evaluate()
		src, pin, ok := a.source()
		ds := &Datastream{Name: b.fullName(), Source: src.location, Fetched: src.argument != "path", AssumePlatform: a.bool("assume_platform")}
		switch src.argument {
		case "url":
			ds.Source = publicURL(src.location)
		case "path":
			ds.Source = a.string("path")
		}
		// A saved state has the advisories already.
		src.feed = l.isFeed[b]
		if src.feed && (l.opts.Confined || src.argument == "remote_path") {
			a.forbid(`is not for a feed: use "path" or "url"`, "remote_path")
			skipped++
			continue
		}
		if !ok {
			continue
		}
		if readings[src] == nil {
			r, hosts := &reading{}, l.hostsUsing(profilesOf(profiles, b))
			readings[src] = r
			wg.Go(func() { *r = l.readContent(ctx, src, pin, hosts) })
		}
		r := readings[src]
		finish = append(finish, func() {
			if !a.acceptContent(src, pin, r) {
				return
			}
			ds.Content = a.benchmark(r.content)
			if ds.Content != nil {
				loaded[b] = ds
			}
		})
	}
	wg.Wait()
	for _, f := range finish {
		f()
	}
	l.partial = l.partial || len(loaded)+skipped < len(l.blocks[kindDatastream])
	return loaded
}

func (a args) source() (src source, pin scap.Digest, ok bool) {
	src.argument = a.oneOf("path", "url", "remote_path")
	if src.argument == "url" { // may hold a token
		src.location = a.text("url").Reveal()
	} else {
		src.location = a.string(src.argument)
	}
	pin = scap.Digest(strings.ToLower(strings.TrimSpace(a.string("sha256"))))
	if sum, err := hex.DecodeString(string(pin)); a.has("sha256") && a.known("sha256") && (err != nil || len(sum) != 32) {
		a.invalid("sha256", "A SHA-256 sum is 64 hexadecimal digits, as sha256sum prints it.")
	}
	switch {
	case src.argument == "" || !a.known(src.argument) || !a.known("sha256"):
	case src.location == "":
		a.invalid(src.argument, "%q cannot be empty.", src.argument)
	case src.argument == "url" && !isHTTP(src.location) && !a.values["url"].IsMarked():
		a.invalid("url", `This is not an HTTP address. For a file, use "path".`)
	case src.argument == "url" && pin == "":
		a.fail(&a.DefRange, "Missing required argument", `A datastream's fixes run as root, so "url" needs "sha256".`)
	case src.argument == "path" && !scap.IsBuiltin(src.location):
		src.location, ok = a.files.abs(src.location), true
	default:
		ok = true
	}
	return src, pin, ok
}

func (a args) acceptContent(src source, pin scap.Digest, r *reading) bool {
	switch {
	case errors.Is(r.err, errNotFetched) && a.opts.ValidateOnly:
		a.warn(a.at(src.argument), "Datastream not read", "Only a host has it, so the names of profiles, values and rules were not checked.")
	case errors.Is(r.err, errNotApproved):
		a.warn(a.at(src.argument), "Datastream not approved", "The approved plan was not made with it, so it was not fetched, and its hosts are left out.")
	case r.err != nil:
		a.fail(a.at(src.argument), "Unreadable datastream", "%s.", strings.TrimSuffix(r.err.Error(), "."))
	case pin != "" && pin != r.content.SHA256:
		a.fail(a.at("sha256"), "Datastream does not match its pin", "%s.", pinError(r.content.SHA256))
	case r.notRenewed != nil:
		a.warn(a.at(src.argument), "Datastream not renewed", "The copy that was read last is used, since %s.", r.notRenewed)
		return true
	default:
		return true
	}
	return false
}

// benchmark returns the content as the chosen benchmark sees it, or nil.
func (a args) benchmark(content *scap.Datastream) *scap.Datastream {
	id, names := a.string("benchmark"), content.BenchmarkNames()
	if !a.known("benchmark") {
		return nil
	}
	if id == "" {
		if len(names) > 1 {
			a.warn(&a.DefRange, "Several benchmarks", "%s has %s, and only the first is used. Choose one, as in benchmark = %q.",
				content.Name, quoteAll(names), names[0])
		}
		return content
	}
	chosen, err := content.WithBenchmark(id)
	if err != nil {
		a.invalid("benchmark", "%s.%s", err, DidYouMean(id, names))
	}
	return chosen
}

func pinError(actual scap.Digest) error {
	return fmt.Errorf(`the content's SHA-256 sum is %s, which is not the one in "sha256"`, actual)
}

// readContent runs beside other readings, and so reports nothing itself.
func (l *loader) readContent(ctx context.Context, src source, pin scap.Digest, hosts []*Host) reading {
	load, parse := scap.Load, scap.Parse
	if src.feed {
		load, parse = scap.LoadFeed, scap.ParseFeed
	}
	switch src.argument {
	case "url":
		return readingOf(l.fetchURL(ctx, src.location, pin, parse))
	case "remote_path":
		return l.fetchRemote(ctx, src.location, pin, hosts)
	}
	return readingOf(load(src.location))
}
