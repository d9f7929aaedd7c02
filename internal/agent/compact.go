package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pincer/internal/agent/prompt"
	"pincer/internal/config"
	"pincer/internal/store"
)

const compactionFailed = "⚠️ The history could not be compacted, so it is kept as it was."

var errSlowSummary = errors.New("the summary ran out of time; if it needs more, raise agents.defaults.compaction.timeoutSeconds")

// compactOlder replaces the start of the history with a summary. Once that has failed, the turn does not try again.
func (t *Turn) compactOlder(ctx context.Context, older []store.Message) error {
	if t.compactionErr != nil {
		return t.compactionErr
	}
	summary, err := t.summarize(ctx, older, "")
	if err == nil {
		err = t.update(func(tx *store.Tx, session *store.Session) error { return saveSummary(tx, session, summary) })
	}
	t.compactionErr = err
	if err == nil {
		t.rt.failedCompactions.Remove(t.historyKey())
	} else if errors.Is(err, errTimeout) || ctx.Err() == nil && !t.worthWaiting(err) && !errors.Is(err, errBudget) {
		before, _ := t.rt.failedCompactions.Get(t.historyKey())
		t.rt.failedCompactions.Add(t.historyKey(), failures{before.count + 1, time.Now()})
	}
	return err
}

// failures are those in a row.
type failures struct {
	count int
	last  time.Time
}

// keepsFailingToCompact reports whether to go without a summary for now. Each try may cost as much as a full window.
func (t *Turn) keepsFailingToCompact() bool {
	failed, _ := t.rt.failedCompactions.Get(t.historyKey())
	return failed.count >= 2 && time.Since(failed.last) < summaryRetry
}

// historyKey names the history that the turn reads.
func (t *Turn) historyKey() sittingKey {
	return sittingKey{transcript: t.Session.ID, partition: t.Last().WorkPartition()}
}

// Compact has the model summarise the whole history. If it cannot, nothing changes.
func (t *Turn) Compact(ctx context.Context) {
	job := t.Last()
	history, err := t.history()
	history = Older(history, 0)
	if err == nil && len(history) == 0 {
		t.say("⚙️ There is nothing to compact.", "", nil)
		return
	}
	var summary store.Message
	if err == nil {
		limited, cancel := context.WithTimeoutCause(ctx, t.Agent.Timeout, errTimeout)
		defer cancel()
		summary, err = t.summarize(limited, history, job.Message.Text)
	}
	switch {
	case err == nil:
		t.say(fmt.Sprintf("⚙️ Compacted %d messages into a summary.", len(history)), "summarised",
			func(tx *store.Tx, session *store.Session) error { return saveSummary(tx, session, summary) })
	case ctx.Err() == nil:
		t.say(compactionFailed, "failed to summarise", nil)
	}
}

func (t *Turn) summarize(ctx context.Context, older []store.Message, focus string) (store.Message, error) {
	covers := older[len(older)-1].ID
	if t.Last().Secluded || t.Session.Shared || sharesMain(t.Config.Config) {
		older = withoutPrivate(slices.Clone(older)) // a guest will read the summary
	}
	settings := &t.Config.History.Compaction
	flushes := settings.Flush.Enabled && t.mayRemember()
	digest, err := t.digest(ctx, settings.Model, SummaryTask{History: older, Focus: focus, Facts: flushes && settings.Flush.Model == ""})
	if err != nil && ctx.Err() == nil {
		t.rt.Log.Error("compaction failed", "session", t.Session.Key, "error", err)
	} else if err == nil && flushes {
		t.flushFacts(ctx, older, digest.Facts)
	}
	summary := store.Message{Role: store.Summary, At: time.Now(), Text: digest.Summary, Prompt: prompt.Summary(digest.Summary)}
	summary.Covers, summary.Partition = covers, t.Last().WorkPartition()
	summary.Private = slices.ContainsFunc(older, func(m store.Message) bool { return m.Private })
	summary.Outside = slices.ContainsFunc(older, func(m store.Message) bool { return m.Outside })
	return summary, err
}

// digest has a model carry out a task. Without a name, the turn's own models do.
func (t *Turn) digest(ctx context.Context, ref string, task SummaryTask) (Digest, error) {
	settings, call, m := &t.Config.History.Compaction, t.call(), t.model()
	if ref != "" {
		call.Models = []string{ref}
		m, _ = t.Config.Models.Find(ref) // the config has checked it
	}
	task.Room, task.Thinking = Room(m)*3/4, settings.Thinking
	if task.Thinking == "inherit" {
		task.Thinking = t.thinking()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, settings.Timeout, errSlowSummary)
	defer cancel()
	return t.rt.runner.Summarize(ctx, call, task)
}

// sharesMain reports whether guests or groups can reach a main session.
func sharesMain(cfg *config.Config) bool {
	shares := func(s config.Scopes) bool { return s.DM == config.ScopeMain || s.Group == "main" }
	return shares(cfg.Session.Scopes) || slices.ContainsFunc(cfg.Bindings, func(b config.Binding) bool { return shares(b.Scopes) })
}

func saveSummary(tx *store.Tx, session *store.Session, markers ...store.Message) error {
	session.InputTokens, session.OutputTokens = 0, 0
	if err := tx.SaveSession(session, time.Now()); err != nil {
		return err
	}
	return tx.Append(session, markers...)
}
