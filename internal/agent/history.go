package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/store"
)

const (
	// maxWindows bounds, in model windows, how much of a history is read and
	// summarised. Only an import or a much smaller model leaves more.
	maxWindows       = 8
	compactionFailed = "⚠️ The history could not be compacted, so it is kept as it was."
)

// Reset starts a new transcript. It answers with confirmation unless a question follows in the same message.
func (t *Turn) Reset(confirmation string) {
	job := t.Last()
	o := Outcome{Continues: job.Message.Text != ""}
	if !o.Continues {
		o.Text = confirmation
	}
	t.finish(o, Notice(job, o.Text), "", func(tx *store.Tx, session *store.Session) error {
		session.Settings.Model = cmp.Or(job.Override.Model, session.Settings.Model)
		if err := tx.ResetSession(session, time.Now()); err != nil {
			return err
		}
		return Record(tx, session, job)
	})
}

// renewSession starts a new transcript if the job or the reset policy asks for one.
func (t *Turn) renewSession() error {
	job := &t.Jobs[0]
	expired := !job.Source.Scheduled() && job.Source != store.FromApproval && t.Config.Resets.Expired(&job.Message, t.Session.ActiveAt, job.Received.In(t.Agent.Zone))
	if job.Recorded || !t.Session.Exists() || !job.Fresh && !expired {
		return nil
	}
	t.rt.Trail.Step(job.Event, "session", "started afresh", "session.reset")
	return t.update(func(tx *store.Tx, session *store.Session) error { return tx.ResetSession(session, time.Now()) })
}

// model returns the model that will most likely answer, for its size and abilities.
func (t *Turn) model() config.Model {
	for _, ref := range t.call().Models {
		if m, err := t.Config.Models.Find(ref); err == nil {
			return m
		}
	}
	return config.Model{ContextWindow: 1 << 20} // the call will fail, and say why
}

// history returns what the turn may see of its session's past.
func (t *Turn) history() (history []store.Message, err error) {
	whole := true
	err = t.DB.Read(func(tx *store.Tx) error {
		history, whole, err = tx.History(t.Session, t.Last().Partition, maxWindows*Room(t.model()))
		return err
	})
	if !whole {
		t.rt.Log.Warn("a session is too long to summarise whole; its oldest messages stay on disk but leave the model's view", "session", t.Session.Key)
	}
	return slices.DeleteFunc(withoutSetAside(history), func(m store.Message) bool { return m.Rejected || m.Private && !seesPrivate(t.Last(), &m) }), err
}

// seesPrivate reports whether a job may read a private message of its history.
func seesPrivate(job *store.Job, m *store.Message) bool {
	switch {
	case m.Run == job.Run():
		return true
	case job.Secluded:
		return false
	case job.Trust() > chat.Guest:
		return true
	}
	// The operator can follow up on what they asked among guests, but not on what was done there with more rights.
	return m.Run != "" && !job.Audience.InChat() && job.Source != store.FromChat
}

func withoutPrivate(history []store.Message) []store.Message {
	return slices.DeleteFunc(history, func(m store.Message) bool { return m.Private })
}

// fittingHistory is history, compacted first if it would not leave room in the model's window.
func (t *Turn) fittingHistory(ctx context.Context) ([]store.Message, error) {
	history, err := t.history()
	m := t.model()
	room := Room(m) - len(t.system) - Size(t.unsaved)
	for i := range t.tools {
		room -= len(t.tools[i].Description) + len(t.tools[i].Schema)
	}
	size := Size(history)
	measuredFull := t.attempts == 0 && t.Session.InputTokens+t.Session.OutputTokens > InputWindow(m)
	if err != nil || size <= room && !measuredFull {
		return history, err
	}
	if older := Older(history, min(room, size)/4); len(older) > 0 {
		if err := t.compactOlder(ctx, older); err == nil {
			return t.history()
		} else if t.worthWaiting(err) {
			return nil, err
		} else if !errors.Is(err, errBudget) && !strings.Contains(t.remark, compactionFailed) {
			t.remark += "\n\n" + compactionFailed
		}
	}
	return history[len(Older(history, room)):], nil
}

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
	return err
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
	summary, err := t.rt.runner.Summarize(ctx, t.call(), older, Room(t.model())*3/4, focus)
	if err != nil && ctx.Err() == nil {
		t.rt.Log.Error("compaction failed", "session", t.Session.Key, "error", err)
	}
	summary.Covers, summary.Partition = covers, t.Last().Partition
	summary.Private = slices.ContainsFunc(older, func(m store.Message) bool { return m.Private })
	summary.Outside = slices.ContainsFunc(older, func(m store.Message) bool { return m.Outside })
	return summary, err
}

// sharesMain reports whether guests or groups can reach a main session.
func sharesMain(cfg *config.Config) bool {
	shares := func(s config.Scopes) bool { return s.DM == config.ScopeMain || s.Group == "main" }
	return shares(cfg.Session.Scopes) || slices.ContainsFunc(cfg.Bindings, func(b config.Binding) bool { return shares(b.Scopes) })
}

func saveSummary(tx *store.Tx, session *store.Session, summary store.Message) error {
	session.InputTokens, session.OutputTokens = 0, 0
	if err := tx.SaveSession(session, time.Now()); err != nil {
		return err
	}
	return tx.Append(session, summary)
}
