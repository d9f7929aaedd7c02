package gateway

import (
	"context"
	"errors"
	"sync"
	"time"

	"pincer/internal/chat"
)

// Why a turn's context may end early.
var (
	errStopped     = errors.New("the turn was stopped")
	errInterrupted = errors.New("a newer message interrupted the turn")
	errShutdown    = errors.New("the gateway is shutting down; the turn will run at its next start")
)

// lanes runs at most one goroutine for each session that has work. An idle session has none.
type lanes struct {
	// step does a session's next piece of work, and reports whether to look for more.
	step func(*lane) bool

	// turns outlives waits by the grace of a shutdown.
	waits, turns context.Context
	stopWaits    context.CancelFunc
	stopTurns    context.CancelCauseFunc
	running      sync.WaitGroup

	mu     sync.Mutex
	active map[string]*lane
}

// A lane is one session being worked on.
type lane struct {
	lanes      *lanes
	sessionKey string
	// busyUntil is when the lane's last turn ended.
	busyUntil time.Time

	// The rest is guarded by lanes.mu.
	woken bool
	turn  *runningTurn
}

type runningTurn struct {
	origin        chat.Address
	interruptible bool
	cancel        context.CancelCauseFunc
}

func newLanes(step func(*lane) bool) *lanes {
	ls := &lanes{step: step, active: map[string]*lane{}}
	ls.turns, ls.stopTurns = context.WithCancelCause(context.Background())
	ls.waits, ls.stopWaits = context.WithCancel(context.Background())
	return ls
}

// wake makes a session look at its queue.
func (ls *lanes) wake(sessionKey string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.active[sessionKey]; l != nil {
		l.woken = true
	} else if ls.waits.Err() == nil {
		l = &lane{lanes: ls, sessionKey: sessionKey}
		ls.active[sessionKey] = l
		ls.running.Go(l.run)
	}
}

// arrived is wake for a new message, which may interrupt its own chat's turn.
func (ls *lanes) arrived(sessionKey string, origin chat.Address) {
	if turn := ls.turnIn(sessionKey, origin); turn != nil && turn.interruptible {
		turn.cancel(errInterrupted)
	}
	ls.wake(sessionKey)
}

// cancel ends a session's turn if it is answering origin.
func (ls *lanes) cancel(sessionKey string, origin chat.Address, cause error) {
	if turn := ls.turnIn(sessionKey, origin); turn != nil {
		turn.cancel(cause)
	}
	ls.wake(sessionKey)
}

func (ls *lanes) turnIn(sessionKey string, origin chat.Address) *runningTurn {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.active[sessionKey]; l != nil && l.turn != nil && l.turn.origin == origin {
		return l.turn
	}
	return nil
}

// close starts no further turn, and cancels those that outlast grace.
func (ls *lanes) close(grace time.Duration) {
	ls.mu.Lock()
	ls.stopWaits()
	ls.mu.Unlock()
	defer ls.stopTurns(errShutdown)
	defer time.AfterFunc(grace, func() { ls.stopTurns(errShutdown) }).Stop()
	ls.running.Wait()
}

func (l *lane) run() {
	ls := l.lanes
	for more := true; more; {
		more = ls.step(l)
		ls.mu.Lock()
		more = (more || l.woken) && ls.waits.Err() == nil
		if l.woken = false; !more {
			delete(ls.active, l.sessionKey)
		}
		ls.mu.Unlock()
	}
}

// begin registers a turn. It refuses if the lane has been woken since it read
// its queue, because a stop or a newer message would then have found no turn to end.
func (l *lane) begin(origin chat.Address, interruptible bool) (ctx context.Context, end func(), ok bool) {
	l.lanes.mu.Lock()
	defer l.lanes.mu.Unlock()
	if l.woken {
		return nil, nil, false
	}
	ctx, cancel := context.WithCancelCause(l.lanes.turns)
	l.turn = &runningTurn{origin, interruptible, cancel}
	return ctx, func() {
		l.lanes.mu.Lock()
		defer l.lanes.mu.Unlock()
		l.turn, l.busyUntil = nil, time.Now()
		cancel(nil)
	}, true
}
