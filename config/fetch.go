package config

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"time"

	"remedy/config/base/atomicfile"
	"remedy/config/scap"
)

const downloadTimeout = 10 * time.Minute

var errNotFetched = errors.New(`it has not been fetched yet, and this command fetches nothing: run "remedy scan" here first, or use "path"`)

var errNotApproved = errors.New("its source is not approved")

func (l *loader) mayFetch(source string) bool {
	return l.opts.MayFetch == nil || l.opts.MayFetch(source)
}

func (l *loader) fetchURL(ctx context.Context, address string, pin scap.Digest, parse parser) (*scap.Datastream, error) {
	name := path.Base(publicURL(address))
	data, ok := l.cached(pin, pin)
	if ok {
		return parse(name, data)
	}
	if l.opts.Confined {
		return nil, errNotFetched
	}
	if !l.mayFetch(publicURL(address)) {
		return nil, errNotApproved
	}
	data, err := download(ctx, address)
	if err != nil {
		return nil, err
	}
	// Checked before parsing: content that is not the pinned one is not even read.
	if sum := scap.Sum(data); sum != pin {
		return nil, pinError(sum)
	}
	l.keep(pin, data)
	return parse(name, data)
}

func download(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	// The pin is of the file as stored, so the client must not undo a Content-Encoding.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the *url.Error around it quotes the whole address
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return scap.ReadLimited(response.Body, response.ContentLength)
}

// fetchRemote takes the file from the first host that gives it, as the content for them all. If none does, the
// last copy serves: a host that is down must not keep remedy from restoring it.
func (l *loader) fetchRemote(ctx context.Context, remote string, pin scap.Digest, hosts []*Host) reading {
	key, offline := pin, l.opts.ReadRemote == nil || l.opts.Confined
	if pin == "" {
		key = scap.DigestOf(l.files.dir, remote)
	}
	lastCopy := func(failure error) reading {
		data, ok := l.cached(key, pin)
		if !ok {
			return reading{err: failure}
		}
		return readingOf(scap.Parse(path.Base(remote), data))
	}
	if offline || pin != "" {
		if r := lastCopy(errNotFetched); offline || r.err == nil {
			return r
		}
	}
	if !l.mayFetch(remote) {
		return lastCopy(errNotApproved)
	}
	failure := errors.New("no host uses this datastream, so there is none to read it from")
	for _, host := range hosts {
		content, err := l.readFromHost(ctx, host, remote, key, pin)
		if err == nil {
			return reading{content: content}
		}
		failure = fmt.Errorf("no host gave the file; the last was %s: %w", host.Name, err)
	}
	r := lastCopy(failure)
	r.notRenewed = failure
	return r
}

// readFromHost keeps the host's file under key, if it is sound.
func (l *loader) readFromHost(ctx context.Context, host *Host, remote string, key, pin scap.Digest) (*scap.Datastream, error) {
	data, err := l.opts.ReadRemote(ctx, host, remote)
	if err != nil {
		return nil, err
	}
	if sum := scap.Sum(data); pin != "" && sum != pin {
		return nil, pinError(sum)
	}
	content, err := scap.Parse(path.Base(remote), data)
	if err != nil {
		return nil, err
	}
	l.keep(key, data)
	return content, nil
}

// publicURL drops the parts that may be credentials: the user, and a signed address's query.
func publicURL(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (l *loader) cachePath(key scap.Digest) (string, error) {
	if l.opts.CacheDir != "" {
		return filepath.Join(l.opts.CacheDir, string(key)), nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "remedy", "datastreams", string(key)), err
}

func (l *loader) cached(key, pin scap.Digest) ([]byte, bool) {
	file, err := l.cachePath(key)
	if err != nil {
		return nil, false
	}
	data, err := os.ReadFile(file)
	return data, err == nil && (pin == "" || scap.Sum(data) == pin)
}

// keep is best effort: with no cache, the next run fetches again.
func (l *loader) keep(key scap.Digest, data []byte) {
	file, err := l.cachePath(key)
	if err != nil || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	_ = atomicfile.WriteBytes(file, data)
}
