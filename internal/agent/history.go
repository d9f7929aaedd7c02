package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pincer/internal/config"
	"pincer/internal/store"
)

// maxWindows bounds, in model windows, how much of a history is read and
// summarised. Only an import or a much smaller model leaves more.
const maxWindows = 8

// Reset starts a new transcript. It answers with confirmation unless a question follows in the same message.
func (t *Turn) Reset(confirmation string) {
	job := t.Last()
	t.saveExcerpt()
	t.endCoders()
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
	expired := !job.Source.Scheduled() && !job.Source.IsSequel() && job.Source != store.FromTask && job.Source != store.FromHook && t.Config.Resets.Expired(&job.Message, t.Session.ActiveAt, job.Received.In(t.Agent.Zone))
	if job.Recorded || !t.Session.Exists() || !job.Fresh && !expired {
		return nil
	}
	t.rt.Trail.Step(job.Event, "session", "started afresh", "session.reset")
	if expired {
		t.saveExcerpt()
	}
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
		history, whole, err = tx.History(t.Session, t.Last().WorkPartition(), maxWindows*Room(t.model()))
		return err
	})
	if !whole {
		t.rt.Log.Warn("a session is too long to summarise whole; its oldest messages stay on disk but leave the model's view", "session", t.Session.Key)
	}
	t.prunedTo = 0
	for i := range history {
		t.prunedTo = max(t.prunedTo, history[i].Prunes)
	}
	history = slices.DeleteFunc(withoutSetAside(history), func(m store.Message) bool { return !t.Last().Sees(&m) })
	t.ahead = nil
	for i := range history {
		if m := &history[i]; m.Role == store.Briefing && m.Covers > 0 && (history[0].Role != store.Summary || m.Covers > history[0].Covers) {
			t.ahead = new(*m)
		}
	}
	history = slices.DeleteFunc(history, isMarker)
	if t.prunedTo > 0 {
		end := slices.IndexFunc(history, func(m store.Message) bool { return m.ID > t.prunedTo && m.Role != store.Summary })
		if end < 0 {
			end = len(history)
		}
		prune(history[:end], &t.Config.History.Pruning, 0)
	}
	return history, err
}

func withoutPrivate(history []store.Message) []store.Message {
	return slices.DeleteFunc(history, func(m store.Message) bool { return m.Private })
}

// fittingHistory is history, trimmed if that is due, and compacted if it would not leave room in the model's window.
func (t *Turn) fittingHistory(ctx context.Context) ([]store.Message, error) {
	history, err := t.history()
	if err == nil && t.attempts == 0 {
		var trimmed bool
		if trimmed, err = t.trim(history); trimmed && err == nil {
			history, err = t.history()
		}
	}
	m := t.model()
	room := Room(m) - len(t.system) - t.instructions.notes.size() - Size(t.unsaved)
	for i := range t.tools {
		room -= len(t.tools[i].Description) + len(t.tools[i].Schema)
	}
	size := Size(history)
	measuredFull := t.attempts == 0 && t.Session.InputTokens+t.Session.OutputTokens > InputWindow(m)
	if err != nil || size <= room && !measuredFull {
		return history, err
	}
	if older := Older(history, min(room, size)/4); len(older) > 0 && !t.keepsFailingToCompact() {
		switch err := t.compactOlder(ctx, older); {
		case err == nil:
			return t.history()
		case t.worthWaiting(err):
			return nil, err
		case !errors.Is(err, errBudget):
			t.remark(compactionFailed)
		}
	}
	return history[len(Older(history, room)):], nil
}
