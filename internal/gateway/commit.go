package gateway

import (
	"errors"

	"pincer/internal/store"
	"pincer/internal/support/backoff"
)

// commit runs change on the turn's session, after settle has dealt with each of
// its jobs and found it still waiting. It keeps trying while the disk refuses,
// since what it records has been paid for.
func (t *turn) commit(settle func(*store.Tx, *store.Job) (bool, error), change func(*store.Tx, *store.Session) error) error {
	var saved *store.Session
	write := func(tx *store.Tx) error {
		saved = nil
		if err := t.meter.save(tx); err != nil {
			return err
		}
		for i := range t.jobs {
			// A stop takes all of a turn's jobs or none, so this ends at the first or not at all.
			if waiting, err := settle(tx, &t.jobs[i]); !waiting || err != nil {
				return err
			}
		}
		session, err := tx.Session(t.session.Key) // commands may have changed it meanwhile
		if err != nil {
			return err
		}
		saved = session
		return change(tx, session)
	}
	err := backoff.Insist(t.g.lanes.turns, func() error { return t.db.Write(write) }, func(err error) {
		t.g.log.Error("a turn could not be recorded, and waits", "session", t.session.Key, "error", err)
	})
	if err != nil {
		return err
	}
	if t.meter.unsaved = nil; saved == nil {
		return errStopped
	}
	saved.Settings = t.session.Settings // a turn keeps the settings that it began with
	t.session = saved
	t.g.watchers.tell(Event{SessionKey: saved.Key})
	return nil
}

// checkpoint records the turn so far, leaving its jobs in the queue.
func (t *turn) checkpoint() error {
	for i := range t.jobs {
		t.jobs[i].Recorded = true
	}
	err := t.commit((*store.Tx).Requeue, t.save)
	if err == nil {
		t.unsaved = nil
	}
	return err
}

// save writes what the turn has added to its session.
func (t *turn) save(tx *store.Tx, session *store.Session) error {
	if t.intro != "" && !t.introPending && session.Settings.Activation == t.session.Settings.Activation {
		session.Intro, session.IntroChat = t.intro, store.ChatKey(&t.last().Message)
	}
	return record(tx, session, *t.last(), t.unsaved...)
}

// finish takes the turn's jobs out of the queue, and stores its changes and its
// reply, all or nothing. step, if set, goes into the trail.
func (t *turn) finish(o outcome, step string, change func(*store.Tx, *store.Session) error) {
	if o.reply != nil {
		o.reply.Replaces = t.jobs[0].Draft
	}
	err := t.commit((*store.Tx).Dequeue, func(tx *store.Tx, session *store.Session) error {
		if err := change(tx, session); err != nil {
			return err
		}
		return o.store(tx)
	})
	if errors.Is(err, errStopped) || err == nil && o.reply == nil {
		t.dropDraft()
	}
	if err != nil {
		return
	}
	for i := range t.jobs {
		if step != "" {
			t.g.trail.Step(t.jobs[i].Event, "model", step, "agents.defaults.model")
		}
		if i < len(t.jobs)-1 {
			t.g.trail.Step(t.jobs[i].Event, "delivery", "answered together with the next message", "messages.queue.mode")
		}
	}
	o.sessionID = t.session.ID
	t.g.conclude(t.db, t.jobs, o)
}
