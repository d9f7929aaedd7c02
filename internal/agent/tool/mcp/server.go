package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pincer/internal/agent/tool"
	"pincer/internal/config"
	"pincer/internal/support/backoff"
	"pincer/internal/support/secret"
)

const (
	// startWait is how long a turn waits for a server to start.
	startWait = 5 * time.Second
	// stableAfter is how long a connection must last for earlier failures to be forgotten.
	stableAfter = time.Minute
	// listPause is the least time between two refreshes of a tool list.
	listPause = time.Second
)

var errStopped = errors.New("it was stopped, or its settings changed")

// A server outlives its connections, and makes a new one when it is needed.
type server struct {
	*config.MCPServer
	pool     *Pool
	log      *slog.Logger
	redactor secret.Redactor

	mu       sync.Mutex
	first    *connection
	latest   *connection
	tools    []tool.Tool
	failures int
	retryAt  time.Time
	stopped  bool
}

// A connection is one attempt to reach a server, and the session that comes of it.
type connection struct {
	ctx context.Context // its cause says why the connection ended
	end context.CancelCauseFunc

	began   time.Time
	ready   chan struct{} // closed once session is set and the tools are known
	session *sdk.ClientSession
	stale   chan struct{} // asks for the tools to be listed again
}

func newServer(pool *Pool, settings *config.MCPServer) *server {
	s := &server{MCPServer: settings, pool: pool, log: pool.log.With("server", settings.Name)}
	secrets := []secret.Value{s.URL}
	for _, values := range []map[string]secret.Value{s.Env, s.Headers} {
		for _, value := range values {
			// The log takes a line at a time.
			for line := range strings.Lines(string(value)) {
				secrets = append(secrets, secret.Value(strings.TrimPrefix(strings.TrimSpace(line), "Bearer ")))
			}
		}
	}
	s.redactor.Add(secrets...)
	return s
}

// connect returns the latest connection. If that has ended and the back-off is
// nearly over, it starts another. It returns nil once the server is stopped.
func (s *server) connect() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil
	}
	pause := time.Until(s.retryAt)
	if s.latest != nil && (s.latest.ctx.Err() == nil || pause > time.Second) {
		return s.latest
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	c := &connection{ctx: ctx, began: time.Now(), ready: make(chan struct{}), stale: make(chan struct{}, 1)}
	c.end = func(cause error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil && !s.stopped {
			s.noteFailure(c, cause)
		}
		cancel(cause)
	}
	s.first, s.latest = cmp.Or(s.first, c), c
	s.pool.running.Go(func() {
		if backoff.Sleep(ctx, pause) {
			s.run(c)
		}
	})
	return c
}

func (s *server) noteFailure(c *connection, cause error) {
	if c.isReady() && time.Since(c.began) > stableAfter {
		s.failures = 0
	}
	s.failures++
	s.retryAt = time.Now().Add(backoff.Delay(s.failures))
	s.log.Warn("MCP server is unavailable; check its settings, or see its own messages with --verbose", "error", s.explain(cause))
}

func (s *server) stop() {
	s.mu.Lock()
	s.stopped = true
	c := s.latest
	s.mu.Unlock()
	if c != nil {
		c.end(errStopped)
	}
}

// knownTools waits briefly for the first connection. Call connect before it.
func (s *server) knownTools(ctx context.Context) []tool.Tool {
	s.mu.Lock()
	first := s.first
	s.mu.Unlock()
	if first != nil {
		_ = first.await(ctx, time.Until(first.began.Add(startWait))) // a failure is logged where it happens
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

// run serves c until it ends, and then releases its transport.
func (s *server) run(c *connection) {
	transport, release, err := s.pool.open(c, s)
	if err != nil {
		c.end(err)
		return
	}
	defer release()
	client := sdk.NewClient(&sdk.Implementation{Name: "pincer", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		MultiRoundTrip:         &sdk.MultiRoundTripOptions{Disabled: true}, // it would send a call again
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { c.refresh() },
	})
	connected := c.step(s.ConnectTimeout, func() (err error) {
		c.session, err = client.Connect(c.ctx, transport, nil)
		return err
	})
	if c.session != nil {
		defer c.session.Close()
	}
	list := func() error { return s.list(c) }
	if !connected || !c.step(s.ConnectTimeout, list) {
		return
	}
	close(c.ready)
	s.log.Debug("MCP server is connected")
	s.pool.running.Go(func() { c.end(cmp.Or(c.session.Wait(), errors.New("it closed the connection"))) })
	for {
		select {
		case <-c.stale:
			c.step(s.ConnectTimeout, list)
			backoff.Sleep(c.ctx, listPause)
		case <-c.ctx.Done():
			return
		}
	}
}

// step ends the connection if do fails or takes too long, and reports whether it is still open.
func (c *connection) step(limit time.Duration, do func() error) bool {
	timer := time.AfterFunc(limit, func() { c.end(fmt.Errorf("it did not answer within %v", limit)) })
	defer timer.Stop()
	if err := do(); err != nil {
		c.end(err)
	}
	return c.ctx.Err() == nil
}

// refresh has the tools listed again, which also shows whether the server still answers.
func (c *connection) refresh() {
	select {
	case c.stale <- struct{}{}:
	default:
	}
}

func (c *connection) isReady() bool {
	select {
	case <-c.ready:
		return true
	default:
		return false
	}
}

// await returns nil if the connection is usable within limit.
func (c *connection) await(ctx context.Context, limit time.Duration) error {
	if !c.isReady() {
		select {
		case <-c.ready:
		case <-c.ctx.Done():
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(limit):
			return errors.New("it is still starting")
		}
	}
	return context.Cause(c.ctx)
}

// explain returns an error's text, with credentials masked, for the model or the log.
func (s *server) explain(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Sprintf("%.2000s", s.redactor.Redact(err.Error()))
}
