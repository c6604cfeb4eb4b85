// Package boot makes the boot loader a way back. While a Trial lasts, the kernel, initramfs and arguments that the host
// runs now are its default, and what it is configured to boot is tried just once. Start at Trial.
//
// It knows GRUB, with menu entries or with those of the Boot Loader Specification, and systemd-boot. Each is a loader.
package boot

import (
	"regexp"
	"slices"
	"strings"
)

// The kernel arguments by which a boot knows what it is. The kernel ignores a name that has a dot.
const (
	trialMark    = "remedy.trial"
	fallbackMark = "remedy.fallback"
)

// The ids of the two entries, which choice.cfg has too.
const trialID, fallbackID = "remedy-trial", "remedy-fallback"

// entry is something that a loader can boot. All its text is in that loader's syntax.
type entry struct {
	// Setup has the commands that find the disk and load modules.
	Setup     []string `json:"setup"`
	Kernel    string   `json:"kernel"`
	Arguments string   `json:"arguments"`
	Initrds   []string `json:"initrds"`
	// Suffix is that of the commands linux and initrd, such as "efi".
	Suffix string `json:"suffix,omitempty"`

	// names are those by which GRUB's variable default can choose it.
	names []string
	// unrestricted says that it boots without the password, if there is one.
	unrestricted bool
}

// menu is the entry as a part of GRUB's menu. It needs no password to boot, and still needs it to be edited.
func (e entry) menu(id string) string {
	loads := []string{"linux" + e.Suffix + " " + e.Kernel + " " + e.Arguments}
	if len(e.Initrds) > 0 {
		loads = append(loads, "initrd"+e.Suffix+" "+strings.Join(e.Initrds, " "))
	}
	lines := slices.Clone(e.Setup)
	for _, load := range loads {
		if id == trialID {
			// GRUB would wait at its menu, or go on to another entry that has the same fault.
			load = "if ! " + load + "; then reboot; fi"
		}
		lines = append(lines, load)
	}
	return "menuentry " + id + " --id " + id + " --unrestricted {\n\t" + strings.Join(lines, "\n\t") + "\n}\n"
}

var kernelArgument = regexp.MustCompile(`(?:"[^"]*"|\S)+`)

// ownArguments are those of a kernel's command line that the site chose, and not the loader or an earlier trial.
func ownArguments(commandLine string) (arguments []string) {
	for _, argument := range kernelArgument.FindAllString(commandLine, -1) {
		if argument == trialMark || argument == fallbackMark {
			break
		}
		if !strings.HasPrefix(argument, "BOOT_IMAGE=") && !strings.HasPrefix(argument, "initrd=") {
			arguments = append(arguments, strings.ReplaceAll(argument, `"`, ""))
		}
	}
	return arguments
}
