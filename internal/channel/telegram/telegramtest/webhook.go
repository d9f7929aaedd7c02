package telegramtest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"pincer/internal/channel/channeltest"
	"pincer/internal/support/backoff"
)

// redeliveryPause stands for Telegram's back-off, which starts at seconds.
const redeliveryPause = 10 * time.Millisecond

var secretPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{0,256}$`)

// A Webhook is where the bot's updates are posted, one at a time and each until
// it is accepted. The URL's host must be a loopback address.
type Webhook struct {
	URL            string
	Secret         string
	MaxConnections int
}

// Webhook returns the bot's webhook, which is zero if it has none.
func (b *Bot) Webhook() Webhook {
	return channeltest.Read(&b.mu, func() Webhook { return b.webhook })
}

// SetWebhook registers a webhook as another program would.
func (b *Bot) SetWebhook(url string) {
	b.mu.Update(func() {
		if _, failure := b.setWebhookLocked(Params{"url": url}); failure != nil {
			b.server.t.Errorf("SetWebhook: %s", failure.Description)
		}
	})
}

func (b *Bot) setWebhookLocked(p Params) (any, *Failure) {
	hook := Webhook{URL: p["url"], Secret: p["secret_token"], MaxConnections: int(p.Int("max_connections"))}
	if hook.URL != "" {
		if !isLoopback(hook.URL) {
			return nil, new(BadRequest("bad webhook: Failed to resolve host"))
		}
		if !secretPattern.MatchString(hook.Secret) {
			return nil, new(BadRequest("secret token contains unallowed characters"))
		}
		b.endPollLocked(conflict("terminated by setWebhook request"))
	}
	if p["drop_pending_updates"] == "true" {
		b.pending = nil
	}
	b.webhook, b.webhookError = hook, ""
	return true, nil
}

func isLoopback(rawURL string) bool {
	u, err := url.Parse(rawURL)
	return err == nil && net.ParseIP(u.Hostname()).IsLoopback()
}

func (b *Bot) postUpdates(ctx context.Context) {
	var hook Webhook
	var next pendingUpdate
	due := func() bool {
		if b.webhook.URL == "" || len(b.pending) == 0 {
			return false
		}
		hook, next = b.webhook, b.pending[0]
		return true
	}
	for ctx.Err() == nil && b.mu.Until(ctx, due) {
		header := http.Header{"Content-Type": {"application/json"}, "X-Telegram-Bot-Api-Secret-Token": {hook.Secret}}
		status, text := channeltest.PostEvent(ctx, hook.URL, header, next.body)
		if status/100 != 2 {
			b.mu.Update(func() { b.webhookError = fmt.Sprintf("Wrong response from the webhook: %d %s", status, text) })
			backoff.Sleep(ctx, redeliveryPause)
			continue
		}
		b.mu.Update(func() {
			if len(b.pending) > 0 && b.pending[0].id == next.id {
				b.pending = b.pending[1:]
			}
		})
	}
}
