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
	typingRefresh    = 4 * time.Second
	indicatorTimeout = 10 * time.Second
	// maxUnauthorized stops indicators after so many calls with bad credentials, because platforms ban bots for those.
	maxUnauthorized = 3
	// maxIndicators bounds the acknowledgements in flight. In a flood the rest are not worth sending.
	maxIndicators = 64
)

// StartTyping shows that an answer is being written until stop is called. No
// typing call is made after stop has returned, and stop waits for none.
func (o *Outbox) StartTyping(audience chat.Audience) (stop func()) {
	ctx, cancel := context.WithCancel(o.waiting)
	var typing sync.WaitGroup
	typing.Go(func() {
		show := func(ctx context.Context, t channel.Typer) error { return t.Typing(ctx, audience.To) }
		for again := ctx.Err() == nil; again; {
			again = indicate(ctx, o, audience.To, show) && backoff.Sleep(ctx, typingRefresh) && o.Check(audience) == nil && ctx.Err() == nil
		}
	})
	return func() {
		cancel()
		typing.Wait()
	}
}

// Acknowledge tells a sender, without waiting for it, that their message has
// been read if read is set, and that it is being answered if there is an emoji.
func (o *Outbox) Acknowledge(msg chat.Inbound, read bool, emoji string) {
	adapter, _ := o.adapter(msg.Origin)
	_, marks := adapter.(channel.ReadMarker)
	_, reacts := adapter.(channel.Reactor)
	read = read && marks
	if msg.ID == "" || !read && (emoji == "" || !reacts) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || o.indicators >= maxIndicators {
		return
	}
	o.indicators++
	o.workers.Go(func() {
		if read {
			indicate(o.waiting, o, msg.Origin, func(ctx context.Context, m channel.ReadMarker) error { return m.MarkRead(ctx, msg) })
		}
		if emoji != "" {
			indicate(o.waiting, o, msg.Origin, func(ctx context.Context, r channel.Reactor) error { return r.React(ctx, msg, emoji) })
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		o.indicators--
	})
}

// indicate makes a call that is not worth a retry, such as typing or a reaction,
// if the adapter has the ability A. It reports whether another may follow.
func indicate[A any](ctx context.Context, o *Outbox, to chat.Address, call func(context.Context, A) error) bool {
	adapter, account := o.adapter(to)
	able, ok := adapter.(A)
	if !ok {
		return false
	}
	o.mu.Lock()
	state := o.state(account)
	givenUp := state.adapter == adapter && state.unauthorized >= maxUnauthorized
	o.mu.Unlock()
	if givenUp {
		return false
	}

	ctx, cancel := context.WithTimeout(ctx, indicatorTimeout)
	defer cancel()
	err := call(ctx, able)

	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil || state.adapter != adapter {
		state.adapter, state.unauthorized = adapter, 0
	}
	if err == nil {
		return true
	}
	failure := channel.Classify(err)
	if failure.Kind == channel.Unauthorized {
		state.unauthorized++
	}
	o.Log.Debug("an indicator failed", "channel", to.Channel, "chat", to.Chat, "error", err)
	return failure.Kind != channel.Permanent && failure.RetryAfter == 0
}
