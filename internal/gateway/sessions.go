package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A SessionName is a session's key, or the part of it after its agent.
type SessionName struct{ Agent, Key string }

// Deleted says what went with a session.
type Deleted struct {
	Key string `json:"key"`
	// Messages counts those of its transcripts, its queue and its pending context.
	Messages int `json:"messages"`
	// Undelivered counts the replies to its chat that are still in the outbox, where they stay.
	Undelivered int `json:"undelivered"`
}

// NoSession is the error for a key that names no session.
func NoSession(key string) error {
	return fmt.Errorf(`there is no session %q; "pincer sessions --all-agents" lists them`, key)
}

// DeleteSession stops a session's turn, and erases the session and all that was said in it.
func (g *Gateway) DeleteSession(_ context.Context, name SessionName) (Deleted, error) {
	snap := g.current.Load()
	agent, key, err := route.FullKey(snap.Config, name.Agent, name.Key)
	if err != nil {
		return Deleted{}, err
	}
	db := g.agents.find(agent)
	if db == nil {
		return Deleted{}, NoSession(key)
	}
	var d deletion
	err = db.Write(func(tx *store.Tx) error {
		d = deletion{Deleted: Deleted{Key: key}}
		return d.apply(tx, snap.router)
	})
	if err != nil {
		return Deleted{}, err
	}
	// A turn commits only while its jobs are queued, so it can no longer bring anything back.
	g.abort(d.jobs)
	g.watchers.tell(Event{SessionKey: key})
	g.log.Info("session deleted", "session", key)
	if err := db.Scrub(); err != nil {
		return d.Deleted, fmt.Errorf("the session is deleted, but its text is not yet erased from the disk: %w; "+
			"run: pincer doctor --session-sqlite compact --session-sqlite-agent %s", err, agent.ID)
	}
	return d.Deleted, nil
}

type deletion struct {
	Deleted
	jobs []store.Job
}

func (d *deletion) apply(tx *store.Tx, router *route.Router) error {
	session, err := tx.Session(d.Key)
	if err != nil {
		return err
	}
	if d.jobs, err = tx.Jobs(d.Key, -1); err != nil {
		return err
	}
	pending, err := tx.DeletePending(func(msg *chat.Inbound) bool {
		// A stored message lacks the roles that may have chosen its agent, but this database is that agent's.
		return session.LastRoute != nil && msg.Origin == *session.LastRoute ||
			slices.ContainsFunc(router.Route(msg, false).Targets, func(t route.Target) bool { return afterAgent(t.SessionKey) == afterAgent(d.Key) })
	})
	if err != nil {
		return err
	} else if !session.Exists() && len(d.jobs)+pending == 0 {
		return NoSession(d.Key)
	}
	if d.Messages, err = tx.DeleteSession(session); err != nil {
		return err
	}
	d.Messages += pending
	for _, job := range d.jobs {
		if !job.Recorded {
			d.Messages += 1 + len(job.Context)
		}
	}
	for _, failed := range []bool{false, true} {
		replies, err := tx.Replies(failed)
		if err != nil {
			return err
		}
		d.Undelivered += len(slices.DeleteFunc(replies, func(r store.Reply) bool { return session.LastRoute == nil || r.To != *session.LastRoute }))
	}
	return nil
}

func afterAgent(sessionKey string) string {
	_, rest, _ := strings.Cut(strings.TrimPrefix(sessionKey, "agent:"), ":")
	return rest
}
