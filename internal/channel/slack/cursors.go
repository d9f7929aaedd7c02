package slack

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
	"pincer/internal/support/backoff"
)

const (
	// maxCursors keeps a catch-up within the 50 history requests that Slack allows a minute.
	maxCursors = 40
	// saveEvery only bounds how much a crash repeats, and the gateway drops repeats.
	saveEvery = 5 * time.Second
)

// A cursor is the newest message that the host has had from a chat or thread.
type cursor struct {
	At   chat.Address `json:"at"`
	Team string       `json:"team"`
	TS   string       `json:"ts"`
	// Group is set for a group DM, because the history does not say so.
	Group bool `json:"group,omitempty"`
}

// cursors are where a catch-up starts.
type cursors struct {
	path    string
	log     *slog.Logger
	changed chan struct{}
	unsaved atomic.Bool

	mu   sync.Mutex
	list []cursor // the last active first
}

func loadCursors(account channel.Account, bot string) *cursors {
	m := &cursors{path: filepath.Join(account.Dir, "read-"+filepath.Base(bot)+".json"), log: account.Log, changed: make(chan struct{}, 1)}
	if err := wire.LoadState(m.path, &m.list); err != nil {
		m.log.Warn("messages sent while the gateway was away will not be read", "file", m.path, "error", err)
	}
	return m
}

func (m *cursors) all() []cursor {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.list)
}

func (m *cursors) advance(msgs []chat.Inbound) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range msgs {
		msg := &msgs[i]
		if msg.Edited || msg.Deleted || msg.ID == "" {
			continue
		}
		next := cursor{At: chat.Address{Chat: msg.Origin.Chat, Thread: msg.Origin.Thread}, Team: msg.Team, TS: msg.ID, Group: msg.Peer.Kind == chat.Group}
		if old := slices.IndexFunc(m.list, func(old cursor) bool { return old.At == next.At }); old >= 0 {
			next.TS = max(next.TS, m.list[old].TS)
			m.list = slices.Delete(m.list, old, old+1)
		}
		m.list = slices.Insert(m.list[:min(len(m.list), maxCursors-1)], 0, next)
		m.unsaved.Store(true)
	}
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// keepSaved saves in the background, so that no message waits for the disk.
func (m *cursors) keepSaved(ctx context.Context) {
	for running := true; running; running = backoff.Sleep(ctx, saveEvery) {
		select {
		case <-m.changed:
			m.save()
		case <-ctx.Done():
		}
	}
}

// save must not be called concurrently.
func (m *cursors) save() {
	if !m.unsaved.Swap(false) {
		return
	}
	if err := wire.SaveState(m.path, m.all()); err != nil {
		m.log.Warn("the position for catching up could not be saved", "error", err)
	}
}
