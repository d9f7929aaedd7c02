package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pincer/internal/config"
	"pincer/internal/support/proxy"
)

const (
	maxMessage = 16 << 20
	// grace is how long a server gets for each step of a shutdown.
	grace = time.Second
)

// An opener prepares a transport whose reads and writes stop soon after c ends.
// release waits until any process that it started has exited.
type opener func(c *connection, s *server) (transport sdk.Transport, release func(), err error)

func openTransport(c *connection, s *server) (sdk.Transport, func(), error) {
	if s.Transport == config.MCPStdio {
		return startChild(c, s)
	}
	origin, err := url.Parse(string(s.URL))
	if err != nil {
		return nil, nil, err
	}
	base := &http.Transport{Proxy: proxy.FromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
	client := &http.Client{Transport: &roundTripper{base, c, s, origin}}
	if s.Transport == config.MCPSSE {
		return &sdk.SSEClientTransport{Endpoint: string(s.URL), HTTPClient: client, MaxEventSize: maxMessage}, base.CloseIdleConnections, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: string(s.URL), HTTPClient: client, MaxEventSize: maxMessage}, base.CloseIdleConnections, nil
}

// A roundTripper adds a server's headers, keeps requests to its origin, and
// ends them with the connection.
type roundTripper struct {
	base   http.RoundTripper
	conn   *connection
	server *server
	origin *url.URL
}

func (h *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != h.origin.Scheme || !strings.EqualFold(request.URL.Host, h.origin.Host) {
		return nil, errors.New("it points to another host, which gets neither headers nor calls; set url to the final address")
	}
	ctx, cancel := context.WithCancel(request.Context())
	var detach func() bool
	if request.Method == http.MethodDelete { // this closes the session, so it is sent after the connection has ended
		detach = time.AfterFunc(grace, cancel).Stop
	} else {
		detach = context.AfterFunc(h.conn.ctx, cancel)
	}
	finish := func() { detach(); cancel() }
	request = request.Clone(ctx)
	for name, value := range h.server.Headers {
		request.Header.Set(name, string(value))
	}
	response, err := h.base.RoundTrip(request)
	if err != nil {
		finish()
		return nil, err
	}
	// The SDK limits each event of a stream, but reads any other body whole.
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	response.Body = cancelingBody{response.Body, finish}
	return response, nil
}

type cancelingBody struct {
	io.ReadCloser
	finish func()
}

func (b cancelingBody) Close() error {
	defer b.finish()
	return b.ReadCloser.Close()
}
