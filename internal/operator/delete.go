package operator

import (
	"context"
	"fmt"
	"slices"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/operator/view"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A SessionName is a session's key, or the part of it after its agent.
type SessionName struct{ Agent, Key string }

// Deleted says what went with a session.
type Deleted struct {
	Key chat.SessionKey `json:"key"`
	// Messages counts those of its transcripts, its queue and its pending context.
	Messages int `json:"messages"`
	// Undelivered counts the replies to its chat that are still in the outbox, where they stay.
	Undelivered int `json:"undelivered"`
}

// DeleteSession stops a session's turn, and erases the session and all that was said in it.
func (op *Operator) DeleteSession(_ context.Context, name SessionName) (deleted Deleted, err error) {
	agent, key, err := route.FullKey(op.Config(), name.Agent, name.Key)
	if err != nil {
		return deleted, err
	}
	db := op.Agents.Find(agent)
	if db == nil {
		return deleted, view.NoSession(key)
	}
	err = db.Write(func(tx *store.Tx) (err error) {
		deleted, err = op.erase(tx, agent, key)
		return err
	})
	if err != nil {
		return Deleted{}, err
	}
	op.Queue.Publish(chat.Event{SessionKey: key})
	op.Log.Info("session deleted", "session", key)
	if err := db.Scrub(); err != nil {
		return deleted, fmt.Errorf("the session is deleted, but its text is not yet erased from the disk: %w; "+
			"run: pincer doctor --session-sqlite compact --session-sqlite-agent %s", err, agent.ID)
	}
	return deleted, nil
}

func (op *Operator) erase(tx *store.Tx, agent *config.Agent, key chat.SessionKey) (Deleted, error) {
	d, router := Deleted{Key: key}, op.Snapshot().Router
	session, err := tx.Session(key)
	if err != nil {
		return d, err
	}
	// A turn commits only while its jobs are queued, so once they are stopped it can bring nothing back.
	jobs, err := op.Queue.StopIn(tx, agent, session, func(*store.Job) bool { return true })
	if err != nil {
		return d, err
	}
	pending, err := tx.DeletePending(func(msg *chat.Inbound) bool {
		// A stored message lacks the roles that may have chosen its agent, but this database is that agent's.
		return session.LastRoute != nil && msg.Origin == *session.LastRoute ||
			slices.ContainsFunc(router.Route(msg, false).Targets, func(t route.Target) bool { return t.SessionKey.Name() == key.Name() })
	})
	if err != nil {
		return d, err
	} else if !session.Exists() && len(jobs)+pending == 0 {
		return d, view.NoSession(key)
	}
	stored, err := tx.DeleteSession(session)
	if err != nil {
		return d, err
	}
	d.Messages = stored + pending
	for _, job := range jobs {
		if !job.Recorded {
			d.Messages += len(job.Context)
		}
	}
	for _, failed := range []bool{false, true} {
		replies, err := tx.Replies(failed)
		if err != nil {
			return d, err
		}
		d.Undelivered += len(slices.DeleteFunc(replies, func(r store.Reply) bool { return session.LastRoute == nil || r.To != *session.LastRoute }))
	}
	return d, nil
}
