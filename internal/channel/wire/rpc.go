package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"pincer/internal/channel"
)

// writeTimeout is how long a child may leave its input unread.
const writeTimeout = 30 * time.Second

// An RPC is JSON-RPC 2.0 over a child's standard input and output, one message a line.
type RPC struct {
	conn  *jsonrpc2.Conn
	child *Child
}

// NewRPC takes over a child, which Close stops. The handler gets the child's
// requests and notifications in order; no answer to a Call is read while it
// runs. A line of more than maxLine bytes ends the conversation.
func NewRPC(c *Child, maxLine int, handler jsonrpc2.Handler) *RPC {
	lines := bufio.NewScanner(c.Stdout)
	lines.Buffer(nil, maxLine)
	logger := jsonrpc2.SetLogger(slog.NewLogLogger(c.log.Handler(), slog.LevelDebug))
	go func() {
		<-c.Exited
		c.Stop() // a descendant may hold the output open
	}()
	return &RPC{jsonrpc2.NewConn(context.Background(), &lineStream{c, lines}, handler, logger), c}
}

// Call returns the child's refusal as a *jsonrpc2.Error. Any other failure is
// Offline if the request did not leave, and Uncertain if it did.
func (r *RPC) Call(ctx context.Context, method string, params, result any) error {
	// Half a request cannot be taken back, so only closing can end a blocked write.
	stuck := time.AfterFunc(writeTimeout, func() { r.conn.Close() })
	answer, err := r.conn.DispatchCall(ctx, method, params)
	stuck.Stop()
	if err != nil {
		return channel.Offline.Errorf("%s is not listening: %w", r.child.name, err)
	}
	err = answer.Wait(ctx, result)
	if _, refused := errors.AsType[*jsonrpc2.Error](err); refused || err == nil {
		return err
	}
	return channel.Uncertain.Errorf("%s gave no answer to %s: %w", r.child.name, method, err)
}

// Done is closed when the conversation has ended. Child.Ended says why.
func (r *RPC) Done() <-chan struct{} { return r.conn.DisconnectNotify() }

// Close fails the calls that wait, and stops the child.
func (r *RPC) Close() {
	r.conn.Close()
	r.child.Stop()
}

type lineStream struct {
	child *Child
	lines *bufio.Scanner
}

func (s *lineStream) WriteObject(message any) error {
	return json.NewEncoder(s.child.Stdin).Encode(message)
}

// ReadObject passes over what is meant for people, such as a login banner.
func (s *lineStream) ReadObject(message any) error {
	for s.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(s.lines.Bytes(), []byte("\ufeff")))
		if bytes.HasPrefix(line, []byte("{")) {
			err := json.Unmarshal(line, message)
			if err != nil {
				s.child.note("it wrote a line that is not JSON-RPC: " + err.Error())
			}
			return err
		}
		if len(line) > 0 {
			s.child.note(string(line))
		}
	}
	if errors.Is(s.lines.Err(), bufio.ErrTooLong) {
		s.child.note("it wrote a line that is too long")
	}
	return io.EOF
}

func (s *lineStream) Close() error { return s.child.Stdin.Close() }
