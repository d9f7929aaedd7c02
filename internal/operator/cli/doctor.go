package cli

import (
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pincer/internal/config/configedit"
	"pincer/internal/importer"
	"pincer/internal/operator/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var options doctor.Options
	var lint, makeToken bool
	cmd := command("doctor", "Check the config and the state, and say how to mend what is wrong")
	cmd.Long = cmd.Short + ".\nThe exit status is 1 if an error remains or, with --lint, a warning."
	flags := cmd.Flags()
	flags.BoolVar(&options.Fix, "fix", false, "import from OpenClaw, and repair pincer's own files")
	flags.BoolVar(&options.Fix, "repair", false, "the same as --fix")
	flags.BoolVar(&options.Deep, "deep", false, "also contact the models and platforms")
	flags.BoolVar(&lint, "lint", false, "fail on warnings too")
	flags.BoolVar(&makeToken, "generate-gateway-token", false, "put a new gateway token in the config, if that has no token or password")
	for _, name := range []string{"yes", "non-interactive"} {
		flags.Bool(name, false, "accepted for OpenClaw's sake: doctor never asks")
	}
	cmd.MarkFlagsMutuallyExclusive("lint", "fix")
	cmd.MarkFlagsMutuallyExclusive("lint", "repair")
	var stores sessionStoreFlags
	stores.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if flags.Changed("session-sqlite") {
			return a.runSessionStore(ctx, stores.mode, stores.only, stores.allAgents)
		} else if stores != (sessionStoreFlags{}) {
			return errors.New("say what to do with those sessions, as in: --session-sqlite inspect")
		}
		if makeToken {
			if _, err := a.edit(ensureGatewayToken); err != nil {
				return err
			}
		}
		options.Import = func() (importer.Report, error) { return a.runImport(ctx, importer.Selection{}) }
		return a.printFindings(doctor.Examine(ctx, a.source, options), lint)
	}
	return cmd
}

func ensureGatewayToken(d *configedit.Draft) error {
	cfg, err := d.Load()
	if err != nil || cfg.Server.Secret() != "" {
		return err
	}
	// A secret that comes from a program is not resolved in a draft.
	for _, path := range []string{"gateway.auth.token", "gateway.auth.password"} {
		if written, err := d.Get(path); written != nil || err != nil {
			return err
		}
	}
	return d.SetSecret("gateway.auth.token", "OPENCLAW_GATEWAY_TOKEN", rand.Text())
}

func (a *app) printFindings(report doctor.Report, lint bool) error {
	errs, warnings := report.Count(doctor.Error), report.Count(doctor.Warning)
	ok := errs == 0 && (!lint || warnings == 0)
	lines := sentences("fixed: %s", report.Fixed)
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", f.Severity, f.Subject, f.Message), "  fix: "+f.Fix)
	}
	if len(report.Owners) > 0 {
		lines = append(lines, ownersLine(report.Owners))
	}
	lines = append(lines, fmt.Sprintf("Errors: %d. Warnings: %d.", errs, warnings))
	return failUnless(ok, a.printOutcome(struct {
		OK bool `json:"ok"`
		doctor.Report
	}{ok, report}, lines...))
}
