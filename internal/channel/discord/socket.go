package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"pincer/internal/channel"
	"pincer/internal/support/backoff"
)

// The Gateway's opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

const (
	helloTimeout = 30 * time.Second
	// maxFrame has room for the description of a large guild.
	maxFrame = 64 << 20

	remedyIntent = "Turn on Message Content Intent on the Bot page of the Discord Developer Portal, then restart. " +
		"Or set intents.messageContent to false, and the bot reads only direct messages and mentions."
)

// errSessionLost marks an end after which the session cannot be resumed.
var errSessionLost = errors.New("the session has ended")

type frame struct {
	Op   int             `json:"op"`
	Seq  int64           `json:"s"`
	Name string          `json:"t"`
	Data json.RawMessage `json:"d"`
}

// A socket is one connection to the Gateway. It is ended with CloseNow: a
// normal closure would end the session too.
type socket struct {
	*websocket.Conn
	interval time.Duration
	// committed is the last event that is dealt with. Heartbeats acknowledge no later one.
	committed  atomic.Int64
	unanswered atomic.Bool
}

// dial connects and waits for the Gateway's greeting.
func (c *client) dial(ctx context.Context, address string) (*socket, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	address, _, _ = strings.Cut(address, "?")
	conn, _, err := websocket.Dial(ctx, address+"?v=10&encoding=json", &websocket.DialOptions{ //nolint:bodyclose // the library owns the body
		HTTPClient: c.http,
		HTTPHeader: http.Header{"User-Agent": {userAgent}},
	})
	if err != nil {
		return nil, fmt.Errorf("connect to the Gateway: %w", err)
	}
	conn.SetReadLimit(maxFrame)
	s := &socket{Conn: conn}
	var hello struct {
		Millis int32 `json:"heartbeat_interval"`
	}
	first, err := s.next(ctx)
	if err == nil && (first.Op != opHello || decode(first.Data, &hello) != nil || hello.Millis <= 0) {
		err = errors.New("the Gateway did not say hello")
	}
	if err != nil {
		_ = conn.CloseNow()
		return nil, err
	}
	s.interval = time.Duration(hello.Millis) * time.Millisecond
	return s, nil
}

// next skips what is not JSON: reconnecting would only bring it again.
func (s *socket) next(ctx context.Context) (frame, error) {
	for {
		var f frame
		_, data, err := s.Read(ctx)
		if err != nil {
			return f, closeError(err)
		}
		if decode(data, &f) == nil {
			return f, nil
		}
	}
}

func (s *socket) send(ctx context.Context, op int, data any) error {
	payload, _ := json.Marshal(map[string]any{"op": op, "d": data}) // data is strings and integers
	if err := s.Write(ctx, websocket.MessageText, payload); err != nil {
		return closeError(err)
	}
	return nil
}

// read passes on events until the connection ends.
func (s *socket) read(ctx context.Context, events chan<- frame) error {
	for {
		f, err := s.next(ctx)
		if err != nil {
			return err
		}
		switch f.Op {
		case opDispatch:
			select {
			case events <- f:
			case <-ctx.Done():
				return ctx.Err()
			}
		case opHeartbeat:
			s.heartbeat(ctx)
		case opHeartbeatAck:
			s.unanswered.Store(false)
		case opInvalidSession:
			if string(f.Data) != "true" {
				return errSessionLost
			}
			fallthrough
		case opReconnect:
			return errors.New("the Gateway asked for a new connection")
		}
	}
}

// keepAlive returns when a heartbeat goes unanswered, or ctx ends.
func (s *socket) keepAlive(ctx context.Context) error {
	for pause := rand.N(s.interval); backoff.Sleep(ctx, pause); pause = s.interval {
		if s.unanswered.Swap(true) {
			return errors.New("the Gateway stopped answering heartbeats")
		}
		s.heartbeat(ctx)
	}
	return ctx.Err()
}

// heartbeat leaves a broken connection for read to report, with its close code.
func (s *socket) heartbeat(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	var last any
	if seq := s.committed.Load(); seq > 0 {
		last = seq
	}
	_ = s.send(ctx, opHeartbeat, last)
}

// closeError classifies the end of a connection by its close code.
func closeError(err error) error {
	code := int(websocket.CloseStatus(err))
	final := func(kind channel.Failure, cause, remedy string) error {
		return &channel.Error{Kind: kind, Err: fmt.Errorf("the Gateway %s (%d)", cause, code), Remedy: remedy}
	}
	switch code {
	case 4003, 4007, 4009:
		return fmt.Errorf("%w (%d)", errSessionLost, code)
	case 4004:
		return final(channel.Unauthorized, "refused the token", remedyToken)
	case 4010, 4011:
		return final(channel.Permanent, "requires sharding", "pincer holds one connection for a bot, which serves up to 2,500 servers. Use a bot that is in fewer.")
	case 4012, 4013:
		return final(channel.Permanent, "refused the API version or its intents", "Upgrade pincer.")
	case 4014:
		return final(channel.Permanent, "refused the privileged intent to read messages", remedyIntent)
	}
	return fmt.Errorf("the connection to the Gateway ended: %w", err)
}
