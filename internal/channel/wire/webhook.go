package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

const (
	defaultMaxBody = 1 << 20
	probeInterval  = 5 * time.Minute
)

// A Webhook receives the events that a platform posts, for the length of one Run.
type Webhook struct {
	// Addr is where to listen. If it is empty, that is the gateway's own port.
	Addr, Path string
	// MaxBody is the size of the largest request. Zero means 1 MiB.
	MaxBody int64
	// Screen, if set, turns a request away by its header, before its body is read.
	Screen func(http.Header) bool
	// Handle authenticates and delivers one request. It returns the status to
	// answer with and, unless that is nil, a reply to send as JSON. Its context is
	// Run's, because a platform that stops waiting may not send the event again.
	Handle func(ctx context.Context, host channel.Host, header http.Header, body []byte) (status int, reply any)

	// Connect is called once the path is served, and must call the host's
	// Connected. Requests wait until it returns.
	Connect func(ctx context.Context) error
	// Check is called after each CheckEvery, unless that is zero. An error ends Serve.
	Check      func(ctx context.Context) error
	CheckEvery time.Duration
}

// Serve returns when ctx ends or a step fails. By then no call of Handle is running.
func (h Webhook) Serve(ctx context.Context, host channel.Host) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var gate sync.RWMutex // requests hold it for reading
	gate.Lock()
	stop, err := host.Webhook(h.Addr, h.Path, h.handler(ctx, host, &gate))
	if err != nil {
		remedy := "give each account a webhookPath of its own"
		if h.Addr != "" {
			remedy += ", and check that webhookHost and webhookPort are free"
		}
		return &channel.Error{Err: fmt.Errorf("serve the webhook: %w", err), Remedy: remedy}
	}
	err = h.Connect(ctx)
	if err != nil {
		cancel() // so that the requests that have waited are refused
	}
	gate.Unlock()
	for ticks := time.Tick(h.CheckEvery); err == nil; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-ticks:
			err = h.Check(ctx)
		}
	}
	cancel()
	stop()
	gate.Lock()
	defer gate.Unlock()
	return err
}

// Run is an adapter's whole Run, on a platform whose webhook is set up by hand.
// It needs no Connect or Check: probe asks whether the account works, and who it is.
func (h Webhook) Run(ctx context.Context, host channel.Host, sendOnly bool, probe func(context.Context) (chat.Self, error)) error {
	self, err := probe(ctx)
	if err != nil {
		return RunError(ctx, err)
	}
	if sendOnly {
		return StandBy(ctx, host, self)
	}
	h.Connect = func(context.Context) error {
		host.Connected(self)
		return nil
	}
	h.CheckEvery = probeInterval
	h.Check = func(ctx context.Context) error {
		// Events can arrive while our own calls fail, so other errors leave the path served.
		if _, err := probe(ctx); channel.Classify(err).Kind == channel.Unauthorized {
			return err
		}
		return nil
	}
	return RunError(ctx, h.Serve(ctx, host))
}

func (h Webhook) handler(ctx context.Context, host channel.Host, gate *sync.RWMutex) http.HandlerFunc {
	answer := func(w http.ResponseWriter, r *http.Request) (status int, reply any) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			return http.StatusMethodNotAllowed, nil
		}
		if h.Screen != nil && !h.Screen(r.Header) {
			return http.StatusUnauthorized, nil
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, cmp.Or(h.MaxBody, defaultMaxBody)))
		if err != nil {
			return http.StatusRequestEntityTooLarge, nil
		}
		gate.RLock()
		defer gate.RUnlock()
		if ctx.Err() != nil {
			return http.StatusServiceUnavailable, nil
		}
		return h.Handle(ctx, host, r.Header, body)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		status, reply := answer(w, r)
		if status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
		} else if reply != nil {
			body, _ := json.Marshal(reply) // replies hold only strings
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body) // the platform may have hung up
		}
	}
}

// Acknowledge returns the status for a request whose messages were stored, or
// else one that makes the platform send it again.
func Acknowledge(storeErr error) int {
	if storeErr != nil {
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}
