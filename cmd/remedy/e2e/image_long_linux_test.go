//go:build long

package e2e

import (
	"maps"
	"slices"
	"testing"

	"remedy/config/scap"
	"remedy/planner/state"
	"remedy/providers/lab"
)

func TestARootBootsAsHardenedAsALiveHost(t *testing.T) {
	live := lab.Container(t, lab.Options{Setup: livedIn})
	c := referenceController(t, live, lab.Deploy)
	hardening := c.start(t, "apply", "--auto-approve")

	h := lab.Container(t, lab.Options{Setup: livedIn + mountedImage})
	copyImageExample(t, h, "root", "main.hcl")
	h.WriteFile(t, "/srv/build/web.hcl", `waiver "*nginx*" {
  reason  = "The image serves the web."
  expires = "never"
}`, 0o644)
	// Some rules cannot be met without a disk of the image's own.
	t.Log(build(t, h, 3, "apply --auto-approve --out image.json"))
	if left := traces(t, h, "/mnt/image"); left != "" {
		t.Errorf("left in the image:\n%s", left)
	}
	bootImage(t, h)
	hardening.wait(t, 3)
	live.Reboot(t)

	firstBoot := leftForFirstBoot(t, h, "image.json")
	onLive, onImage := state.VerdictsOf(scanResults(t, c)), state.VerdictsOf(scanResults(t, referenceController(t, h, lab.Deploy)))
	t.Logf("failing: %d live, %d in the image; %d were left for the first boot", onLive.Count(scap.Fail), onImage.Count(scap.Fail), len(firstBoot))
	var more []scap.RuleID
	for _, rule := range slices.Sorted(maps.Keys(onImage)) {
		if onImage[rule] == scap.Fail && onLive[rule] != scap.Fail && !slices.Contains(firstBoot, rule) {
			more = append(more, rule)
		}
	}
	if len(more) > 0 {
		t.Errorf("only the image fails %v", more)
	}
	wantAccess(t, h.Endpoint, lab.Deploy)
	wantBehaviours(t, h, behaviours(4, 900, "0027"))
}

func TestBuildahRunsApply(t *testing.T) {
	h := lab.Container(t, lab.Options{Setup: mountedImage})
	h.Install(t, "buildah", "netavark")
	copyImageExample(t, h, "container", "main.hcl", "Containerfile")
	// The lab's container cannot give buildah an overlay, higher limits, or cgroups to run a runtime in.
	const buildah = "export STORAGE_DRIVER=vfs BUILDAH_ISOLATION=chroot; cd /srv/build; "
	h.Run(t, buildah+`cd /mnt/image; rm -rf usr/share/{doc,man,locale}/*
		chroot . dpkg --purge --force-depends $(dpkg-query -Wf '${Package}\n' 'linux-image-*' 'grub*') >/dev/null 2>&1
		base=$(buildah from scratch); mv ./* "$(buildah mount "$base")"; buildah commit --quiet --rm "$base" base`)
	t.Log(h.Run(t, buildah+"buildah build --ulimit nofile=4096 --ulimit nproc=4096 --build-arg BASE=localhost/base --tag hardened . 2>&1"))
	root := h.Run(t, buildah+`printf %s "$(buildah mount "$(buildah from hardened)")"`)
	if left := traces(t, h, root); left != "" {
		t.Errorf("left in the image:\n%s", left)
	}
	h.Run(t, `cd `+root+`; test ! -s etc/machine-id; test ! -e etc/ssh/ssh_host_ed25519_key
		refused() { ! chroot . chpasswd <<<"deploy:$1"; }; refused summer2020; chroot . chpasswd <<<'deploy:Vt7%plume-Kx29wq'`)
}
