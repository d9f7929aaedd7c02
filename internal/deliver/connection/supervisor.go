// Package connection keeps each configured account connected to its platform, and
// knows how each is doing.
package connection

import (
	"context"
	"log/slog"
	"reflect"
	"sync"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
)

// A Receiver takes what the accounts hear.
type Receiver interface {
	// Receive is channel.Host's, with each message's Origin filled in.
	Receive(self chat.Self, msgs []chat.Inbound) error
	ChatMoved(channel, from, to string) error
}

// A Supervisor runs one link for each account.
type Supervisor struct {
	// Commands, if set before the first Apply, lists the chat commands for platforms' menus.
	Commands func() []channel.Command

	receiver Receiver
	log      *slog.Logger
	webhooks webhooks

	applyMu sync.Mutex // one Apply at a time

	mu      sync.Mutex
	links   map[accountKey]*Link
	changed chan struct{}
}

type accountKey struct{ channel, id string }

// NewSupervisor returns a supervisor with no links.
func NewSupervisor(receiver Receiver, log *slog.Logger) *Supervisor {
	return &Supervisor{receiver: receiver, log: log, links: map[accountKey]*Link{}, changed: make(chan struct{})}
}

// Apply makes the running links those of accounts. A link whose settings are
// unchanged keeps its connection. The others have stopped before any starts,
// so that two never compete for one account's messages.
func (s *Supervisor) Apply(paths config.Paths, accounts []*config.Account, sendOnly bool) {
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	s.mu.Lock()
	previous := s.links
	s.mu.Unlock()

	next := map[accountKey]*Link{}
	var fresh []*Link
	for _, account := range accounts {
		key := accountKey{account.Platform.ID, account.ID}
		link := previous[key]
		if link == nil || account.Unusable != "" || link.Status().State == Stopped || !reflect.DeepEqual(link.account.Settings, account.Settings) ||
			link.account.NativeCommands != account.NativeCommands {
			link = s.newLink(paths, account, sendOnly)
			fresh = append(fresh, link)
		}
		next[key] = link
	}
	var stopping sync.WaitGroup
	for key, link := range previous {
		if next[key] != link {
			stopping.Go(link.stop)
		}
	}
	stopping.Wait()

	s.mu.Lock()
	s.links = next // first, so that what a link receives can find it
	s.mu.Unlock()
	for _, link := range fresh {
		link.start()
	}
	s.announce()
}

// Stop ends every link.
func (s *Supervisor) Stop() { s.Apply(config.Paths{}, nil, false) }

// Find returns the link of an account, or nil.
func (s *Supervisor) Find(channel, account string) *Link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.links[accountKey{channel, account}]
}

// Changed returns a channel that closes when a link next connects or the set of links changes.
func (s *Supervisor) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// AwaitConnection waits while an account is trying to connect, or until ctx ends.
func (s *Supervisor) AwaitConnection(ctx context.Context, channel, account string) {
	for ctx.Err() == nil {
		changed, l := s.Changed(), s.Find(channel, account)
		if l == nil || l.Status().State == Connected || l.Status().State == Stopped {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (s *Supervisor) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
}
