// Package linetest is a strict loopback stand-in for LINE's Messaging API.
package linetest

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"unicode/utf16"

	"github.com/google/uuid"

	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/wire/wiretest"
)

// The account, and those whom it knows.
const (
	Token  = "loopback-line-token"  //nolint:gosec // for loopback only
	Secret = "loopback-line-secret" //nolint:gosec // for loopback only
	Bot    = "U00000000000000000000000000000b07"
	Ada    = "U00000000000000000000000000000ada"
	Bob    = "U00000000000000000000000000000b0b"
	Club   = "C0000000000000000000000000000c1ab"
	Room   = "R00000000000000000000000000000de0"
)

// Sent is a message from the account.
type Sent struct {
	ID, To, Text string
	Quotes       string // a message's id
	Pushed       bool
}

// A Server is one channel.
type Server struct {
	*wiretest.Poster
	URL    string
	t      testing.TB
	server *httptest.Server

	mu                  channeltest.Monitor
	serial              int
	revoked, webhookOff bool
	replyTokens         map[string]string // to chats
	retryKeys           map[string]string
	chats, files        map[string]string // by message
	calls               map[string]int
	faults              []wiretest.Fault
	sent                []Sent
}

// NewServer starts a channel that posts its events to webhook.
func NewServer(t testing.TB, webhook string) *Server {
	s := &Server{
		t: t, Poster: wiretest.NewPoster(t, webhook),
		replyTokens: map[string]string{}, retryKeys: map[string]string{}, chats: map[string]string{}, files: map[string]string{}, calls: map[string]int{},
	}
	mux := http.NewServeMux()
	for pattern, handler := range map[string]func(*http.Request) answer{
		"GET /v2/bot/info":                       func(*http.Request) answer { return ok(object{"userId": Bot, "displayName": "Crab"}) },
		"GET /v2/bot/channel/webhook/endpoint":   func(*http.Request) answer { return ok(object{"endpoint": webhook, "active": !s.webhookOff}) },
		"GET /v2/bot/group/" + Club + "/summary": func(*http.Request) answer { return ok(object{"groupName": "Book club"}) },
		"GET /v2/bot/profile/{user}":             profile,
		"GET /v2/bot/group/{id}/member/{user}":   profile,
		"GET /v2/bot/room/{id}/member/{user}":    profile,
		"GET /v2/bot/message/{id}/content":       s.content,
		"POST /v2/bot/chat/loading/start":        loading,
		"POST /v2/bot/message/reply":             s.send,
		"POST /v2/bot/message/push":              s.send,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a := refusal(http.StatusUnauthorized, "Authentication failed")
			s.mu.Update(func() {
				if s.calls[r.URL.Path]++; !s.revoked && r.Header.Get("Authorization") == "Bearer "+Token {
					a = handler(r)
				}
			})
			if data, raw := a.body.([]byte); raw {
				_, _ = w.Write(data)
				return
			}
			wiretest.Answer(w, a.Status, a.RetryAfter, a.body)
		})
	}
	s.server = httptest.NewServer(mux)
	s.URL = s.server.URL
	t.Cleanup(s.Close)
	return s
}

// Close refuses connections from now on.
func (s *Server) Close() { s.server.Close() }

// Revoke refuses the token from now on.
func (s *Server) Revoke() { s.mu.Update(func() { s.revoked = true }) }

// SwitchWebhookOff changes what the API says about the webhook.
func (s *Server) SwitchWebhookOff() { s.mu.Update(func() { s.webhookOff = true }) }

// ExpireReplyTokens ends every token given so far.
func (s *Server) ExpireReplyTokens() { s.mu.Update(func() { clear(s.replyTokens) }) }

// FailNextSend spoils one reply or push.
func (s *Server) FailNextSend(fault wiretest.Fault) {
	s.mu.Update(func() { s.faults = append(s.faults, fault) })
}

// Calls counts the requests for a path under /v2/bot/.
func (s *Server) Calls(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls["/v2/bot/"+path]
}

