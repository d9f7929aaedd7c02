package whatsapp

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	dialTimeout   = 30 * time.Second
	answerTimeout = time.Minute
	idleTimeout   = 90 * time.Second
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// newTransport makes connections that last no longer than life.
func newTransport(life context.Context, standIn dialFunc) *http.Transport {
	transport := &http.Transport{TLSHandshakeTimeout: dialTimeout, ResponseHeaderTimeout: answerTimeout, IdleConnTimeout: idleTimeout}
	if standIn != nil {
		transport.DialTLSContext = bindTo(life, standIn)
	} else {
		transport.Proxy = http.ProxyFromEnvironment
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
