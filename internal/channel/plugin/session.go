package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

const (
	maxBatch = 100
	// codeNotStored asks the plugin to offer its messages again later.
	codeNotStored = -32000
)

// A session answers the requests of one process, one at a time.
type session struct {
	*adapter
	rateLimit
	host channel.Host
	// storeCtx outlives the process, so that a crash does not cancel a commit.
	storeCtx    context.Context
	end         context.CancelCauseFunc
	initialized atomic.Bool
	connected   chan struct{}

	mu     sync.Mutex // held during a request
	rpc    *wire.RPC
	self   string
	closed bool
}

func (s *session) handle(_ context.Context, _ *jsonrpc2.Conn, r *jsonrpc2.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	params := json.RawMessage("{}")
	if r.Params != nil {
		params = *r.Params
	}
	switch {
	case s.closed:
		return nil, &jsonrpc2.Error{Code: codeNotStored, Message: "the gateway is closing this connection"}
	case r.Method == "connected":
		if err := s.noteConnected(params); err != nil {
			s.end(misbehaved(fmt.Errorf("the plugin's connected is wrong: %w", err)))
		}
	case r.Method == "disconnected":
		var f failure
		_ = json.Unmarshal(params, &f) // it is disconnected whatever else it says
		s.end(f.classified())
	case r.Method == "receive":
		return struct{}{}, s.receive(params)
	default:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "pincer has no such method"}
	}
	return struct{}{}, nil
}

func (s *session) noteConnected(params json.RawMessage) error {
	var self struct {
		person
		Handles []string `json:"handles"`
	}
	switch err := json.Unmarshal(params, &self); {
	case err != nil:
		return err
	case !s.initialized.Load():
		return errors.New("it came before connect")
	case !isID(self.ID):
		return errors.New("it needs the account's id")
	case s.self == "":
		s.live.Store(s.rpc)
		close(s.connected)
	}
	s.self = self.ID
	s.host.Connected(chat.Self{Person: self.toChat(), Handles: self.Handles})
	return nil
}

func (s *session) receive(params json.RawMessage) error {
	if s.self == "" {
		err := errors.New("the plugin sent receive before connected")
		s.end(misbehaved(err))
		return &jsonrpc2.Error{Code: codeNotStored, Message: err.Error()}
	}
	msgs, err := s.plugin.batch(params, s.self)
	if err != nil {
		s.account.Log.Warn("the plugin's messages were refused", "error", err)
		return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
	}
	err = s.spend(len(msgs) - 1)
	if err == nil { // the line itself has counted as one
		err = s.host.Receive(s.storeCtx, msgs...)
	}
	if err != nil {
		return &jsonrpc2.Error{Code: codeNotStored, Message: "the messages were not stored; offer them again later"}
	}
	return nil
}

// batch converts all the messages of a receive, or none.
func (p *Plugin) batch(params json.RawMessage, self string) ([]chat.Inbound, error) {
	var request struct {
		Messages []json.RawMessage `json:"messages"`
	}
	if err := json.Unmarshal(params, &request); err != nil || len(request.Messages) == 0 || len(request.Messages) > maxBatch {
		return nil, fmt.Errorf("messages must list 1 to %d messages", maxBatch)
	}
	msgs := make([]chat.Inbound, len(request.Messages))
	for i, raw := range request.Messages {
		var m incoming
		err := json.Unmarshal(raw, &m)
		if err == nil {
			msgs[i], err = p.inbound(&m, self)
		}
		if err != nil {
			return nil, fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	return msgs, nil
}