// NextSent waits for the account's next message.
func (s *Server) NextSent() Sent {
	s.t.Helper()
	return wiretest.Shift(s.t, &s.mu, &s.sent)
}

type object = map[string]any

type answer struct {
	wiretest.Fault
	body any
}

func ok(body any) answer { return answer{wiretest.Fault{Status: http.StatusOK}, body} }

func refusal(status int, message string) answer {
	return answer{wiretest.Fault{Status: status}, object{"message": message}}
}

func profile(r *http.Request) answer {
	if name := map[string]string{Ada: "Ada", Bob: "Bob"}[r.PathValue("user")]; name != "" {
		return ok(object{"displayName": name})
	}
	return refusal(http.StatusNotFound, "Not found")
}

func loading(r *http.Request) answer {
	var req struct {
		ChatID         string
		LoadingSeconds int
	}
	if !wiretest.Decode(r, &req) || kindOf(req.ChatID) != "user" || req.LoadingSeconds%5 != 0 || req.LoadingSeconds > 60 {
		return refusal(http.StatusBadRequest, "The request body has 1 error(s)")
	}
	return answer{wiretest.Fault{Status: http.StatusAccepted}, object{}}
}

func (s *Server) content(r *http.Request) answer {
	if data, found := s.files[r.PathValue("id")]; found {
		return ok([]byte(data))
	}
	return refusal(http.StatusNotFound, "Not found")
}

func (s *Server) send(r *http.Request) answer {
	if len(s.faults) == 0 {
		return s.accept(r)
	}
	fault := s.faults[0]
	if s.faults = s.faults[1:]; fault.Late {
		s.accept(r)
	}
	return answer{fault, object{"message": fault.Message}}
}

func (s *Server) accept(r *http.Request) answer {
	var req struct {
		To, ReplyToken       string
		Messages             []struct{ Type, Text, QuoteToken string }
		NotificationDisabled bool
	}
	if !wiretest.Decode(r, &req) || len(req.Messages) != 1 {
		return refusal(http.StatusBadRequest, "The request body could not be parsed")
	}
	m, key := req.Messages[0], r.Header.Get("X-Line-Retry-Key")
	sent := Sent{To: req.To, Text: m.Text, Quotes: m.QuoteToken[min(len("q"), len(m.QuoteToken)):], Pushed: r.URL.Path == "/v2/bot/message/push"}
	if !sent.Pushed {
		sent.To = s.replyTokens[req.ReplyToken]
	}
	switch {
	case m.Type != "text" || m.Text == "" || len(utf16.Encode([]rune(m.Text))) > 5000, key != "" && (!sent.Pushed || uuid.Validate(key) != nil):
		return refusal(http.StatusBadRequest, "The request body has 1 error(s)")
	case !sent.Pushed && sent.To == "":
		return refusal(http.StatusBadRequest, "Invalid reply token")
	case kindOf(sent.To) == "":
		return refusal(http.StatusBadRequest, "The property, 'to', in the request body is invalid")
	case m.QuoteToken != "" && s.chats[sent.Quotes] != sent.To:
		return refusal(http.StatusBadRequest, "Quote token is invalid")
	case key != "" && s.retryKeys[key] != "":
		return answer{wiretest.Fault{Status: http.StatusConflict}, object{"message": "The retry key is already accepted", "sentMessages": receipts(s.retryKeys[key])}}
	}
	delete(s.replyTokens, req.ReplyToken)
	sent.ID = s.newMessage(sent.To)
	s.retryKeys[key] = sent.ID
	s.sent = append(s.sent, sent)
	return ok(object{"sentMessages": receipts(sent.ID)})
}

func receipts(id string) []object { return []object{{"id": id, "quoteToken": "q" + id}} }

func (s *Server) newMessage(in string) (id string) {
	s.serial++
	id = strconv.Itoa(500000 + s.serial)
	s.chats[id] = in
	return id
}

// kindOf is empty for what is no id.
func kindOf(id string) string {
	if len(id) != len(Ada) {
		return ""
	}
	return map[byte]string{'U': "user", 'C': "group", 'R': "room"}[id[0]]
}
