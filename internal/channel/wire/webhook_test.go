package wire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"pincer/internal/channel"
)

// A webhookHost only keeps the handler, which stays callable after stop, as it is for a request under way.
type webhookHost struct {
	channel.Host
	handler http.Handler
}

func (h *webhookHost) Webhook(_, _ string, handler http.Handler) (func(), error) {
	h.handler = handler
	return func() {}, nil
}

func (h *webhookHost) request(method string, body io.Reader) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.handler.ServeHTTP(w, httptest.NewRequest(method, "/", body))
	return w
}

func serve(ctx context.Context, hook Webhook) (*webhookHost, chan error) {
	host, ended := new(webhookHost), make(chan error, 1)
	if hook.Connect == nil {
		hook.Connect = func(context.Context) error { return nil }
	}
	go func() { ended <- hook.Serve(ctx, host) }()
	synctest.Wait()
	return host, ended
}

func echo(_ context.Context, _ channel.Host, _ http.Header, body []byte) (int, any) {
	return http.StatusOK, string(body)
}

func TestWebhookHandlesOnlyAPostWithinItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, _ := serve(t.Context(), Webhook{MaxBody: 4, Handle: echo})
		for _, c := range []struct {
			method, body string
			status       int
			answer       string
		}{
			{"POST", "four", http.StatusOK, `"four"`},
			{"POST", "seven", http.StatusRequestEntityTooLarge, "Request Entity Too Large\n"},
			{"GET", "", http.StatusMethodNotAllowed, "Method Not Allowed\n"},
		} {
			if w := host.request(c.method, strings.NewReader(c.body)); w.Code != c.status || w.Body.String() != c.answer {
				t.Errorf("%s %q gives %d %q", c.method, c.body, w.Code, w.Body)
			}
		}
	})
}

func TestScreenedRequestIsNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, _ := serve(t.Context(), Webhook{Screen: func(http.Header) bool { return false }, Handle: echo})
		body := strings.NewReader("unread")
		if w := host.request("POST", body); w.Code != http.StatusUnauthorized || body.Len() != len("unread") {
			t.Errorf("status %d, with %d bytes unread", w.Code, body.Len())
		}
	})
}

func TestWebhookThatNeverConnectedHandlesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := errors.New("refused")
		host, ended := serve(t.Context(), Webhook{Handle: echo, Connect: func(context.Context) error { return refused }})
		if err := <-ended; !errors.Is(err, refused) {
			t.Errorf("Serve returned %v", err)
		}
		if w := host.request("POST", nil); w.Code != http.StatusServiceUnavailable {
			t.Errorf("status %d", w.Code)
		}
	})
}
