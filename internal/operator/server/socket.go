package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"pincer/internal/operator"
	"pincer/internal/queue"

	"github.com/coder/websocket"
	"golang.org/x/sync/errgroup"
)

const (
	protocol         = 4
	maxFirstFrame    = 64 << 10
	maxFrame         = 25 << 20
	maxInFlight      = 16
	handshakeTimeout = 10 * time.Second
	tickInterval     = 15 * time.Second
)

type request struct {
	Type   string          `json:"type"`
	ID     string          `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitempty"`
}

type response struct {
	Type    string   `json:"type"`
	ID      string   `json:"id"`
	OK      bool     `json:"ok"`
	Payload any      `json:"payload,omitempty"`
	Error   *failure `json:"error,omitempty"`
}

type failure struct {
	Code         string `json:"code"`
	Message      string `json:"message"`
	Details      object `json:"details,omitempty"`
	RetryAfterMs int64  `json:"retryAfterMs,omitempty"`
}

type connectParams struct {
	MinProtocol int              `json:"minProtocol"`
	MaxProtocol int              `json:"maxProtocol"`
	Role        string           `json:"role"`
	Scopes      []operator.Scope `json:"scopes"`
	Auth        struct{ Token, Password string }
}

// A conn is one WebSocket client.
type conn struct {
	server *Server
	socket *websocket.Conn
	scopes []operator.Scope

	mu  sync.Mutex // held while an event is numbered and sent
	seq int
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // checkSite has seen to the origin
	if err != nil {
		return // Accept has answered
	}
	c := &conn{server: s, socket: socket}
	defer c.close(nil)
	id, valid := c.handshake(r)
	if valid == nil {
		return
	}
	defer context.AfterFunc(valid, func() { c.close(context.Cause(valid)) })()
	ctx, cancel := context.WithCancel(valid)
	var work errgroup.Group
	defer func() {
		cancel()
		_ = work.Wait() // none fails
	}()

	// The feed starts before the greeting, so that nothing falls between a client's first read and its first event.
	feed := queue.NewFeed()
	if operator.Grants(c.scopes, operator.Read) {
		defer s.Queue.Watch(feed.Add)()
	}
	socket.SetReadLimit(maxFrame)
	c.reply(id, c.hello(), nil)
	work.SetLimit(1 + maxInFlight)
	work.Go(func() error { c.relay(ctx, feed); return nil })
	for {
		req, ok := c.read(context.Background()) // ending a read would cut the connection without a reason
		if !ok || ctx.Err() != nil {
			c.close(context.Cause(ctx))
			return
		}
		if operator.Ordered(req.Method) {
			c.serve(ctx, req)
		} else {
			work.Go(func() error { c.serve(ctx, req); return nil })
		}
	}
}

// handshake returns the id of the connect request and how long its secret holds, or nil if the client is refused.
func (c *conn) handshake(r *http.Request) (string, context.Context) {
	ctx, cancel := context.WithTimeout(c.server.access.Load().valid, handshakeTimeout)
	defer cancel()
	c.socket.SetReadLimit(maxFirstFrame)
	c.write(object{"type": "event", "event": "connect.challenge", "payload": object{"nonce": rand.Text(), "ts": time.Now().UnixMilli()}})
	req, ok := c.read(ctx)
	if !ok {
		return "", nil
	}
	var params connectParams
	err := operator.Decode(req.Params, &params)
	switch {
	case req.Method != "connect":
		err = errors.New("the first request must be connect")
	case err != nil:
	case params.MinProtocol > protocol || params.MaxProtocol < protocol:
		err = fmt.Errorf("protocol mismatch: this gateway speaks protocol %d", protocol)
	case cmp.Or(params.Role, "operator") != "operator":
		err = errors.New("the only role is operator")
	default:
		offered := cmp.Or(params.Auth.Token, params.Auth.Password)
		if c.server.access.Load().UsePassword {
			offered = cmp.Or(params.Auth.Password, offered)
		}
		valid, denied := c.server.admit(r, offered)
		err = denied
		if denied == nil {
			c.scopes = params.Scopes
			if c.scopes == nil {
				c.scopes = []operator.Scope{operator.Read, operator.Write, operator.Admin}
			}
			return req.ID, valid
		}
	}
	c.reply(req.ID, nil, err)
	c.close(err)
	return "", nil
}

func (c *conn) hello() object {
	s := c.server
	return object{
		"type": "hello-ok", "protocol": protocol,
		"server":   object{"version": s.Version, "connId": rand.Text()},
		"features": object{"methods": operator.Names(), "events": []string{"agent", "chat", "sessions.changed", "tick"}},
		"snapshot": object{
			"presence": []any{}, "health": object{}, "stateVersion": object{"presence": 0, "health": 0},
			"uptimeMs": time.Since(s.Started).Milliseconds(), "sessionDefaults": operator.SessionDefaults(s.Config()),
		},
		"auth":   object{"role": "operator", "scopes": c.scopes},
		"policy": object{"maxPayload": maxFrame, "maxBufferedBytes": 2 * maxFrame, "tickIntervalMs": tickInterval.Milliseconds()},
	}
}

// read returns the next request, unless the connection is over. Without an id there is nothing to answer, so a malformed frame ends it.
func (c *conn) read(ctx context.Context) (req request, ok bool) {
	_, frame, err := c.socket.Read(ctx)
	if err != nil {
		return req, false
	}
	if json.Unmarshal(frame, &req) != nil || req.Type != "req" || req.ID == "" {
		c.close(errors.New(`a frame must be JSON: {"type":"req","id":"...","method":"...","params":{...}}`))
		return req, false
	}
	return req, true
}

// serve runs a method. Each of its steps is an event that has the method's name.
func (c *conn) serve(ctx context.Context, req request) {
	if ctx.Err() == nil { // the connection may have ended while the request waited for room
		payload, err := c.server.Call(ctx, req.Method, c.scopes, req.Params, func(step any) { c.emit(req.Method, step) })
		c.reply(req.ID, payload, err)
	}
}

func (c *conn) reply(id string, payload any, err error) {
	if err == nil {
		c.write(response{Type: "res", ID: id, OK: true, Payload: payload})
		return
	}
	f := &failure{Code: "INVALID_REQUEST", Message: err.Error()}
	if denied, ok := errors.AsType[*denial](err); ok {
		f.Details, f.RetryAfterMs = object{"code": denied.code}, denied.retryAfter.Milliseconds()
	}
	c.write(response{Type: "res", ID: id, Error: f})
}

// emit sends an event. It may wait for the client, so it is never called from within a turn.
func (c *conn) emit(event string, payload any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seq++
	c.write(object{"type": "event", "event": event, "payload": payload, "seq": c.seq})
}

// write sends a frame, or else ends the connection.
func (c *conn) write(frame any) {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	data, err := json.Marshal(frame)
	if err != nil {
		c.server.Log.Error("a frame could not be encoded", "error", err)
	}
	if err != nil || c.socket.Write(ctx, websocket.MessageText, data) != nil {
		c.close(nil)
	}
}

// close ends the connection, telling the client the reason if there is one. It may be called again.
func (c *conn) close(reason error) {
	switch {
	case reason == nil:
		_ = c.socket.CloseNow()
	case errors.Is(reason, errStopping):
		_ = c.socket.Close(websocket.StatusServiceRestart, reason.Error())
	default:
		_ = c.socket.Close(websocket.StatusPolicyViolation, fmt.Sprintf("%.120s", reason))
	}
}
