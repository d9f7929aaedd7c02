// Package doctor looks an installation over: how it stands, what is wrong with it, and what mends that.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"pincer/internal/config"
	"pincer/internal/importer"
	"pincer/internal/support/secret"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // something does not work
	Warning Severity = "warning" // it works, but probably not as meant, or not safely
	Info    Severity = "info"
)

var bySeverity = []Severity{Error, Warning, Info}

// A Finding is one thing that the operator should know.
type Finding struct {
	// Check names the kind of finding, for scripts.
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Subject  string   `json:"subject"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

// A Report lists the findings, worst first, and what was repaired.
type Report struct {
	Findings []Finding `json:"findings"`
	Fixed    []string  `json:"fixed"`
}

// Count returns how many findings have a severity.
func (r *Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Options say how far an examination goes.
type Options struct {
	// Deep contacts the models and platforms, and checks the databases' indexes.
	Deep bool
	// Fix repairs pincer's own files, and calls Import.
	Fix    bool
	Import func() (importer.Report, error)
}

type exam struct {
	Report
	Options
	source config.Source
	// cfg is nil if the config cannot be used.
	cfg *config.Config
}

// Examine runs every check that the state of the config allows.
func Examine(ctx context.Context, source config.Source, options Options) Report {
	e := &exam{Report: Report{Findings: []Finding{}, Fixed: []string{}}, Options: options, source: source}
	e.loadConfig()
	e.checkPermissions()
	sound := e.checkDatabases()
	if e.cfg != nil {
		if sound { // nothing more is read from a damaged database, and nothing written to it
			e.checkImport()
			e.checkDeliveries()
			e.checkOwners()
		}
		e.checkModels()
		e.checkDefaultAccounts()
		e.checkExposure(ctx)
		e.checkConnections(ctx)
	}

	var redactor secret.Redactor
	if e.cfg != nil {
		redactor.Add(e.cfg.Secrets...)
	}
	for i := range e.Findings {
		f := &e.Findings[i]
		f.Message, f.Fix = redactor.Redact(f.Message), redactor.Redact(f.Fix)
	}
	slices.SortStableFunc(e.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(bySeverity, a.Severity), slices.Index(bySeverity, b.Severity))
	})
	return e.Report
}

func (e *exam) add(check string, severity Severity, subject, message, fix string) {
	if f := (Finding{check, severity, subject, message, fix}); !slices.Contains(e.Findings, f) {
		e.Findings = append(e.Findings, f)
	}
}

func (e *exam) fixed(format string, args ...any) {
	e.Fixed = append(e.Fixed, fmt.Sprintf(format, args...))
}

func (e *exam) loadConfig() {
	var problems []config.Problem
	var err error
	source := e.source
	source.SkipCommands = !e.Deep && !e.Fix // a program that gives a secret may well contact a server
	e.cfg, err = source.Load()
	if invalid, ok := errors.AsType[*config.InvalidError](err); ok {
		problems = invalid.Problems
	} else {
		problems = e.cfg.Warnings
	}
	for _, p := range problems {
		e.addProblem(p)
	}
}
