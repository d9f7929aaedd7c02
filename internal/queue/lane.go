package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"pincer/internal/agent"
	"pincer/internal/chat"
	"pincer/internal/store"
	"pincer/internal/support/stack"
)

// Besides agent.ErrStopped, these are why a turn may end early. They leave its jobs queued.
var (
	ErrShutdown    = errors.New("the gateway is shutting down; the turn will run at its next start")
	errInterrupted = errors.New("a newer message interrupted the turn")
)

// A lane is a session that has jobs. It has a goroutine only while one of them may be ready.
type lane struct {
	key chat.SessionKey
	// lastEnded is when its last turn ended. Only its goroutine uses it.
	lastEnded time.Time

	// The rest is guarded by Queue.mu.
	db            *store.DB
	active, woken bool
	// restarted is set if an earlier run of the gateway left its first job.
	restarted bool
	turn      *runningTurn
	timer     *time.Timer
	chats     []string // those under which Queue.byChat lists it
	// heldChats are those that had a waiting job when it last came to rest.
	heldChats []chat.Address
	waiters   []*lane // those with a job that waits for one of its own
}

type runningTurn struct {
	from          chat.Address
	interruptible bool
	// restartable has the events of its jobs, until it has done something that must not be done twice.
	restartable []string
	cancel      context.CancelCauseFunc
	partial     agent.Partial
}

// laneFor returns a session's lane, and notes that it has jobs from a chat. It must be called with q.mu held.
func (q *Queue) laneFor(db *store.DB, key chat.SessionKey, from string) *lane {
	l := q.lanes[key]
	if l == nil {
		l = &lane{key: key}
		q.lanes[key] = l
	}
	l.db = db
	if !slices.Contains(q.byChat[from], l) {
		q.byChat[from], l.chats = append(q.byChat[from], l), append(l.chats, from)
	}
	return l
}

// wake makes a lane look at its jobs. It must be called with q.mu held.
func (q *Queue) wake(l *lane) {
	if l.active {
		l.woken = true
	} else if q.lanes[l.key] == l && q.starting.Err() == nil {
		l.active = true
		q.running.Go(func() {
			stack.Reserve()
			for again := true; again; {
				again = q.carryOn(l, q.step(l))
			}
		})
	}
}

func (q *Queue) wakeWaiters(l *lane) {
	for _, waiter := range l.waiters {
		q.wake(waiter)
	}
	l.waiters = nil
}

// arrived wakes a session for a new job, which may interrupt its own chat's turn.
// follows is as in store.Part: the rest of a question starts that question's turn again.
func (q *Queue) arrived(db *store.DB, key chat.SessionKey, from chat.Address, follows string, interrupts bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.laneFor(db, key, from.Key())
	if l.turn != nil && l.turn.from == from && (interrupts && l.turn.interruptible || slices.Contains(l.turn.restartable, follows)) {
		l.turn.cancel(errInterrupted)
	}
	q.wake(l)
}

// heldBack reports whether a chat's new job is behind one that waits. Its lane then
// sleeps on, since reading the whole backlog for each message would take quadratic time.
func (q *Queue) heldBack(key chat.SessionKey, from chat.Address) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[key]
	return l != nil && !l.active && slices.Contains(l.heldChats, from)
}

// left wakes whatever a job held up. If the job was stopped, so is the turn that works on it.
func (q *Queue) left(job *store.Job, stopped bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[job.SessionKey]
	if l == nil {
		return
	}
	if stopped && l.turn != nil && l.turn.from == job.Message.Origin {
		l.turn.cancel(agent.ErrStopped)
	}
	q.wakeWaiters(l)
	q.wake(l)
}

// A pause says what a lane is to do after a step. The zero value means that it has no jobs.
type pause struct {
	// again has it take another step at once.
	again bool
	// waiting is set if it has jobs that cannot run yet, and until if one can at that time.
	waiting bool
	until   time.Time
	// heldChats are the chats of the jobs that wait.
	heldChats []chat.Address
}

// butBy returns the pause, shortened so that it ends by a time.
func (p pause) butBy(limit time.Time) pause {
	if p.until.IsZero() || limit.Before(p.until) {
		p.until = limit
	}
	return p
}

// carryOn reports whether a lane's goroutine is to take another step, and otherwise puts the lane to rest.
func (q *Queue) carryOn(l *lane, p pause) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
	}
	l.active, l.woken = (p.again || l.woken) && q.starting.Err() == nil, false
	l.heldChats = p.heldChats
	switch {
	case l.active:
	case !p.until.IsZero():
		l.timer = time.AfterFunc(time.Until(p.until), func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.wake(l)
		})
	case !p.waiting:
		q.remove(l)
	}
	return l.active
}

func (q *Queue) remove(l *lane) {
	delete(q.lanes, l.key)
	delete(q.postponed, l)
	for _, from := range l.chats {
		q.byChat[from] = slices.DeleteFunc(q.byChat[from], func(other *lane) bool { return other == l })
		if len(q.byChat[from]) == 0 {
			delete(q.byChat, from)
		}
	}
	q.wakeWaiters(l)
}

// runTurn runs work as the lane's turn. It does nothing if the lane has been woken
// since it read its jobs, because a stop or a newer message would then have found no turn to end.
func (q *Queue) runTurn(l *lane, work agent.Work, interruptible bool) {
	ctx, cancel := context.WithCancelCause(q.turns)
	defer cancel(nil)
	q.mu.Lock()
	if l.woken {
		q.mu.Unlock()
		return
	}
	restarted := l.restarted
	l.turn, l.restarted = &runningTurn{from: work.Jobs[0].Message.Origin, interruptible: interruptible, cancel: cancel}, false
	for i := 0; i < len(work.Jobs) && !work.Jobs[0].Recorded; i++ {
		l.turn.restartable = append(l.turn.restartable, work.Jobs[i].Event)
	}
	work.Partial = &l.turn.partial
	q.mu.Unlock()

	if restarted {
		q.runAgain(ctx, work)
	} else {
		q.Run(ctx, work)
	}
	if last := work.Last(); ctx.Err() == nil && last.Command == "" {
		// Somebody still waits only if the job has vanished, with its database.
		q.answerAwaiter(last.Ref(), agent.Outcome{Err: agent.ErrStopped})
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	l.turn, l.lastEnded = nil, time.Now()
	q.wakeWaiters(l)
}

// Acting implements agent.Queue.
func (q *Queue) Acting(work *agent.Work) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lanes[work.Session.Key]; l != nil && l.turn != nil {
		l.turn.restartable = nil
	}
}

// partialFor returns what the turn for a job's chat has written so far, if one is running.
func (q *Queue) partialFor(job *store.Job) string {
	var partial *agent.Partial
	q.mu.Lock()
	if l := q.lanes[job.SessionKey]; l != nil && l.turn != nil && l.turn.from == job.Message.Origin {
		partial = &l.turn.partial
	}
	q.mu.Unlock()
	return partial.Text()
}

// dbOf returns the database that holds a session's jobs, or nil if there are none.
func (q *Queue) dbOf(key chat.SessionKey) *store.DB {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lanes[key]; l != nil && !l.db.Removed() && l.db.Damage() == nil {
		return l.db
	}
	return nil
}
