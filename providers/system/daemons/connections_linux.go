package daemons

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remedy/config/base/subtree"
	"remedy/providers/system/live"
	"remedy/providers/system/tool"
)

// ReloadConnections has NetworkManager read its profiles again, if one is among the changed paths, and apply those that
// are active. A reload of its unit does neither.
func ReloadConnections(ctx context.Context, changed []string) error {
	isProfile := func(path string) bool {
		return subtree.Below(path, "/etc/NetworkManager/system-connections") || subtree.Below(path, "/etc/sysconfig/network-scripts")
	}
	if !slices.ContainsFunc(changed, isProfile) {
		return nil
	}
	if running, _ := live.Units(ctx); running["NetworkManager.service"] == "" { // without systemd nothing is known to run
		return nil
	}
	if err := tool.Run(ctx, "nmcli", "connection", "reload"); err != nil {
		return err
	}
	active, _ := tool.Output(ctx, "nmcli", "--escape", "no", "--get-values", "DEVICE,FILENAME", "connection", "show", "--active") // a sandbox has none
	var errs []error
	for line := range strings.Lines(active) {
		if device, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":"); slices.Contains(changed, file) {
			errs = append(errs, tool.Run(ctx, "nmcli", "device", "reapply", device))
		}
	}
	return errors.Join(errs...)
}
