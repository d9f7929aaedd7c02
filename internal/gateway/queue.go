package gateway

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"time"

	"pincer/internal/config"
	"pincer/internal/intake/command"
	"pincer/internal/store"
	"pincer/internal/support/backoff"
)

const (
	// maxMerged and maxMergedBytes bound one turn. What is over waits for the next.
	maxMerged      = 50
	maxMergedBytes = 64 << 10
	// maxPauses bounds, in pauses, how long a chat that never falls quiet delays its turn.
	maxPauses = 5
	// storeRetry is the pause after a queue could not be read.
	storeRetry = 5 * time.Second
)

// step takes the next turn or command from a session's queue and sees it through.
func (g *Gateway) step(l *lane) (more bool) {
	snap := g.current.Load()
	t := &turn{g: g, snap: snap, agent: agentOf(snap.Config, l.sessionKey)}
	t.meter.turn = t
	if t.agent == nil {
		g.log.Warn("messages wait for an agent that has left the config; put it back to have them answered", "session", l.sessionKey)
		return false
	}
	err := t.load(l.sessionKey)
	if err != nil {
		g.log.Error("a session's queue could not be read", "session", l.sessionKey, "error", err)
		return backoff.Sleep(l.lanes.waits, storeRetry)
	} else if len(t.jobs) == 0 {
		return false
	}
	if wait := time.Until(t.dueAt(l.busyUntil)); wait > 0 {
		return backoff.Sleep(l.lanes.waits, wait)
	}

	if t.dropRevoked() {
		return true
	}
	head := &t.jobs[0]
	ctx, end, ok := l.begin(head.Message.Origin, t.queue.Mode == config.Interrupt && head.Command == "")
	if !ok {
		return true
	}
	defer end()
	defer t.survive()
	switch head.Command {
	case "":
		t.answer(ctx)
	case command.Compact:
		t.compact(ctx)
	default:
		t.reset()
	}
	return true
}

// survive ends a turn that has panicked. Left in the queue, its message would crash every later start too.
func (t *turn) survive() {
	if cause := recover(); cause != nil {
		t.g.log.Error("a turn panicked", "session", t.session.Key, "stack", string(debug.Stack()))
		t.stopSignals()
		t.fail(fmt.Errorf("internal error: %v", cause))
	}
}

// load reads the session, and the jobs that its next turn takes.
func (t *turn) load(sessionKey string) (err error) {
	if t.db = t.g.agents.find(t.agent); t.db == nil {
		return nil
	}
	var waiting []store.Job
	err = t.db.Read(func(tx *store.Tx) error {
		if waiting, err = tx.Jobs(sessionKey, maxMerged); err == nil && len(waiting) > 0 {
			t.session, err = tx.Session(sessionKey)
		}
		return err
	})
	if err != nil || len(waiting) == 0 {
		return err
	}
	t.queue = t.snap.Messages.Queue(waiting[0].Message.Origin.Channel)
	t.queue.Mode = cmp.Or(config.QueueMode(t.session.Settings.Queue), t.queue.Mode)

	t.jobs = nil
	size := 0
	for i := range waiting {
		job := &waiting[i]
		for j := range job.Context {
			size += len(job.Context[j].Text)
		}
		if size += len(job.Message.Text); i > 0 && (size > maxMergedBytes || !t.joins(&waiting[i-1], job)) {
			break
		}
		if blocked, err := t.blocked(job); blocked || err != nil {
			return err
		}
		t.jobs = waiting[:i+1]
	}
	return nil
}

// joins reports whether job may share a turn with the one before it.
func (t *turn) joins(previous, job *store.Job) bool {
	burst := job.Message.Sender.ID == previous.Message.Sender.ID && job.Received.Sub(previous.Received) < t.queue.Debounce
	if job.Recorded {
		return true // they shared the turn that was cut short
	}
	return (t.queue.Mode != config.Followup || burst) && previous.Command == "" && job.Command == "" &&
		job.Message.Origin == previous.Message.Origin && job.Audience == previous.Audience && job.Override == previous.Override && job.Trust == previous.Trust
}

// blocked reports whether the agent before this one in a sequential broadcast
// has yet to finish with a job. That agent wakes this lane when it has.
func (t *turn) blocked(job *store.Job) (bool, error) {
	if job.After == "" {
		return false, nil
	}
	earlier := agentOf(t.snap.Config, job.After)
	if earlier == nil || t.g.agents.find(earlier) == nil {
		return false, nil
	}
	return store.Get(t.g.agents.find(earlier), func(tx *store.Tx) (bool, error) { return tx.Queued(job.After, job.Event) })
}

// dueAt returns when the turn should start, so that it catches the end of a burst.
func (t *turn) dueAt(busyUntil time.Time) time.Time {
	first, last := &t.jobs[0], t.last()
	pause := t.queue.Debounce
	if first.Received.Before(busyUntil) && (t.queue.Mode == config.Steer || t.queue.Mode == config.Collect) {
		pause = max(pause, t.queue.Quiet)
	}
	// A message from the future means that the clock was set back.
	if first.Command != "" || first.Local || len(last.Message.Attachments) > 0 || last.Received.After(time.Now()) {
		pause = 0
	}
	if pause == 0 {
		return time.Time{}
	}
	return first.Received.Add(min(last.Received.Sub(first.Received)+pause, maxPauses*pause))
}
