package main

import (
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"remedy/config/base/debuglog"
)

// startLog obeys REMEDY_LOG. The hidden verbs run on hosts, and log to their controller when it asks.
func (a *app) startLog(cmd *cobra.Command) error {
	switch level := os.Getenv("REMEDY_LOG"); {
	case cmd.Hidden || level == "":
	case strings.EqualFold(level, "debug"):
		debuglog.Start(&a.logRedactor, debuglog.Text(a.stderr))
		// The arguments are left out, since --var may give a secret.
		slog.Debug("start", "verb", cmd.Name(), "version", versionLine(), "system", runtime.GOOS+"/"+runtime.GOARCH)
	default:
		return fmt.Errorf("REMEDY_LOG is %q: set it to debug, or leave it unset", level)
	}
	return nil
}
