package libvirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	virt "github.com/digitalocean/go-libvirt"
)

// session runs do on a new connection. The library takes no context, so a call
// that is under way when ctx ends is abandoned; the daemon would finish it anyway.
func (m machine) session(ctx context.Context, do func(*virt.Libvirt, virt.Domain) error) error {
	uri, err := parseURI(m.uri)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		daemon, err := virt.ConnectToURI(uri)
		if err != nil {
			done <- fmt.Errorf("%s: %w", uri.Redacted(), err)
			return
		}
		domain, err := daemon.DomainLookupByName(m.domain)
		err = cmp.Or(err, ctx.Err())
		if err == nil {
			err = do(daemon, domain)
		}
		_ = daemon.Disconnect() // the outcome is already known
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func parseURI(text string) (*url.URL, error) {
	uri, err := url.Parse(cmp.Or(text, "qemu:///system"))
	if err != nil || uri.Scheme == "" {
		// The text may hold a password.
		return nil, errors.New("the uri is not a libvirt URI, such as qemu:///system or qemu+ssh://user@host/system")
	}
	if query := uri.Query(); uri.Host == "" && !query.Has("socket") {
		query.Set("socket", localSocket(uri.Path))
		uri.RawQuery = query.Encode()
	}
	return uri, nil
}

// localSocket finds the daemon as virsh does. The library knows only the system's
// single daemon, which Red Hat has replaced with one for each driver.
func localSocket(instance string) string {
	dir := "/var/run"
	if instance == "/session" {
		dir = cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), filepath.Join(os.Getenv("HOME"), ".cache"))
	}
	modular := filepath.Join(dir, "libvirt", "virtqemud-sock")
	if _, err := os.Stat(modular); err == nil {
		return modular
	}
	return filepath.Join(dir, "libvirt", "libvirt-sock")
}
