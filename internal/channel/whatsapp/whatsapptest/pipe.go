package whatsapptest

import (
	"context"
	"errors"
	"net"
	"sync"
)

// A pipeListener accepts connections that are made in memory.
type pipeListener struct {
	arrivals chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

// Dial connects to the server through memory, whatever the address. It stands
// in for a TLS dial, and works inside a synctest bubble.
func (s *Server) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case s.pipes.arrivals <- server:
		return client, nil
	case <-s.pipes.closed:
		return nil, errors.New("connection refused")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
