package gateway

import (
	"context"
	"time"

	"pincer/internal/importer"
	"pincer/internal/intake/pairing"
)

const logProgressEvery = 2 * time.Second

func (g *Gateway) importTarget(progress func(importer.Progress)) importer.Target {
	return importer.Target{Own: g.own, Open: g.agents.open, AddJob: g.scheduler.Import, Progress: progress}
}

// catchUp takes over what is new in OpenClaw's state. It must come before the
// first turn: a session that pincer has written to is never imported into.
func (g *Gateway) catchUp() error {
	logged := time.Now()
	report, err := importer.CatchUp(context.Background(), g.Config(), g.importTarget(func(p importer.Progress) {
		if time.Since(logged) >= logProgressEvery {
			logged = time.Now()
			g.log.Info("importing OpenClaw's sessions", "agent", p.Agent, "done", p.Done, "of", p.Total)
		}
	}))
	for _, agent := range report.Agents {
		if agent.Imported > 0 {
			g.log.Info("imported OpenClaw's sessions", "agent", agent.ID, "sessions", agent.Imported, "messages", agent.Messages)
		}
	}
	if report.Approvals+report.Jobs > 0 {
		g.log.Info("imported OpenClaw's pairings and cron jobs", "approvals", report.Approvals, "jobs", report.Jobs)
	}
	for _, note := range append(report.Skipped, report.Leftovers...) {
		g.log.Warn("not everything carried over from OpenClaw", "subject", note.Subject, "problem", note.Problem, "fix", note.Fix)
	}
	if err == nil && report.Approvals > 0 {
		g.pairing, err = pairing.Open(g.own) // no account is connected yet
	}
	return err
}

// Import looks through OpenClaw's state, whether or not its files seem changed, and takes what is new.
func (g *Gateway) Import(ctx context.Context, only importer.Selection, progress func(importer.Progress)) (importer.Report, error) {
	report, err := importer.Import(ctx, g.Config(), g.importTarget(progress), only)
	if report.Approvals > 0 && g.serving.Load() {
		report.Skipped = append(report.Skipped, importer.Note{Subject: "pairing approvals", Problem: "the changes are stored but not yet in force", Fix: "restart the gateway"})
	}
	return report, err
}

// Compact shrinks the agents' databases.
func (g *Gateway) Compact(_ context.Context, only importer.Selection) (importer.Report, error) {
	return importer.Compact(g.Config(), g.importTarget(nil), only)
}
