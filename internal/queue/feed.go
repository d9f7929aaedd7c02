package queue

import (
	"errors"
	"sync"
	"time"

	"pincer/internal/chat"
	"pincer/internal/store"
)

const (
	// maxBacklog is how many events a Feed holds for a reader that has stalled.
	maxBacklog = 4096
	// FeedPause is taken between reads of a Feed, to let an answer's pieces gather.
	FeedPause = 40 * time.Millisecond
)

// ErrBacklog ends a Feed whose reader has fallen too far behind.
var ErrBacklog = errors.New("the client reads events too slowly")

// A Feed holds events for a reader that may be slow, without ever holding up a
// turn. An event that a later one makes redundant is replaced by it.
type Feed struct {
	// Ready receives when there may be something to Take.
	Ready chan struct{}

	mu      sync.Mutex
	events  []chat.Event
	latest  map[store.JobRef]int // the index of each session and run's last event
	overrun bool
}

// NewFeed returns an empty feed. Its Add is meant for Queue.Watch.
func NewFeed() *Feed { return &Feed{Ready: make(chan struct{}, 1), latest: map[store.JobRef]int{}} }

// Add takes an event, at once.
func (f *Feed) Add(e chat.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	stream := store.JobRef{Session: e.SessionKey, Event: e.Run}
	switch i, waiting := f.latest[stream]; {
	case waiting && f.events[i].Kind == e.Kind && (e.Kind == chat.Changed || e.Kind == chat.Writing):
		f.events[i] = e
	case len(f.events) == maxBacklog:
		f.overrun = true
	default:
		f.latest[stream], f.events = len(f.events), append(f.events, e)
	}
	select {
	case f.Ready <- struct{}{}:
	default:
	}
}

// Take returns the events that are waiting, or ErrBacklog once any has been dropped.
func (f *Feed) Take() ([]chat.Event, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.overrun {
		return nil, ErrBacklog
	}
	events := f.events
	f.events = nil
	clear(f.latest)
	return events, nil
}

// WritingPause is how long to leave between two showings of a run's text. Each is the whole
// text so far, so the pause grows with that, or a long answer would take quadratic time.
func WritingPause(text string) time.Duration { return time.Duration(len(text)) * time.Microsecond }
