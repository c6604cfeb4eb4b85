package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/hashicorp/hcl/v2"

	"remedy/config"
	"remedy/config/base/debuglog"
)

// loadConfig reads the configuration in the working directory. Confined is for a plan from saved state.
func (a *app) loadConfig(ctx context.Context, confined bool) (*config.Config, error) {
	return a.loadConfigWith(ctx, config.Options{Confined: confined})
}

func (a *app) loadConfigWith(ctx context.Context, opts config.Options) (*config.Config, error) {
	opts.Vars, opts.VarFiles, opts.Environ = a.vars, a.varFiles, os.Environ()
	start := time.Now()
	cfg, diags := config.Load(ctx, ".", opts)
	if !diags.HasErrors() {
		a.logRedactor.SetSecrets(cfg.Secrets())
		slog.DebugContext(ctx, "configuration loaded", "hosts", len(cfg.Hosts), debuglog.Took(start))
	}
	return cfg, a.printDiagnostics(diags)
}

// printDiagnostics returns exitError if any of them is an error.
func (a *app) printDiagnostics(diags hcl.Diagnostics) error {
	if err := config.WriteDiagnostics(a.stderr, diags, a.style(a.stderr).Color); err != nil {
		return err
	}
	if diags.HasErrors() {
		return exitError
	}
	return nil
}
