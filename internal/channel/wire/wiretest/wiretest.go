// Package wiretest holds what the loopback servers of webhook platforms share.
package wiretest

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"pincer/internal/channel/channeltest"
	"pincer/internal/support/backoff"
)

// An Event makes the request for one attempt at delivery.
type Event func(redelivery bool) (http.Header, []byte)

// A Poster delivers events to a webhook in order, each until it is acknowledged.
type Poster struct {
	t     testing.TB
	url   string
	mu    channeltest.Monitor
	queue []Event
}

// NewPoster returns a Poster that lasts as long as the test.
func NewPoster(t testing.TB, url string) *Poster {
	p := &Poster{t: t, url: url}
	var running sync.WaitGroup
	running.Go(func() { p.run(t.Context()) })
	t.Cleanup(running.Wait)
	return p
}

// Enqueue returns at once.
func (p *Poster) Enqueue(event Event) { p.mu.Update(func() { p.queue = append(p.queue, event) }) }

// Flush waits until every event is acknowledged.
func (p *Poster) Flush() {
	p.t.Helper()
	p.mu.Wait(p.t, "the webhook to acknowledge", func() bool { return len(p.queue) == 0 })
}

// Try makes one request, and returns the answer. Without one, the status is zero.
func (p *Poster) Try(header http.Header, body []byte) (status int, answer string) {
	return channeltest.PostEvent(p.t.Context(), p.url, header, body)
}

func (p *Poster) run(ctx context.Context) {
	const retryPause = 5 * time.Millisecond
	var event Event
	for p.mu.Until(ctx, func() bool {
		if len(p.queue) > 0 {
			event = p.queue[0]
		}
		return len(p.queue) > 0
	}) {
		for again := false; ; again = true {
			if status, _ := p.Try(event(again)); status == http.StatusOK {
				break
			}
			if !backoff.Sleep(ctx, retryPause) {
				return
			}
		}
		p.mu.Update(func() { p.queue = p.queue[1:] })
	}
}
