// Package server is the gateway's port: probes, metrics, the OpenAI-compatible
// API, OpenClaw's WebSocket protocol, the page and the channels' webhooks.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pincer/internal/config"
	"pincer/internal/gateway"
)

const (
	// writeTimeout is how long a client may take to accept one frame or chunk.
	writeTimeout = 30 * time.Second
	readTimeout  = time.Minute
	closeGrace   = time.Second
)

var (
	errSecretChanged = errors.New("the gateway's secret has changed")
	errStopping      = errors.New("the gateway is stopping")
)

// Options are what a Server needs.
type Options struct {
	Gateway *gateway.Gateway
	Source  config.Source
	Log     *slog.Logger
	Version string
	// Reload loads the config files and puts them in force, before it returns.
	Reload func() error
}

// A Server serves one gateway.
type Server struct {
	Options
	started time.Time
	http    *http.Server
	access  atomic.Pointer[access]
	logins  *logins
	tally   tally
	unwatch func()
	sockets sync.WaitGroup

	// These are made at their first use, since most gateways start without a client.
	routes  func() http.Handler
	methods func() map[string]method
}

// access is the settings in force.
type access struct {
	config.Server
	// valid ends when the secret is replaced or the server stops, and with it all that the secret let in.
	valid  context.Context
	revoke context.CancelCauseFunc
}

// Start serves on listener, with a gateway whose config Flags.Settle has completed.
func Start(listener net.Listener, options Options) *Server {
	s := &Server{Options: options, started: time.Now(), logins: newLogins()}
	s.routes, s.methods = sync.OnceValue(s.newRoutes), sync.OnceValue(s.newMethods)
	s.Adopt(new(s.Gateway.Config().Server))
	s.unwatch = s.Gateway.Watch(s.tally.count)
	s.http = &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: readTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	go func() { _ = s.http.Serve(listener) }() // it ends only with Close
	return s
}

// Adopt puts settings in force. Their address is first set back to the one that is open.
func (s *Server) Adopt(settings *config.Server) {
	old := s.access.Load()
	if old != nil {
		if settings.Port != old.Port || settings.Bind != old.Bind || settings.BindHost != old.BindHost || settings.LocalOnly != old.LocalOnly {
			s.Log.Warn("a change of the gateway's port or bind needs a restart", "listening", old.URL)
		}
		settings.Port, settings.Bind, settings.BindHost, settings.LocalOnly, settings.URL = old.Port, old.Bind, old.BindHost, old.LocalOnly, old.URL
	}
	next := &access{Server: *settings}
	if old != nil && old.Secret() == next.Secret() {
		next.valid, next.revoke = old.valid, old.revoke
	} else if next.valid, next.revoke = context.WithCancelCause(context.Background()); old != nil {
		defer old.revoke(errSecretChanged)
	}
	s.access.Store(next)
}

// Close ends every connection, within a short grace.
func (s *Server) Close() {
	s.unwatch()
	s.access.Load().revoke(errStopping)
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		s.http.Close()
	}
	go func() {
		s.sockets.Wait()
		cancel()
	}()
	<-ctx.Done() // a client that does not answer the closing frame is not waited for
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A platform proves itself to its adapter, under whatever name it knows us by.
	if webhook := s.Gateway.Webhook(r.URL.Path); webhook != nil {
		webhook.ServeHTTP(w, r)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch r.URL.Path {
	case "/health", "/healthz", "/startupz":
		writeJSON(w, http.StatusOK, object{"ok": true, "status": "live"})
		return
	case "/ready", "/readyz":
		s.serveReadiness(w, r)
		return
	}
	if err := s.access.Load().checkSite(r); err != nil {
		writeError(w, http.StatusForbidden, err)
	} else if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		s.serveSocket(w, r)
	} else {
		s.routes().ServeHTTP(w, r)
	}
}

func (s *Server) newRoutes() http.Handler {
	mux, page := http.NewServeMux(), s.page()
	mux.Handle("/metrics", s.authenticated(http.HandlerFunc(s.serveMetrics)))
	mux.Handle("/v1/", s.authenticated(s.openAIRoutes()))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if s.access.Load().Page {
			page.ServeHTTP(w, r)
		} else {
			writeError(w, http.StatusNotFound, errors.New("the page is off; see gateway.controlUi.enabled"))
		}
	})
	return mux
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}

// writeError answers in OpenAI's shape, which serves for every path.
func writeError(w http.ResponseWriter, status int, err error) {
	writeJSON(w, status, errorBody(status, err))
}

func errorBody(status int, err error) object {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusUnauthorized:
		kind = "unauthorized"
	case status == http.StatusTooManyRequests:
		kind = "rate_limited"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	return object{"error": object{"message": err.Error(), "type": kind}}
}
