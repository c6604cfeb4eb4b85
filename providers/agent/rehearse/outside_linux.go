package rehearse

import (
	"io/fs"
	"path/filepath"
)

// listDevices lists the paths under the host's /dev, which the sandbox lacks.
func listDevices() (devices []string) {
	_ = filepath.WalkDir("/dev", func(name string, _ fs.DirEntry, _ error) error {
		if name == "/dev/shm" || name == "/dev/pts" {
			return fs.SkipDir
		}
		devices = append(devices, name)
		return nil
	})
	return devices
}
