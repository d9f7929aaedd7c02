package connection

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/support/backoff"
)

// steady is how long a connection must last for earlier failures to be forgiven.
const steady = 30 * time.Second

// State says whether an account can receive.
type State string

// The states. Only Connected is healthy.
const (
	Connecting   State = "connecting"
	Connected    State = "connected"
	Reconnecting State = "reconnecting" // it failed, and will be tried again
	Stopped      State = "stopped"      // it needs the operator
)

// A Status is how a link is doing.
type Status struct {
	State  State     `json:"state"`
	Since  time.Time `json:"since"`
	Cause  string    `json:"cause,omitempty"`
	Remedy string    `json:"remedy,omitempty"`
}

// A Link is one account's adapter, kept running. It is that adapter's host.
type Link struct {
	// Adapter is nil if the account could not be opened.
	Adapter channel.Adapter

	supervisor *Supervisor
	account    *config.Account // as it was when the link was made
	log        *slog.Logger
	cancel     context.CancelFunc
	running    sync.WaitGroup

	mu     sync.Mutex
	status Status
	self   chat.Self
}

var _ channel.Host = (*Link)(nil)

func (s *Supervisor) newLink(paths config.Paths, account *config.Account, sendOnly bool) *Link {
	l := &Link{supervisor: s, account: account, log: s.log.With("channel", account.Platform.ID, "account", account.ID)}
	if account.Unusable != "" {
		l.setStatus(Stopped, account.Unusable, "")
		return l
	}
	l.setStatus(Connecting, "", "")
	var commands []channel.Command
	if account.NativeCommands && s.Commands != nil {
		commands = s.Commands()
	}
	adapter, err := account.Settings.Open(channel.Account{
		ID: account.ID, Dir: paths.AccountDir(account), Log: l.log, SendOnly: sendOnly, Commands: commands,
	})
	if err != nil {
		l.giveUp(channel.Classify(err))
	} else {
		l.Adapter = adapter
	}
	return l
}

func (l *Link) start() {
	if l.Adapter != nil {
		var ctx context.Context
		ctx, l.cancel = context.WithCancel(context.Background())
		l.running.Go(func() { l.supervise(ctx) })
	}
}

func (l *Link) stop() {
	if l.cancel != nil {
		l.cancel()
	}
	l.running.Wait()
}

func (l *Link) supervise(ctx context.Context) {
	for failures := 1; ; failures++ {
		failure := channel.Classify(l.runOnce(ctx))
		switch status := l.Status(); {
		case ctx.Err() != nil:
			return
		case failure.Kind == channel.Permanent || failure.Kind == channel.Unauthorized:
			l.giveUp(failure)
			return
		case status.State == Connected && time.Since(status.Since) >= steady:
			failures = 1
		}
		wait := max(backoff.Delay(failures), failure.RetryAfter)
		l.setStatus(Reconnecting, failure.Error(), failure.Remedy)
		l.log.Warn("account disconnected", "error", failure, "remedy", failure.Remedy, "retry_in", wait.Round(time.Millisecond))
		if !backoff.Sleep(ctx, wait) {
			return
		}
	}
}

// runOnce never returns nil. A panic in one adapter must not end the other accounts.
func (l *Link) runOnce(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			l.log.Error("the adapter panicked", "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if err = l.Adapter.Run(ctx, l); err == nil {
		err = errors.New("the connection ended")
	}
	return err
}

func (l *Link) giveUp(failure *channel.Error) {
	l.setStatus(Stopped, failure.Error(), failure.Remedy)
	l.log.Error("account stopped", "error", failure, "remedy", failure.Remedy)
}

// Status returns how the link is doing.
func (l *Link) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

// Self returns the account's identity as of its latest connection.
func (l *Link) Self() chat.Self {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.self
}

// setStatus reports whether the state is new.
func (l *Link) setStatus(state State, cause, remedy string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := l.status.State != state
	if changed {
		l.status.Since = time.Now()
	}
	l.status.State, l.status.Cause, l.status.Remedy = state, cause, remedy
	return changed
}

// Connected implements channel.Host.
func (l *Link) Connected(self chat.Self) {
	l.mu.Lock()
	l.self = self
	l.mu.Unlock()
	if l.setStatus(Connected, "", "") {
		l.log.Info("account connected", "as", self.ID)
		l.supervisor.announce()
	}
}

// Receive implements channel.Host.
func (l *Link) Receive(ctx context.Context, msgs ...chat.Inbound) error {
	self := l.Self()
	own := make([]chat.Inbound, len(msgs))
	for i, msg := range msgs {
		msg.Origin.Channel, msg.Origin.Account = l.account.Platform.ID, l.account.ID
		if msg.EventID == "" {
			msg.EventID = rand.Text() // so that trying the commit again adds nothing twice
		}
		own[i] = msg
	}
	receive := func() error { return l.supervisor.receiver.Receive(self, own) }
	if l.account.Platform.Redelivers {
		return receive()
	}
	// Nobody else has a copy of these, so hold them until the disk takes them.
	return backoff.Insist(ctx, receive, func(err error) {
		l.log.Error("messages are held in memory until they can be stored", "error", err)
	})
}

// ChatMoved implements channel.Host.
func (l *Link) ChatMoved(_ context.Context, from, to string) error {
	return l.supervisor.receiver.ChatMoved(l.account.Platform.ID, from, to)
}

// Webhook implements channel.Host.
func (l *Link) Webhook(addr, path string, handler http.Handler) (stop func(), err error) {
	return l.supervisor.webhooks.serve(addr, path, handler)
}
