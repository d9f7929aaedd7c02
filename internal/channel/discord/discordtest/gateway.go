package discordtest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pincer/internal/channel/channeltest"
)

// A session is the events for one Identify. Event n is at n-1.
type session struct {
	id      string
	intents int
	events  [][]byte
	conn    *websocket.Conn // the latest to hold it
}

func (b *Bot) gatewayURL() string { return "ws" + strings.TrimPrefix(b.URL, "http") + "/gateway" }

// Dispatch sends any event.
func (b *Bot) Dispatch(name string, data any) { b.mu.Update(func() { b.dispatchLocked(name, data) }) }

func (b *Bot) dispatchLocked(name string, data any) {
	if s := b.session; s != nil {
		event, _ := json.Marshal(object{"op": 0, "t": name, "s": len(s.events) + 1, "d": data})
		s.events = append(s.events, event)
	}
}

// Drop cuts the connection. The session can be resumed.
func (b *Bot) Drop() {
	conn := channeltest.Read(&b.mu, func() *websocket.Conn { return b.session.conn })
	_ = conn.CloseNow()
}

// ExpireSession forgets the session and its events, as Discord does a few minutes after a disconnection.
func (b *Bot) ExpireSession() { b.mu.Update(func() { b.session = nil }) }

// RefuseSessions answers each Identify and Resume with a close code, unless that is zero.
func (b *Bot) RefuseSessions(code int) { b.mu.Update(func() { b.closeCode = code }) }

// SetStarts says how many of the day's 1000 sessions have been started.
func (b *Bot) SetStarts(n int) { b.mu.Update(func() { b.starts = n }) }

// Session returns how many sessions have been started, and the intents of the current one.
func (b *Bot) Session() (starts, intents int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.starts, b.session.intents
}

// SetHeartbeat gives later connections their interval, and says whether heartbeats are answered.
func (b *Bot) SetHeartbeat(interval time.Duration, answered bool) {
	b.mu.Update(func() { b.heartbeat, b.mute = interval, !answered })
}

// AskHeartbeat requests a heartbeat, and returns the sequence number in it and that of the latest event.
func (b *Bot) AskHeartbeat() (admitted, latest int) {
	b.t.Helper()
	var conn *websocket.Conn
	b.mu.Update(func() { conn, latest, b.heartbeats = b.session.conn, len(b.session.events), nil })
	write(b.t.Context(), conn, object{"op": 1, "d": nil})
	return channeltest.Shift(b.t, &b.mu, "a heartbeat", &b.heartbeats), latest
}

func write(ctx context.Context, conn *websocket.Conn, frame object) {
	_ = wsjson.Write(ctx, conn, frame) // the reader sees a broken connection
}

type greeting struct {
	Token      string
	Intents    int
	Properties map[string]string
	Session    string `json:"session_id"`
	Seq        int
}

func (b *Bot) serveGateway(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("v") != "10" || r.FormValue("encoding") != "json" {
		http.Error(w, "unsupported version or encoding", http.StatusBadRequest)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	var interval time.Duration
	var mute bool
	b.mu.Update(func() { interval, mute = b.heartbeat, b.mute })
	write(ctx, conn, object{"op": 10, "d": object{"heartbeat_interval": interval.Milliseconds()}})
	for {
		_, data, err := conn.Read(ctx)
		if err != nil {
			if code := websocket.CloseStatus(err); code == websocket.StatusNormalClosure || code == websocket.StatusGoingAway {
				b.ExpireSession()
			}
			return
		}
		var frame struct {
			Op int
			D  json.RawMessage
		}
		var seq int
		var hello greeting
		_ = json.Unmarshal(data, &frame)
		switch {
		case frame.Op == 1 && json.Unmarshal(frame.D, &seq) == nil:
			b.mu.Update(func() { b.heartbeats = append(b.heartbeats, seq) })
			if !mute {
				write(ctx, conn, object{"op": 11})
			}
		case (frame.Op == 2 || frame.Op == 6) && json.Unmarshal(frame.D, &hello) == nil:
			b.greet(ctx, conn, frame.Op == 6, hello)
		default:
			_ = conn.Close(4002, "Error while decoding payload.")
		}
	}
}

func (b *Bot) greet(ctx context.Context, conn *websocket.Conn, resume bool, hello greeting) {
	var s *session
	var code int
	b.mu.Update(func() {
		code = b.closeCode
		switch {
		case code != 0:
		case b.revoked || hello.Token != b.Token:
			code = 4004
		case !resume && (hello.Intents == 0 || hello.Properties["os"] == ""):
			code = 4002
		case !resume:
			s = b.startLocked(hello.Intents)
		case b.session == nil || b.session.id != hello.Session:
		case hello.Seq > len(b.session.events):
			code = 4007
		default:
			s = b.session
			b.dispatchLocked("RESUMED", object{})
		}
		if s != nil {
			s.conn = conn
		}
	})
	switch {
	case code != 0:
		_ = conn.Close(websocket.StatusCode(code), "refused")
	case s == nil:
		write(ctx, conn, object{"op": 9, "d": false})
	default:
		go b.stream(ctx, conn, s, hello.Seq)
	}
}

func (b *Bot) startLocked(intents int) *session {
	b.starts++
	b.session = &session{id: rand.Text(), intents: intents}
	guilds := map[string]map[bool][]object{} // each guild's threads, and its other channels
	var listed []object
	for _, c := range b.channels {
		if c.Guild == "" {
			continue
		}
		if guilds[c.Guild] == nil {
			guilds[c.Guild], listed = map[bool][]object{}, append(listed, object{"id": c.Guild, "unavailable": true})
		}
		guilds[c.Guild][c.kind == publicThread] = append(guilds[c.Guild][c.kind == publicThread], c.object())
	}
	b.dispatchLocked("READY", object{
		"v": 10, "user": b.object(), "guilds": listed, "application": object{"id": b.ID},
		"session_id": b.session.id, "resume_gateway_url": b.gatewayURL(),
	})
	for _, id := range slices.Sorted(maps.Keys(guilds)) {
		roles := []object{{"id": id}, {"id": b.Role, "tags": object{"bot_id": b.ID}}}
		b.dispatchLocked("GUILD_CREATE", object{"id": id, "channels": guilds[id][false], "threads": guilds[id][true], "roles": roles})
	}
	return b.session
}

func (b *Bot) stream(ctx context.Context, conn *websocket.Conn, s *session, sent int) {
	var due [][]byte
	for b.mu.Until(ctx, func() bool { due = s.events[sent:]; return len(due) > 0 }) {
		for _, event := range due {
			if conn.Write(ctx, websocket.MessageText, event) != nil {
				return
			}
		}
		sent += len(due)
	}
}
