package mcp

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pincer/internal/config"
	"pincer/internal/support/secret"
)

func TestHTTPServersGetTheirHeaders(t *testing.T) {
	get := func(*http.Request) *sdk.Server { return echoServer("a") }
	for transport, handler := range map[string]http.Handler{
		config.MCPSSE:        sdk.NewSSEHandler(get, nil),
		config.MCPStreamable: sdk.NewStreamableHTTPHandler(get, nil),
	} {
		t.Run(transport, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer the-token" {
					t.Errorf("%s came without the token", r.Method)
				}
				handler.ServeHTTP(w, r)
			}))
			defer server.Close()
			pool := NewPool(slog.New(slog.DiscardHandler))
			defer pool.Close()
			tools := pool.Tools(t.Context(), configOf(&config.MCPServer{
				Name: "s", Transport: transport, URL: secret.Value(server.URL), Headers: map[string]secret.Value{"Authorization": "Bearer the-token"},
			}), all)
			wantNames(t, tools, "s__a")
			wantCall(t, tools[0], `{"a":"the-token"}`, `{"a":"[redacted]"}`)
		})
	}
}

func TestRedirectToAnotherHostIsNotFollowed(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	server := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	pool := NewPool(slog.New(slog.DiscardHandler))
	defer pool.Close()
	tools := pool.Tools(t.Context(), configOf(&config.MCPServer{Name: "s", Transport: config.MCPStreamable, URL: secret.Value(server.URL)}), all)
	if wantNames(t, tools, ""); reached.Load() {
		t.Error("the other host was reached")
	}
}
