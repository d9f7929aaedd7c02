package wire

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

const (
	maxWebhookBody = 1 << 20
	probeInterval  = 5 * time.Minute
)

// A Webhook is the whole connection of a platform that posts its events and expects "{}" back.
type Webhook struct {
	Path string
	// Probe asks the platform whether the account works, and who it is.
	Probe func(ctx context.Context) (chat.Self, error)
	// Handle authenticates and delivers one request, and returns the status to answer with.
	// It is called only between Connected and the end of Run.
	Handle func(ctx context.Context, host channel.Host, header http.Header, body []byte) (status int)
}

// Run does the work of an adapter's Run.
func (h Webhook) Run(ctx context.Context, host channel.Host, sendOnly bool) error {
	return RunError(ctx, h.run(ctx, host, sendOnly))
}

func (h Webhook) run(ctx context.Context, host channel.Host, sendOnly bool) error {
	self, err := h.Probe(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var gate sync.RWMutex // requests hold it for reading
	gate.Lock()
	if !sendOnly {
		stop, err := host.Webhook("", h.Path, h.handler(ctx, host, &gate))
		if err != nil {
			return &channel.Error{Err: err, Remedy: "give each account a webhookPath of its own"}
		}
		defer func() {
			cancel()
			stop()
			gate.Lock()
			defer gate.Unlock()
		}()
	}
	host.Connected(self)
	gate.Unlock()

	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(probeInterval):
			// Events can arrive while our own calls fail, so other errors leave the path served.
			if _, err := h.Probe(ctx); err != nil && channel.Classify(err).Kind == channel.Unauthorized {
				return err
			}
		}
	}
}

// handler works under Run's context: a platform that stops waiting may not send the event again.
func (h Webhook) handler(ctx context.Context, host channel.Host, gate *sync.RWMutex) http.HandlerFunc {
	answer := func(w http.ResponseWriter, r *http.Request) int {
		if r.Method != http.MethodPost {
			return http.StatusMethodNotAllowed
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxWebhookBody))
		if err != nil {
			return http.StatusRequestEntityTooLarge
		}
		gate.RLock()
		defer gate.RUnlock()
		if ctx.Err() != nil {
			return http.StatusServiceUnavailable
		}
		return h.Handle(ctx, host, r.Header, body)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if status := answer(w, r); status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}") // nobody is left to tell
	}
}
