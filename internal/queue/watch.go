package queue

import (
	"slices"
	"sync"
	"sync/atomic"

	"pincer/internal/chat"
)

// watchers cost a turn nothing while there are none.
type watchers struct {
	changeMu sync.Mutex
	all      atomic.Pointer[[]*func(chat.Event)]
}

// Watch calls see with every event until stop is called. It is called from
// within turns, so it must return at once.
func (w *watchers) Watch(see func(chat.Event)) (stop func()) {
	w.changeMu.Lock()
	defer w.changeMu.Unlock()
	w.all.Store(new(append(slices.Clip(w.list()), &see)))
	return func() {
		w.changeMu.Lock()
		defer w.changeMu.Unlock()
		w.all.Store(new(slices.DeleteFunc(slices.Clone(w.list()), func(other *func(chat.Event)) bool { return other == &see })))
	}
}

func (w *watchers) list() []*func(chat.Event) {
	if all := w.all.Load(); all != nil {
		return *all
	}
	return nil
}

// Publish passes an event to every watcher.
func (w *watchers) Publish(e chat.Event) {
	for _, see := range w.list() {
		(*see)(e)
	}
}
