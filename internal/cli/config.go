package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"pincer/internal/config"
)

func (a *app) configCommand() *cobra.Command {
	return group("config", "Work with the config", &cobra.Command{
		Use:   "validate",
		Short: "Check the config; exit 0 if the gateway could load it",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.validate() },
	})
}

func (a *app) validate() error {
	cfg, err := a.source.Load()
	var problems []config.Problem
	if invalid, ok := errors.AsType[*config.InvalidError](err); ok {
		problems = invalid.Problems
	} else {
		problems = cfg.Warnings
	}
	report := struct {
		Valid    bool             `json:"valid"`
		Path     string           `json:"path"`
		Issues   []config.Problem `json:"issues"`
		Warnings []config.Problem `json:"warnings"`
	}{err == nil, a.source.Paths.Config, []config.Problem{}, []config.Problem{}}
	for _, p := range problems {
		if p.Severity == config.Fatal {
			report.Issues = append(report.Issues, p)
		} else {
			report.Warnings = append(report.Warnings, p)
		}
	}

	if a.asJSON {
		if err := a.printJSON(report); err != nil {
			return err
		}
	} else {
		for _, p := range append(report.Warnings, report.Issues...) {
			a.printf("%s: %s\n", p.Severity, printable(p.String()))
		}
		if _, statErr := os.Stat(report.Path); !report.Valid {
			a.printf("%s cannot be used.\n", report.Path)
		} else if statErr != nil {
			a.printf("%s does not exist, so the defaults apply.\n", report.Path)
		} else {
			a.printf("%s is valid.\n", report.Path)
		}
	}
	if !report.Valid {
		return errReported
	}
	return nil
}
