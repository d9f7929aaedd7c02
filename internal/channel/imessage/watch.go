package imessage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

const (
	// maxWaiting rows may wait in memory. Further ones are read again by the next connection.
	maxWaiting = 5000
	maxBatch   = 100
)

// A watch is one connection's subscription to new rows.
type watch struct {
	*adapter
	host channel.Host
	conn *wire.RPC
	// rows is closed after its last row, once broken says why.
	rows   chan json.RawMessage
	broken chan error
	// overflow holds the row to go on from, once imsg has ended a subscription that fell behind.
	overflow chan int64
	closed   bool // used by Handle only
}

// Handle must not wait, or the answer to a send would wait behind it.
func (w *watch) Handle(_ context.Context, _ *jsonrpc2.Conn, note *jsonrpc2.Request) {
	var p struct {
		Message json.RawMessage
		Error   struct{ Message string }
		Resume  int64 `json:"resume_after_rowid"`
	}
	if w.closed || note.Params == nil || json.Unmarshal(*note.Params, &p) != nil {
		return
	}
	switch note.Method {
	case "message":
		select {
		case w.rows <- p.Message:
		default:
			w.end(errors.New("messages came faster than they could be stored"))
		}
	case "watch.overflow":
		select {
		case w.overflow <- p.Resume:
		default: // the row that is already waiting is an earlier one
		}
	case "error":
		w.end(fmt.Errorf("imsg stopped watching: %w", imsgError(cmp.Or(p.Error.Message, note.Method))))
	}
}

func (w *watch) end(cause error) {
	w.closed = true
	w.broken <- cause
	close(w.rows)
}

func (w *watch) run(ctx context.Context) error {
	if err := w.subscribe(ctx); err != nil {
		return err
	}
	w.rpc.Store(w.conn)
	s := w.snapshot()
	w.host.Connected(s.self())
	for {
		// A long catch-up overflows, and a new imsg would cut short the answers being sent.
		overflow := w.overflow
		if len(w.rows) > 0 {
			overflow = nil
		}
		select {
		case after := <-overflow:
			if err := w.watchAfter(ctx, after); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		case <-w.conn.Done():
			return errors.New("imsg hung up")
		case first, open := <-w.rows:
			if !open {
				return <-w.broken
			}
			batch := []json.RawMessage{first}
			for len(batch) < maxBatch && len(w.rows) > 0 {
				batch = append(batch, <-w.rows)
			}
			if err := w.receive(ctx, batch); err != nil {
				return err
			}
		}
	}
}

func (w *watch) subscribe(ctx context.Context) error {
	newest, err := w.newestRow(ctx)
	if err != nil || w.account.SendOnly {
		return err
	}
	var from int64
	if err := w.update(func(s *state) {
		s.learn(&newest)
		if s.Since.IsZero() {
			s.Since = time.Now().Add(-clockSkew)
			s.advance(&newest)
		}
		// A rebuilt database may end before the cursor.
		from = min(s.Row, newest.ID)
	}); err != nil {
		return err
	}
	return w.watchAfter(ctx, from)
}

func (w *watch) watchAfter(ctx context.Context, row int64) error {
	// To imsg, zero means "from now".
	return call(ctx, w.conn, "watch.subscribe", params{"since_rowid": cmp.Or(row, -1), "attachments": true}, nil)
}

// newestRow also proves that the database can be read. It is zero in an empty one.
func (w *watch) newestRow(ctx context.Context) (row, error) {
	var found struct {
		Chats    []struct{ ID int64 }
		Messages []row
	}
	err := call(ctx, w.conn, "chats.list", params{"limit": 10}, &found)
	for _, c := range found.Chats {
		if err == nil && len(found.Messages) == 0 {
			err = call(ctx, w.conn, "messages.history", params{byID: c.ID, "limit": 1}, &found)
		}
	}
	if failure, ok := errors.AsType[*channel.Error](err); ok && failure.Remedy == "" {
		failure.Remedy = "check dbPath, and that Messages is signed in on the Mac"
	}
	if err != nil || len(found.Messages) == 0 {
		return row{}, err
	}
	return found.Messages[0], nil
}

func (w *watch) receive(ctx context.Context, batch []json.RawMessage) error {
	rows := w.decode(batch)
	if slices.ContainsFunc(rows, func(r *row) bool { return r.FromMe }) {
		// One of the rows may be from a send that is under way.
		if err := w.sending.Acquire(ctx, 1); err != nil {
			return err
		}
		w.sending.Release(1)
	}

	s := w.snapshot()
	known := len(s.Handles)
	var msgs []chat.Inbound
	var early error
	for _, r := range rows {
		if s.seen(r) {
			s.Row = max(s.Row, r.ID)
			continue
		}
		s.learn(r)
		msg, err := s.translate(r, w.sent.Has)
		if errors.Is(err, errNoChat) && !w.sent.Has(r.GUID) && r.ID != w.chatlessRow {
			w.chatlessRow, early = r.ID, fmt.Errorf("a message will be read again: %w", err)
			break
		}
		s.advance(r)
		if err == nil {
			msgs = append(msgs, msg)
		} else if !errors.Is(err, errNothingSaid) {
			w.account.Log.Warn("message skipped", "row", r.ID, "reason", err)
		}
	}
	if len(s.Handles) > known {
		w.host.Connected(s.self())
	}
	if err := wire.Receive(ctx, w.host, msgs...); err != nil {
		return err
	}
	return cmp.Or(w.update(func(saved *state) { saved.Row, saved.Latest, saved.Handles = s.Row, s.Latest, s.Handles }), early)
}

func (w *watch) decode(batch []json.RawMessage) (rows []*row) {
	for _, data := range batch {
		r := new(row)
		if err := json.Unmarshal(data, r); err != nil || r.ID <= 0 || r.Created.IsZero() {
			w.account.Log.Warn("message skipped", "row", r.ID, "reason", "imsg reported it in an unknown form")
			continue
		}
		rows = append(rows, r)
	}
	return rows
}
