package live

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const selinuxDir = "/sys/fs/selinux/"

func readSELinux(context.Context) (Values, error) {
	values := Values{}
	booleans, err := filepath.Glob(selinuxDir + "booleans/*")
	for _, path := range append(booleans, selinuxDir+"enforce") {
		// A boolean reads as its current value, then its pending one.
		if value, err := os.ReadFile(path); err == nil && len(value) > 0 {
			values[strings.TrimPrefix(path, selinuxDir)] = string(value[:1])
		}
	}
	return values, err
}

func setSELinux(_ context.Context, name, value string) error {
	if err := os.WriteFile(selinuxDir+name, []byte(value), 0); err != nil || name == "enforce" {
		return err
	}
	if err := os.WriteFile(selinuxDir+"commit_pending_bools", []byte("1"), 0); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}
