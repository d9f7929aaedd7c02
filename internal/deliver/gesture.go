package deliver

import (
	"context"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/support/backoff"
)

const (
	// typingRefresh is under the five seconds for which platforms show it.
	typingRefresh  = 4 * time.Second
	gestureTimeout = 10 * time.Second
	// maxRefusals stops gestures with bad credentials, for which platforms ban bots.
	maxRefusals = 3
	// maxGestures bounds the acknowledgements in flight. In a flood the rest are not worth sending.
	maxGestures = 64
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

// Acknowledge tells a sender, without waiting for it, that their message has
// been read if read is set, and that it is being answered if there is an emoji.
func (c *Courier) Acknowledge(msg chat.Inbound, read bool, emoji string) {
	adapter, _ := c.outlet(msg.Origin)
	_, marks := adapter.(channel.ReadMarker)
	_, reacts := adapter.(channel.Reactor)
	if read = read && marks; msg.ID == "" || !read && (emoji == "" || !reacts) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || c.gestures >= maxGestures {
		return
	}
	c.gestures++
	c.workers.Go(func() {
		if read {
			gesture(c.waits, c, msg.Origin, func(ctx context.Context, m channel.ReadMarker) error { return m.MarkRead(ctx, msg) })
		}
		if emoji != "" {
			gesture(c.waits, c, msg.Origin, func(ctx context.Context, r channel.Reactor) error { return r.React(ctx, msg, emoji) })
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.gestures--
	})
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
