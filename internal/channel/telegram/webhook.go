package telegram

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"pincer/internal/channel"
)

const (
	secretHeader = "X-Telegram-Bot-Api-Secret-Token"
	// maxUpdate is twice the size of the largest update that Telegram queues.
	maxUpdate = 1 << 20
	// webhookCheckInterval is how often Telegram is asked whether it can deliver.
	webhookCheckInterval = time.Minute

	remedyListen  = "Give each account its own webhookPath, and check that webhookHost and webhookPort are free."
	remedyWebhook = "Check that webhookUrl is public, has a valid certificate and leads to webhookHost, webhookPort and webhookPath."
)

// serveWebhook leaves the webhook registered when it returns, so that Telegram
// holds updates for the next run.
func (a *adapter) serveWebhook(ctx context.Context, host channel.Host) error {
	bot, err := identify(ctx, a.api)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hook := &webhook{
		secret:    sha256.Sum256([]byte(a.settings.webhookSecret())),
		log:       a.log,
		connected: make(chan struct{}),
		stopped:   ctx.Done(),
		deliver:   func(u update) error { return deliver(ctx, host, bot, []update{u}) },
	}
	addr := net.JoinHostPort(a.settings.WebhookHost, strconv.Itoa(a.settings.WebhookPort))
	stop, err := host.Webhook(addr, a.settings.WebhookPath, hook)
	if err != nil {
		return &channel.Error{Err: fmt.Errorf("serve the webhook: %w", err), Remedy: remedyListen}
	}
	defer func() {
		cancel()
		stop()
		hook.drain()
	}()

	if err := a.registerWebhook(ctx); err != nil {
		return err
	}
	host.Connected(bot.self())
	close(hook.connected)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(webhookCheckInterval):
			if err := a.checkWebhook(ctx, hook.reached.Swap(false)); err != nil {
				return err
			}
		}
	}
}

func (a *adapter) registerWebhook(ctx context.Context) error {
	err := a.api.call(ctx, "setWebhook", struct {
		URL            string   `json:"url"`
		SecretToken    string   `json:"secret_token"`
		AllowedUpdates []string `json:"allowed_updates"`
		MaxConnections int      `json:"max_connections"` // with more, updates may overtake each other
	}{a.settings.WebhookURL, a.settings.webhookSecret(), allowedUpdates, 1}, nil)
	if refusedWith(err, http.StatusBadRequest) != nil {
		return &channel.Error{Err: err, Remedy: remedyWebhook}
	}
	return err
}

// checkWebhook tells a quiet webhook from a broken one. reached says whether
// any update has arrived since the last check.
func (a *adapter) checkWebhook(ctx context.Context, reached bool) error {
	if reached {
		return nil
	}
	var info struct {
		URL       string `json:"url"`
		Pending   int    `json:"pending_update_count"`
		LastError string `json:"last_error_message"`
	}
	err := a.api.call(ctx, "getWebhookInfo", struct{}{}, &info)
	switch {
	case refusedWith(err, http.StatusUnauthorized) != nil:
		return err
	case err != nil:
		// Updates may arrive even while our own calls fail.
		a.log.Warn("could not check the webhook", "error", err)
	case info.URL != a.settings.WebhookURL:
		return &channel.Error{Err: errors.New("the bot's webhook was removed or replaced"), Remedy: remedyConflict}
	case info.Pending > 0 && info.LastError != "":
		err := fmt.Errorf("%d updates cannot be delivered: %s", info.Pending, a.api.redactor.Redact(info.LastError))
		return &channel.Error{Err: err, Remedy: remedyWebhook}
	}
	return nil
}

// A webhook takes updates for one Run. Telegram sends again whatever it does
// not answer with 200.
type webhook struct {
	secret    [sha256.Size]byte // hashed, so that comparing does not reveal its length
	log       *slog.Logger
	connected chan struct{}
	stopped   <-chan struct{}
	deliver   func(update) error
	reached   atomic.Bool

	mu      sync.Mutex // held while delivering
	drained bool
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given := sha256.Sum256([]byte(r.Header.Get(secretHeader)))
	if subtle.ConstantTimeCompare(given[:], h.secret[:]) != 1 {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxUpdate))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var u update
	if err := json.Unmarshal(body, &u); err != nil {
		// Refusing it would hold up every later update for a day.
		h.log.Warn("part of an update could not be read", "error", err)
	}
	if !h.accept(u) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (h *webhook) accept(u update) bool {
	// A registration left by an earlier run brings updates before this one is ready.
	select {
	case <-h.connected:
	case <-h.stopped:
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.drained {
		return false
	}
	if err := h.deliver(u); err != nil {
		h.log.Warn("left an update with Telegram, to be sent again", "error", err)
		return false
	}
	h.reached.Store(true)
	return true
}

// drain waits for the delivery under way and refuses any later one.
func (h *webhook) drain() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.drained = true
}
