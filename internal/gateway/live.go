package gateway

import (
	"slices"
	"sync"
	"sync/atomic"
)

// EventKind says what an Event is about.
type EventKind int

// The kinds of event.
const (
	// Changed: the session's transcript, queue or settings have been committed anew.
	Changed EventKind = iota
	// Writing: Text is all of the run's present message so far, to be passed
	// through Gateway.Showable. It may start again.
	Writing
	// ToolStarted and ToolEnded: Text is the tool's name, and Failed how it ended.
	ToolStarted
	ToolEnded
	// Ended: the run is over, with Text as its answer, or Failed with Text as the cause, or Stopped.
	Ended
)

// An Event is something that has just happened in a session. Events are hints
// for live views; what was said is read from the store.
type Event struct {
	Kind       EventKind
	SessionKey string
	// Run is the id of the message being answered. It is empty for Changed.
	Run             string
	Text            string
	Failed, Stopped bool
}

// watchers cost a turn nothing while there are none.
type watchers struct {
	mu  sync.Mutex
	all atomic.Pointer[[]*func(Event)]
}

// Watch calls see with every event until stop is called. It is called from
// within turns, so it must return at once.
func (g *Gateway) Watch(see func(Event)) (stop func()) {
	w := &g.watchers
	change := func(edit func([]*func(Event)) []*func(Event)) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.all.Store(new(edit(slices.Clone(w.list()))))
	}
	change(func(all []*func(Event)) []*func(Event) { return append(all, &see) })
	return func() {
		change(func(all []*func(Event)) []*func(Event) {
			return slices.DeleteFunc(all, func(other *func(Event)) bool { return other == &see })
		})
	}
}

func (w *watchers) list() []*func(Event) {
	if all := w.all.Load(); all != nil {
		return *all
	}
	return nil
}

func (w *watchers) tell(e Event) {
	for _, see := range w.list() {
		(*see)(e)
	}
}

// tell reports an event of the turn.
func (t *turn) tell(kind EventKind, text string, failed bool) {
	t.g.watchers.tell(Event{Kind: kind, SessionKey: t.session.Key, Run: t.last().Event, Text: text, Failed: failed})
}
