package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"pincer/internal/agent/media"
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
	// Undelivered counts the messages from it or to its chats that had not been sent, and now never will be.
	Undelivered int `json:"undelivered"`
	// Schedules counts the cron jobs that were asked for in its chats.
	Schedules int `json:"schedules"`
	Notes     int `json:"notes"`
}

// DeleteSession stops a session's turn, and erases the session and all that was said in it.
func (op *Operator) DeleteSession(_ context.Context, name SessionName) (Deleted, error) {
	agent, key, err := route.FullKey(op.Config(), name.Agent, name.Key)
	if err != nil {
		return Deleted{}, err
	}
	changed := map[*store.DB]bool{op.Own: true}
	deleted, err := op.deleteSession(agent, key, changed)
	if deleted.Key == "" {
		return deleted, errors.Join(err, op.finishDeleting(agent, key))
	}
	for db := range changed {
		err = errors.Join(err, db.Scrub())
	}
	if err == nil {
		err = op.endDeletion(agent, key)
	}
	if err != nil {
		return deleted, fmt.Errorf("the session is deleted, but its text is not yet erased from the disk: %w; "+
			"run this again, or: pincer doctor --session-sqlite compact --session-sqlite-agent %s", err, agent.ID)
	}
	return deleted, nil
}

// Serve first finishes the deletions that a crash has interrupted, or their cron jobs would run and their messages go out.
func (op *Operator) Serve() error {
	for _, db := range op.Agents.All() {
		unfinished, err := store.Get(db, (*store.Tx).Deletions)
		for _, d := range unfinished {
			err = errors.Join(err, op.finishDeleting(op.Config().Agents.OnDisk(d.Key.Agent()), d.Key))
		}
		if err != nil {
			op.Log.Error("an interrupted deletion was not finished; run pincer sessions delete again", "error", err)
		}
	}
	return op.Gateway.Serve()
}

// finishDeleting erases what is left of a session that is already gone, in case its deletion was interrupted.
func (op *Operator) finishDeleting(agent *config.Agent, key chat.SessionKey) error {
	db := op.Agents.Find(agent)
	if db == nil {
		return nil
	}
	gone, goneErr := store.Get(db, func(tx *store.Tx) (bool, error) { return tx.WasDeleted(key) })
	unfinished, err := store.Get(db, (*store.Tx).Deletions)
	if err := cmp.Or(goneErr, err); err != nil {
		return err
	}
	var chats []chat.Address
	i := slices.IndexFunc(unfinished, func(d store.Deletion) bool { return d.Key == key })
	if i >= 0 {
		chats = unfinished[i].Chats
	}
	switch {
	case gone:
		err = op.eraseElsewhere(agent, db, &Deleted{Key: key}, chats, map[*store.DB]bool{})
	case i >= 0:
		op.Log.Warn("a session began anew before its deletion had finished, so its old cron jobs may remain; see: pincer cron list", "session", key)
	default:
		return nil
	}
	for _, db := range append(op.Agents.All(), op.Own) {
		err = errors.Join(err, db.Scrub())
	}
	if err != nil {
		return err
	}
	return op.endDeletion(agent, key)
}

func (op *Operator) endDeletion(agent *config.Agent, key chat.SessionKey) error {
	db := op.Agents.Find(agent)
	if db == nil {
		return op.Agents.Damage(agent.Dir)
	}
	return db.Write(func(tx *store.Tx) error { return tx.EndDeletion(key) })
}

// deleteSession notes each database that it has changed. Once the session itself is gone, the result has its key.
func (op *Operator) deleteSession(agent *config.Agent, key chat.SessionKey, changed map[*store.DB]bool) (deleted Deleted, err error) {
	db := op.Agents.Find(agent)
	if db == nil {
		return deleted, cmp.Or(op.Agents.Damage(agent.Dir), view.NoSession(key))
	}
	oldest, err := db.ShortenSession(key)
	if err != nil {
		return deleted, err
	}
	var chats []chat.Address
	err = db.Write(func(tx *store.Tx) (err error) {
		deleted, chats, err = op.erase(tx, agent, key)
		return err
	})
	if err != nil {
		return Deleted{}, err
	}
	deleted.Messages += oldest
	op.Log.Info("session deleted", "session", key)
	err = op.eraseElsewhere(agent, db, &deleted, chats, changed)
	return deleted, err
}

