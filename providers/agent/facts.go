package agent

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"remedy/config/scap"
	"remedy/planner/platform"
	"remedy/planner/state"
	"remedy/providers/scanner/probe"
	"remedy/providers/system/boot"
)

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func gatherFacts(ctx context.Context, root string) (state.Facts, error) {
	host, err := probe.NewHost(root)
	if err != nil {
		return state.Facts{}, err
	}
	defer host.Close()
	// An image or a container may lack any of these files.
	read := func(path string) string {
		text, _ := host.ReadFile(path)
		return strings.TrimSpace(text)
	}
	release := platform.ParseOSRelease(cmp.Or(read("/etc/os-release"), read("/usr/lib/os-release")))
	facts := state.Facts{
		OS:           release["PRETTY_NAME"],
		Platform:     release.Platform(),
		Unprivileged: !host.Privileged(),
	}
	facts.Unbooted = !host.Booted()
	if id := read("/etc/machine-id"); id != "" && id != "uninitialized" {
		facts.MachineID = scap.DigestOf("remedy", id)
	}
	if host.Offline() {
		facts.Hostname = read("/etc/hostname")
		return facts, nil
	}
	id := read("/proc/sys/kernel/random/boot_id")
	if !uuid.MatchString(id) {
		return state.Facts{}, fmt.Errorf("/proc/sys/kernel/random/boot_id holds %.40q, not a boot id", id)
	}
	facts.BootID, facts.Kernel = state.BootID(id), read("/proc/sys/kernel/osrelease")
	facts.Hostname, _ = os.Hostname()
	if !facts.Unprivileged {
		facts.Boot = boot.Describe(ctx)
	}
	facts.Addresses, facts.MACs = networkIdentity()
	return facts, nil
}

// networkIdentity lists the addresses that other machines could know this one by.
func networkIdentity() (addresses, macs []string) {
	interfaces, _ := net.Interfaces()
	for _, nic := range interfaces {
		addrs, _ := nic.Addrs()
		before := len(addresses)
		for _, addr := range addrs {
			if ip, ok := addr.(*net.IPNet); ok && ip.IP.IsGlobalUnicast() {
				addresses = append(addresses, ip.IP.String())
			}
		}
		if len(addresses) > before && len(nic.HardwareAddr) > 0 && !slices.Contains(macs, nic.HardwareAddr.String()) {
			macs = append(macs, nic.HardwareAddr.String())
		}
	}
	return addresses, macs
}
