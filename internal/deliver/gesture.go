package deliver

import (
	"context"
	"sync"
	"time"

	"pincer/internal/backoff"
	"pincer/internal/channel"
	"pincer/internal/chat"
)

const (
	// typingRefresh is under the five seconds for which platforms show it.
	typingRefresh  = 4 * time.Second
	gestureTimeout = 10 * time.Second
	// maxRefusals stops gestures with bad credentials, for which platforms ban bots.
	maxRefusals = 3
)

// StartTyping shows that an answer is being written until stop is called. No
// typing call is made after stop has returned, and stop waits for none.
func (c *Courier) StartTyping(to chat.Address) (stop func()) {
	ctx, cancel := context.WithCancel(c.waits)
	var typing sync.WaitGroup
	typing.Go(func() {
		for ctx.Err() == nil && gesture(ctx, c, to, func(ctx context.Context, t channel.Typer) error { return t.Typing(ctx, to) }) {
			backoff.Sleep(ctx, typingRefresh)
		}
	})
	return func() {
		cancel()
		typing.Wait()
	}
}

// gesture makes a signal that is not worth a retry, if the adapter has the
// ability A. It reports whether another may follow.
func gesture[A any](ctx context.Context, c *Courier, to chat.Address, signal func(context.Context, A) error) bool {
	adapter, account := c.outlet(to)
	able, ok := adapter.(A)
	if !ok {
		return false
	}
	c.mu.Lock()
	state := c.state(account)
	muted := state.refused == adapter && state.refusals >= maxRefusals
	c.mu.Unlock()
	if muted {
		return false
	}

	ctx, cancel := context.WithTimeout(ctx, gestureTimeout)
	defer cancel()
	err := signal(ctx, able)

	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil || state.refused != adapter {
		state.refused, state.refusals = adapter, 0
	}
	if err == nil {
		return true
	}
	failure := channel.Classify(err)
	if failure.Kind == channel.Unauthorized {
		state.refusals++
	}
	c.Log.Debug("a gesture failed", "channel", to.Channel, "chat", to.Chat, "error", err)
	return failure.Kind != channel.Permanent && failure.RetryAfter == 0
}
