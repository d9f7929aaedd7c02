package gateway

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"pincer/internal/command"
	"pincer/internal/store"
)

// reset starts a new transcript. It says so only if no question follows in the same message.
func (t *turn) reset() {
	job := t.last()
	o := notice(t.cfg, job, "✅ Session reset.")
	if job.Message.Text != "" {
		o = outcome{continues: true}
	} else if job.Command == command.New {
		o = notice(t.cfg, job, "✅ New session started.")
	}
	t.finish(o, "", func(tx *store.Tx, session *store.Session) error {
		session.Settings.Model = cmp.Or(job.Override.Model, session.Settings.Model)
		if err := tx.ResetSession(session, time.Now()); err != nil {
			return err
		}
		return record(tx, session, *job)
	})
}

// compact has the model summarise the history. If it cannot, nothing changes.
func (t *turn) compact(ctx context.Context) {
	job := t.last()
	var history []store.Message
	err := t.db.Read(func(tx *store.Tx) (err error) {
		history, _, err = tx.History(t.session, job.Audience, math.MaxInt)
		return err
	})
	unchanged := func(*store.Tx, *store.Session) error { return nil }
	if err == nil && (len(history) == 0 || len(history) == 1 && history[0].Role == store.Summary) {
		t.finish(notice(t.cfg, job, "⚙️ There is nothing to compact."), "", unchanged)
		return
	}
	var summary store.Message
	if err == nil {
		limited, cancel := t.withTimeout(ctx)
		defer cancel()
		summary, err = t.g.runner.Summarize(limited, t.request(), history, job.Message.Text)
	}
	if err != nil && ctx.Err() != nil {
		return
	} else if err != nil {
		t.g.log.Error("compaction failed", "session", t.session.Key, "error", err)
		t.finish(notice(t.cfg, job, "⚠️ The history could not be compacted, so it is kept as it was."), "failed to summarise", unchanged)
		return
	}
	summary.Audience = job.Audience
	t.finish(notice(t.cfg, job, fmt.Sprintf("⚙️ Compacted %d messages into a summary.", len(history))), "summarised",
		func(tx *store.Tx, session *store.Session) error {
			session.InputTokens, session.OutputTokens = 0, 0
			return record(tx, session, *job, summary)
		})
}
