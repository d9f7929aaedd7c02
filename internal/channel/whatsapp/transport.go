package whatsapp

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"pincer/internal/support/proxy"
)

const (
	dialTimeout   = 30 * time.Second
	answerTimeout = time.Minute
	idleTimeout   = 90 * time.Second
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// newTransport makes connections that last no longer than life.
func newTransport(life context.Context, testDial dialFunc) *http.Transport {
	transport := &http.Transport{TLSHandshakeTimeout: dialTimeout, ResponseHeaderTimeout: answerTimeout, IdleConnTimeout: idleTimeout}
	if testDial != nil {
		transport.DialTLSContext = bindTo(life, testDial)
	} else {
		transport.Proxy = proxy.FromEnvironment
		transport.DialContext = bindTo(life, (&net.Dialer{Timeout: dialTimeout}).DialContext)
	}
	return transport
}

func bindTo(life context.Context, dial dialFunc) dialFunc {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(life, network, address)
		if err != nil {
			return nil, err
		}
		return &boundConn{Conn: conn, life: life, release: context.AfterFunc(life, func() { conn.Close() })}, nil
	}
}

// A boundConn writes nothing from the instant that life ends, so no
// acknowledgement can slip out after a failure.
type boundConn struct {
	net.Conn
	life    context.Context
	release func() bool
}

func (c *boundConn) Write(data []byte) (int, error) {
	if err := c.life.Err(); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

func (c *boundConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// A dialGatedTransport keeps the end of a WebSocket from its reader until dialed
// is closed. whatsmeow starts to listen for the end only after its handshake,
// and without a lock, so it would race with an early hang-up or miss it.
type dialGatedTransport struct {
	http.RoundTripper
	dialed <-chan struct{}
}

func (t dialGatedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if socket, ok := response.Body.(io.ReadWriteCloser); ok {
		closed := make(chan struct{})
		response.Body = &dialGatedSocket{socket, t.dialed, closed, sync.OnceFunc(func() { close(closed) })}
	}
	return response, nil
}

type dialGatedSocket struct {
	io.ReadWriteCloser
	dialed, closed <-chan struct{}
	markClosed     func()
}

func (s *dialGatedSocket) Read(data []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(data)
	if err != nil {
		select {
		case <-s.dialed:
		case <-s.closed: // a failed handshake closes the socket, and waits for its reader
		}
	}
	return n, err
}

func (s *dialGatedSocket) Close() error {
	s.markClosed()
	return s.ReadWriteCloser.Close()
}
