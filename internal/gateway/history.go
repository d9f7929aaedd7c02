package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pincer/internal/agent"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/command"
	"pincer/internal/store"
)

const (
	// maxWindows bounds, in model windows, how much of a history is read and
	// summarised. Only an import or a much smaller model leaves more.
	maxWindows       = 8
	compactionFailed = "⚠️ The history could not be compacted, so it is kept as it was."
)

// reset starts a new transcript. It says so only if no question follows in the same message.
func (t *turn) reset() {
	job := t.last()
	o := notice(t.snap.Config, job, "✅ Session reset.")
	if job.Message.Text != "" {
		o = outcome{continues: true}
	} else if job.Command == command.New {
		o = notice(t.snap.Config, job, "✅ New session started.")
	}
	t.finish(o, "", func(tx *store.Tx, session *store.Session) error {
		session.Settings.Model = cmp.Or(job.Override.Model, session.Settings.Model)
		if err := tx.ResetSession(session, time.Now()); err != nil {
			return err
		}
		return record(tx, session, *job)
	})
}

// renewSession starts a new transcript if the job or the reset policy asks for one.
func (t *turn) renewSession() error {
	job := &t.jobs[0]
	expired := !job.Scheduled && t.snap.Resets.Expired(&job.Message, t.session.ActiveAt, job.Received.In(t.agent.Zone))
	if job.Recorded || !t.session.Exists() || !job.Fresh && !expired {
		return nil
	}
	t.g.trail.Step(job.Event, "session", "started afresh", "session.reset")
	return t.commit((*store.Tx).Requeue, func(tx *store.Tx, session *store.Session) error { return tx.ResetSession(session, time.Now()) })
}

// model returns the model that will most likely answer, for its size and abilities.
func (t *turn) model() config.Model {
	for _, ref := range t.call().Models {
		if m, err := t.snap.Models.Find(ref); err == nil {
			return m
		}
	}
	return config.Model{ContextWindow: 1 << 20} // the call will fail, and say why
}

// history returns what the turn may see of its session's past.
func (t *turn) history() (history []store.Message, err error) {
	whole := true
	err = t.db.Read(func(tx *store.Tx) error {
		history, whole, err = tx.History(t.session, t.last().Audience, maxWindows*agent.Room(t.model()))
		return err
	})
	if !whole {
		t.g.log.Warn("a session is too long to summarise whole; its oldest messages stay on disk but leave the model's view", "session", t.session.Key)
	}
	guest := t.last().Trust == chat.Guest
	return slices.DeleteFunc(history, func(m store.Message) bool { return m.Rejected || guest && m.Private }), err
}

func withoutPrivate(history []store.Message) []store.Message {
	return slices.DeleteFunc(history, func(m store.Message) bool { return m.Private })
}

// fittingHistory is history, compacted first if it would not leave room in the model's window.
func (t *turn) fittingHistory(ctx context.Context) ([]store.Message, error) {
	history, err := t.history()
	m := t.model()
	room := agent.Room(m) - len(t.system) - agent.Size(t.unsaved)
	for i := range t.tools {
		room -= len(t.tools[i].Description) + len(t.tools[i].Schema)
	}
	size := agent.Size(history)
	measuredFull := t.attempts == 0 && t.session.InputTokens+t.session.OutputTokens > agent.InputWindow(m)
	if err != nil || size <= room && !measuredFull {
		return history, err
	}
	if older := agent.Older(history, min(room, size)/4); len(older) > 0 && t.compactOlder(ctx, older) {
		return t.history()
	}
	return history[len(agent.Older(history, room)):], nil
}

// compactOlder replaces the start of the history with a summary. If it cannot, the chat is told.
func (t *turn) compactOlder(ctx context.Context, older []store.Message) bool {
	if t.remark != "" {
		return false
	}
	summary, err := t.summarize(ctx, older, "")
	if err == nil {
		err = t.commit((*store.Tx).Requeue, func(tx *store.Tx, session *store.Session) error { return saveSummary(tx, session, summary) })
	}
	if err != nil && !errors.Is(err, errBudget) {
		t.remark = "\n\n" + compactionFailed
	}
	return err == nil
}

// compact has the model summarise the whole history. If it cannot, nothing changes.
func (t *turn) compact(ctx context.Context) {
	job := t.last()
	conclude := func(text, step string) {
		t.finish(notice(t.snap.Config, job, text), step, func(*store.Tx, *store.Session) error { return nil })
	}
	history, err := t.history()
	if history = agent.Older(history, 0); err == nil && len(history) == 0 {
		conclude("⚙️ There is nothing to compact.", "")
		return
	}
	var summary store.Message
	if err == nil {
		limited, cancel := context.WithTimeoutCause(ctx, t.agent.Timeout, errTimeout)
		defer cancel()
		summary, err = t.summarize(limited, history, job.Message.Text)
	}
	switch {
	case err == nil:
		t.finish(notice(t.snap.Config, job, fmt.Sprintf("⚙️ Compacted %d messages into a summary.", len(history))), "summarised",
			func(tx *store.Tx, session *store.Session) error { return saveSummary(tx, session, summary) })
	case ctx.Err() == nil:
		conclude(compactionFailed, "failed to summarise")
	}
}

func (t *turn) summarize(ctx context.Context, older []store.Message, focus string) (store.Message, error) {
	covers := older[len(older)-1].ID
	if t.session.Shared || t.snap.sharesMain {
		older = withoutPrivate(slices.Clone(older)) // a guest will read the summary
	}
	summary, err := t.g.runner.Summarize(ctx, t.call(), older, agent.Room(t.model())*3/4, focus)
	if err != nil && ctx.Err() == nil {
		t.g.log.Error("compaction failed", "session", t.session.Key, "error", err)
	}
	summary.Covers, summary.Audience = covers, t.last().Audience
	summary.Private = slices.ContainsFunc(older, func(m store.Message) bool { return m.Private })
	return summary, err
}

func saveSummary(tx *store.Tx, session *store.Session, summary store.Message) error {
	session.InputTokens, session.OutputTokens = 0, 0
	if err := tx.SaveSession(session, time.Now()); err != nil {
		return err
	}
	return tx.Append(session, summary)
}