// eraseElsewhere deletes what the transaction that removes a session cannot reach, and adds it to the counts.
func (op *Operator) eraseElsewhere(agent *config.Agent, db *store.DB, deleted *Deleted, chats []chat.Address, changed map[*store.DB]bool) error {
	key := deleted.Key
	var outboxErr, cronErr, ownersErr error
	if key == route.MainKey(op.Config(), agent) {
		ownersErr = op.Owners.FreeMain(agent)
	}
	deleted.Undelivered, outboxErr = op.Outbox.Erase([]*store.DB{db, op.Own}, func(r *store.Reply) bool {
		return r.Session == key || r.Session == "" && slices.Contains(chats, r.To)
	})
	deleted.Schedules, cronErr = op.Scheduler.RemoveFrom(agent.ID, func(asker *chat.Inbound) bool { return slices.Contains(chats, asker.Origin) })
	op.Queue.Publish(chat.Event{SessionKey: key})
	filesErr := errors.Join(media.Inbox(agent.Workspace.Dir).RemoveSession(key), op.Shell.Forget(key))
	changed[db] = true
	return errors.Join(outboxErr, cronErr, ownersErr, filesErr, op.Scheduler.ForgetSession(key), op.forgetSent(key, db), op.deleteSpawned(key, changed))
}

// deleteSpawned deletes the sessions of a session's sub-agents and reminders, which hold what it told them.
func (op *Operator) deleteSpawned(key chat.SessionKey, changed map[*store.DB]bool) (err error) {
	for _, db := range op.Agents.All() {
		children, readErr := store.Get(db, func(tx *store.Tx) ([]chat.SessionKey, error) { return tx.SpawnedBy(key) })
		if db.Damage() == nil {
			err = errors.Join(err, readErr)
		}
		for _, child := range children {
			agent := op.Config().Agents.OnDisk(child.Agent())
			_, deleteErr := op.deleteSession(agent, child, changed)
			if deleteErr == nil { // its parent's deletion does the scrubbing
				deleteErr = op.endDeletion(agent, child)
			}
			err = errors.Join(err, deleteErr)
		}
	}
	return err
}

// erase deletes what an agent's database holds of a session, and returns the session's chats.
func (op *Operator) erase(tx *store.Tx, agent *config.Agent, key chat.SessionKey) (d Deleted, chats []chat.Address, err error) {
	session, err := tx.Session(key)
	if err != nil {
		return d, nil, err
	}
	// A turn commits only while its jobs are queued, so once they are stopped it can bring nothing back.
	jobs, stopErr := op.Queue.StopIn(tx, agent, session, func(*store.Job) bool { return true })
	known, err := tx.ChatsOf(key)
	if err := cmp.Or(stopErr, err); err != nil {
		return d, nil, err
	}
	for i := range known {
		chats = append(chats, known[i].Origin)
	}
	if at := session.LastRoute; at != nil {
		// A chat that is known, but not as this session's, has moved on to another.
		if moved, err := tx.Chat(*at); err != nil {
			return d, nil, err
		} else if moved == nil {
			chats = append(chats, *at)
		}
	}
	router := op.Snapshot().Router
	pending, err := tx.DeletePending(func(msg *chat.Inbound) bool {
		// A stored message lacks the roles that may have chosen its agent, but this database is that agent's.
		return slices.Contains(chats, msg.Origin) ||
			slices.ContainsFunc(router.Route(msg, false).Targets, func(t route.Target) bool { return t.SessionKey.Name() == key.Name() })
	})
	notes, notesErr := op.eraseNotes(tx, key, known)
	if err = cmp.Or(err, notesErr); err != nil || !session.Exists() && len(jobs)+pending+notes == 0 {
		return d, nil, cmp.Or(err, view.NoSession(key))
	}
	stored, err := tx.DeleteSession(session)
	d = Deleted{Key: key, Messages: stored + pending, Notes: notes}
	for _, job := range jobs {
		if !job.Recorded {
			d.Messages += len(job.Context)
		}
	}
	return d, chats, cmp.Or(err, tx.BeginDeletion(store.Deletion{Key: key, Chats: chats}), op.Queue.ReleasePaused(tx, key))
}

// forgetSent erases a session's messages from the context that is kept for other chats. It leaves the scrubbing of own to its caller.
func (op *Operator) forgetSent(key chat.SessionKey, own *store.DB) (err error) {
	for _, db := range op.Agents.All() {
		if db.Damage() != nil {
			continue
		}
		var found bool
		err = errors.Join(err, db.Write(func(tx *store.Tx) (err error) {
			found, err = tx.ForgetSentBy(key)
			return err
		}))
		if found && db != own {
			err = errors.Join(err, db.Scrub())
		}
	}
	return err
}
