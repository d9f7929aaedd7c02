package telegram

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/telegram/telegramtest"
)

func TestWebhookRegistration(t *testing.T) {
	f := newFixture(t).withWebhook()
	_, conn := f.connect()
	if addr := f.host.WebhookAddr("/telegram-webhook"); addr != "127.0.0.1:8787" {
		t.Errorf("listening on %q", addr)
	}
	_ = conn.Stop()
	want := telegramtest.Webhook{URL: f.settings.WebhookURL, Secret: hookSecret, MaxConnections: 1}
	if got := f.bot.Webhook(); got != want {
		t.Errorf("after stopping, the webhook is %+v, want %+v", got, want)
	}
}

func TestWebhookAnswers(t *testing.T) {
	const valid = `{"update_id":1,"message":{"message_id":1,"date":1,"chat":{"id":1,"type":"private"},"from":{"id":1},"text":"hi"}}`
	f := newFixture(t).withWebhook()
	f.connect()
	for _, c := range []struct {
		name, method, secret, body string
		refuse                     bool
		status, received           int
	}{
		{name: "no secret", method: "POST", body: valid, status: 401},
		{name: "wrong secret", method: "POST", secret: hookSecret + "x", body: valid, status: 401},
		{name: "wrong method", method: "PUT", secret: hookSecret, body: valid, status: 405},
		{name: "too large", method: "POST", secret: hookSecret, body: valid + strings.Repeat(" ", maxUpdate), status: 413},
		{name: "not JSON", method: "POST", secret: hookSecret, body: valid[:len(valid)-1], status: 200},
		{name: "not stored", method: "POST", secret: hookSecret, body: valid, refuse: true, status: 503},
		{name: "stored", method: "POST", secret: hookSecret, body: valid, status: 200, received: 1},
	} {
		if c.refuse {
			f.host.RefuseNext()
		}
		req, _ := http.NewRequestWithContext(t.Context(), c.method, f.settings.WebhookURL, strings.NewReader(c.body))
		req.Header.Set(secretHeader, c.secret)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		_ = resp.Body.Close()
		if received := len(f.host.Batches()); resp.StatusCode != c.status || received != c.received {
			t.Errorf("%s: status %d with %d received, want %d with %d", c.name, resp.StatusCode, received, c.status, c.received)
		}
	}
}

func TestRefusedRegistrationIsNotHealthy(t *testing.T) {
	f := newFixture(t).withWebhook()
	f.bot.FailNext("setWebhook", telegramtest.BadRequest("bad webhook: Failed to resolve host"))
	failure := f.wantFailure(f.host.Start(f.open()).Wait(), channel.Temporary)
	if failure.Remedy == "" || f.host.WasConnected() || f.host.WebhookAddr(f.settings.WebhookPath) != "" {
		t.Errorf("after %q the account has no remedy, is connected or still listens", failure)
	}
}

func TestTakenWebhookPathLeavesTheRegistrationAlone(t *testing.T) {
	f := newFixture(t).withWebhook()
	if _, err := f.host.Webhook("", f.settings.WebhookPath, http.NotFoundHandler()); err != nil {
		t.Fatal(err)
	}
	failure := f.wantFailure(f.host.Start(f.open()).Wait(), channel.Temporary)
	if failure.Remedy == "" || f.bot.Webhook().URL != "" {
		t.Errorf("Remedy = %q, webhook = %+v", failure.Remedy, f.bot.Webhook())
	}
}

func TestQuietWebhookIsChecked(t *testing.T) {
	const url = "https://example.test/hook"
	for name, c := range map[string]struct{ info, remedy string }{
		"healthy":       {info: `{"url":"` + url + `"}`},
		"old error":     {info: `{"url":"` + url + `","last_error_message":"Connection refused"}`},
		"check fails":   {},
		"replaced":      {`{"url":""}`, remedyConflict},
		"undeliverable": {`{"url":"` + url + `","pending_update_count":3,"last_error_message":"SSL error"}`, remedyWebhook},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a := scripted(func(_ *http.Request, method string) (string, error) {
					if method == "getWebhookInfo" {
						return c.info, nil
					}
					return "true", nil
				})
				a.settings.WebhookURL = url
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				err := a.Run(ctx, nullHost{})
				if channel.Classify(err).Remedy != c.remedy || errors.Is(err, context.DeadlineExceeded) != (c.remedy == "") {
					t.Errorf("Run returned %v", err)
				}
			})
		})
	}
}
