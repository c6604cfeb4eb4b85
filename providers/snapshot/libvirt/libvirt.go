// Package libvirt takes snapshots of a libvirt domain's memory and disks. It
// speaks to the daemon directly, so the controller needs no libvirt library.
package libvirt

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"time"

	virt "github.com/digitalocean/go-libvirt"

	"remedy/providers/snapshot"
)

// New returns a provider for one domain. An empty uri means qemu:///system.
func New(uri, domain string, timeout time.Duration) snapshot.Provider {
	return snapshot.Over(machine{uri, domain}, timeout)
}

type machine struct{ uri, domain string }

const snapshotXML = `<domainsnapshot>
  <name>%s</name>
  <description>Taken by remedy, which deletes it once the host has rebooted well.</description>
</domainsnapshot>`

func (m machine) Create(ctx context.Context, name snapshot.Name) (snapshot.Handle, error) {
	return snapshot.Handle{Name: name}, m.session(ctx, func(daemon *virt.Libvirt, domain virt.Domain) error {
		_, err := daemon.DomainSnapshotCreateXML(domain, fmt.Sprintf(snapshotXML, name), uint32(virt.DomainSnapshotCreateAtomic))
		return err
	})
}

func (m machine) Restore(ctx context.Context, handle snapshot.Handle) error {
	return m.session(ctx, func(daemon *virt.Libvirt, domain virt.Domain) error {
		return daemon.DomainRevertToSnapshot(virt.DomainSnapshot{Name: string(handle.Name), Dom: domain}, uint32(virt.DomainSnapshotRevertRunning))
	})
}

func (m machine) Delete(ctx context.Context, handle snapshot.Handle) error {
	return m.session(ctx, func(daemon *virt.Libvirt, domain virt.Domain) error {
		return daemon.DomainSnapshotDelete(virt.DomainSnapshot{Name: string(handle.Name), Dom: domain}, 0)
	})
}

func (m machine) List(ctx context.Context) ([]snapshot.Handle, error) {
	var handles []snapshot.Handle
	err := m.session(ctx, func(daemon *virt.Libvirt, domain virt.Domain) error {
		all, _, err := daemon.DomainListAllSnapshots(domain, 1, 0)
		if err != nil {
			return err
		}
		for _, s := range all {
			handle, err := describe(daemon, s)
			if err != nil {
				return err
			}
			handles = append(handles, handle)
		}
		return nil
	})
	if err != nil {
		return nil, err // a cancelled session may still be adding to handles
	}
	return handles, nil
}

func describe(daemon *virt.Libvirt, s virt.DomainSnapshot) (snapshot.Handle, error) {
	description, err := daemon.DomainSnapshotGetXMLDesc(s, 0)
	if err != nil {
		return snapshot.Handle{}, err
	}
	var parsed struct {
		Seconds int64 `xml:"creationTime"`
	}
	err = xml.Unmarshal([]byte(description), &parsed)
	return snapshot.Handle{Name: snapshot.Name(s.Name), Created: time.Unix(parsed.Seconds, 0).UTC()}, err
}

// Check implements snapshot.Checker.
func (m machine) Check(ctx context.Context) error {
	return m.session(ctx, func(daemon *virt.Libvirt, domain virt.Domain) error {
		description, err := daemon.DomainGetXMLDesc(domain, 0)
		if err != nil {
			return err
		}
		return checkDomain(description)
	})
}

// checkDomain looks for what an internal snapshot cannot hold: anything writable that is not qcow2.
func checkDomain(description string) error {
	var domain struct {
		NVRAM *struct {
			Format string `xml:"format,attr"`
		} `xml:"os>nvram"`
		Disks []struct {
			ReadOnly *struct{} `xml:"readonly"`
			Driver   struct {
				Type string `xml:"type,attr"`
			} `xml:"driver"`
			Target struct {
				Name string `xml:"dev,attr"`
			} `xml:"target"`
		} `xml:"devices>disk"`
	}
	if err := xml.Unmarshal([]byte(description), &domain); err != nil {
		return err
	}
	if domain.NVRAM != nil && domain.NVRAM.Format != "qcow2" {
		return errors.New("libvirt takes no snapshot of a UEFI guest whose NVRAM is not qcow2")
	}
	for _, disk := range domain.Disks {
		if disk.ReadOnly == nil && disk.Driver.Type != "qcow2" {
			return fmt.Errorf("libvirt takes no snapshot of the disk %s, which is not qcow2", disk.Target.Name)
		}
	}
	return nil
}
