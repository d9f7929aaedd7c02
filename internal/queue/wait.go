package queue

import (
	"slices"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/store"
)

// maxPauses bounds, in pauses, how long a chat that never falls quiet delays its turn.
const maxPauses = 5

// dueAt returns when a turn should start, so that it catches the end of a burst.
func dueAt(jobs []store.Job, settings config.Queue, busyUntil time.Time) time.Time {
	first, last := &jobs[0], &jobs[len(jobs)-1]
	quiet := settings.Debounce
	if first.Received.Before(busyUntil) && (settings.Mode == config.Steer || settings.Mode == config.Collect) {
		quiet = max(quiet, settings.Quiet)
	}
	if quiet == 0 || first.Command != "" || first.Source != store.FromChat || len(last.Message.Attachments) > 0 || clockSetBack(last) {
		return time.Time{}
	}
	return first.Received.Add(min(last.Received.Sub(first.Received)+quiet, maxPauses*quiet))
}

// maxLull bounds how long the parts of one send delay their turn.
const maxLull = time.Minute

// completeAt returns when to stop waiting for the parts that jobs expect.
func completeAt(jobs []store.Job) (at time.Time) {
	for i := range jobs {
		job := &jobs[i]
		if job.Part.Lull == 0 || clockSetBack(job) || slices.ContainsFunc(jobs[i+1:], func(next store.Job) bool { return next.Part.Follows == job.Event }) {
			continue
		}
		if end := jobs[0].Received.Add(min(job.Received.Sub(jobs[0].Received)+job.Part.Lull, maxLull)); end.After(at) {
			at = end
		}
	}
	return at
}

// clockSetBack reports whether a job seems to come from the future, so that its times cannot be relied on.
func clockSetBack(job *store.Job) bool { return job.Received.After(time.Now()) }

// update returns the write that saves changes to jobs.
func update(jobs ...*store.Job) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		for _, job := range jobs {
			if _, err := tx.UpdateJob(job); err != nil {
				return err
			}
		}
		return nil
	}
}

// release makes ready those of a lane's waiting jobs whose wait is over, and says when to look again.
func (q *Queue) release(l *lane, db *store.DB, held []store.Job) (pause, error) {
	p := pause{waiting: len(held) > 0}
	var released []*store.Job
	for i := range held {
		job := &held[i]
		p.heldChats = append(p.heldChats, job.Message.Origin)
		if job.Wait.During == q.instance {
			continue
		} else if job.Wait.Until.After(time.Now()) && !clockSetBack(job) && !q.worthRetrying(l, job) {
			p = p.butBy(job.Wait.Until)
		} else if blocked, err := q.blocks(l, job); err != nil {
			return p, err
		} else if !blocked {
			job.Wait, released = store.Wait{}, append(released, job)
		}
	}
	if len(released) == 0 {
		return p, nil
	}
	return pause{again: true}, db.Write(update(released...))
}

// blocks reports whether the jobs or the run that a job waits for are unfinished.
func (q *Queue) blocks(waiter *lane, job *store.Job) (bool, error) {
	wait := job.Wait
	unfinished := func(tx *store.Tx, other store.JobRef) (bool, error) {
		if other.Event == job.Event { // one agent's outage must not silence the rest of a broadcast
			return tx.Advancing(other)
		}
		return tx.Queued(other)
	}
	if blocked, err := q.anyUnfinished(waiter, wait.Jobs, unfinished); blocked || err != nil || wait.Run == (store.JobRef{}) {
		return blocked, err
	}
	return q.anyUnfinished(waiter, []store.JobRef{wait.Run}, (*store.Tx).Running)
}

// anyUnfinished reports whether any of the jobs is still to be run, and if so has waiter woken when that may have changed.
func (q *Queue) anyUnfinished(waiter *lane, jobs []store.JobRef, unfinished func(*store.Tx, store.JobRef) (bool, error)) (bool, error) {
	for _, job := range jobs {
		// Asking to be woken comes first, or the job could end unnoticed in between.
		q.mu.Lock()
		l := q.lanes[job.Session]
		willRun := l != nil && (l.turn != nil || q.Config().AgentFor(job.Session) != nil)
		if willRun && !slices.Contains(l.waiters, waiter) {
			l.waiters = append(l.waiters, waiter)
		}
		q.mu.Unlock()
		if db := q.dbOf(job.Session); willRun && db != nil {
			if queued, err := store.Get(db, func(tx *store.Tx) (bool, error) { return unfinished(tx, job) }); queued || err != nil {
				return queued, err
			}
		}
	}
	return false, nil
}

// HasJobsFrom reports whether a chat may have a job in any session.
func (q *Queue) HasJobsFrom(from chat.Address) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.byChat[from.Key()]) > 0
}

// Elsewhere returns a chat's newest job in each session but the given ones. A
// chat has such jobs when a change of the config has given it another session.
func (q *Queue) Elsewhere(from chat.Address, except func(chat.SessionKey) bool) (jobs []store.JobRef, err error) {
	q.mu.Lock()
	lanes := slices.Clone(q.byChat[from.Key()])
	q.mu.Unlock()
	for _, l := range lanes {
		if except(l.key) {
			continue
		}
		if db := q.dbOf(l.key); db != nil {
			event, err := store.Get(db, func(tx *store.Tx) (string, error) { return tx.LastQueued(l.key, from) })
			if err != nil {
				return nil, err
			} else if event != "" {
				jobs = append(jobs, store.JobRef{Session: l.key, Event: event})
			}
		}
	}
	return jobs, nil
}

// worthRetrying reports whether a job waits for a model that may have been mended since it last tried. If not, its lane is woken when one is.
func (q *Queue) worthRetrying(l *lane, job *store.Job) bool {
	if job.Outage.Since.IsZero() {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.postponed[l] = true
	return job.Outage.Tried.Before(q.mendedAt) || job.Outage.Tried.After(time.Now())
}

// RetryPostponed ends the wait of the jobs that found no model to answer them.
func (q *Queue) RetryPostponed() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.mendedAt = time.Now()
	for l := range q.postponed {
		q.wake(l)
	}
	clear(q.postponed)
}
