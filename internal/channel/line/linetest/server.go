// Package linetest is a strict loopback stand-in for LINE's Messaging API.
package linetest

import (
	"net/http"
	"slices"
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
	*wiretest.Server[Sent]

	serial       int
	webhookOff   bool
	replyTokens  map[string]string // to chats
	retryKeys    map[string]string
	chats, files map[string]string // by message
	calls        map[string]int
	quickReplies map[string][]quickReply // under each chat's latest message
}

// NewServer starts a channel that posts its events to webhook.
func NewServer(t testing.TB, webhook string) *Server {
	s := &Server{
		Server:      wiretest.NewServer[Sent](t, webhook),
		replyTokens: map[string]string{}, retryKeys: map[string]string{}, chats: map[string]string{}, files: map[string]string{}, calls: map[string]int{},
		quickReplies: map[string][]quickReply{},
	}
	for pattern, handler := range map[string]wiretest.Handler{
		"GET /v2/bot/info":                       func(*http.Request) answer { return wiretest.OK(object{"userId": Bot, "displayName": "Crab"}) },
		"GET /v2/bot/channel/webhook/endpoint":   func(*http.Request) answer { return wiretest.OK(object{"endpoint": webhook, "active": !s.webhookOff}) },
		"GET /v2/bot/group/" + Club + "/summary": func(*http.Request) answer { return wiretest.OK(object{"groupName": "Book club"}) },
		"GET /v2/bot/profile/{user}":             profile,
		"GET /v2/bot/group/{id}/member/{user}":   profile,
		"GET /v2/bot/room/{id}/member/{user}":    profile,
		"GET /v2/bot/message/{id}/content":       s.content,
		"POST /v2/bot/chat/loading/start":        loading,
		"POST /v2/bot/message/reply":             s.Sending(s.accept, refusal),
		"POST /v2/bot/message/push":              s.Sending(s.accept, refusal),
	} {
		s.Handle(pattern, func(r *http.Request) answer {
			s.calls[r.URL.Path]++
			if s.Revoked || r.Header.Get("Authorization") != "Bearer "+Token {
				return refusal(http.StatusUnauthorized, "Authentication failed")
			}
			return handler(r)
		})
	}
	return s
}

// SwitchWebhookOff changes what the API says about the webhook.
func (s *Server) SwitchWebhookOff() { s.Mu.Update(func() { s.webhookOff = true }) }

// ExpireReplyTokens ends every token given so far.
func (s *Server) ExpireReplyTokens() { s.Mu.Update(func() { clear(s.replyTokens) }) }

// Calls counts the requests for a path under /v2/bot/.
func (s *Server) Calls(path string) int {
	return channeltest.Read(&s.Mu, func() int { return s.calls["/v2/bot/"+path] })
}

type object = map[string]any

type answer = wiretest.Answer

func refusal(status int, message string) answer {
	return wiretest.Reply(status, object{"message": message})
}

func profile(r *http.Request) answer {
	if name := map[string]string{Ada: "Ada", Bob: "Bob"}[r.PathValue("user")]; name != "" {
		return wiretest.OK(object{"displayName": name})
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
	return wiretest.Reply(http.StatusAccepted, object{})
}

func (s *Server) content(r *http.Request) answer {
	if data, found := s.files[r.PathValue("id")]; found {
		return wiretest.OK([]byte(data))
	}
	return refusal(http.StatusNotFound, "Not found")
}

func (s *Server) accept(r *http.Request) answer {
	var req struct {
		To, ReplyToken string
		Messages       []struct {
			Type, Text, QuoteToken string
			QuickReply             struct{ Items []quickReply }
		}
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
	case len(m.QuickReply.Items) > 13, slices.ContainsFunc(m.QuickReply.Items, quickReply.invalid):
		return refusal(http.StatusBadRequest, "A message (messages[0]) in the request body is invalid")
	case !sent.Pushed && sent.To == "":
		return refusal(http.StatusBadRequest, "Invalid reply token")
	case kindOf(sent.To) == "":
		return refusal(http.StatusBadRequest, "The property, 'to', in the request body is invalid")
	case m.QuoteToken != "" && s.chats[sent.Quotes] != sent.To:
		return refusal(http.StatusBadRequest, "Quote token is invalid")
	case key != "" && s.retryKeys[key] != "":
		return wiretest.Reply(http.StatusConflict, object{"message": "The retry key is already accepted", "sentMessages": receipts(s.retryKeys[key])})
	}
	delete(s.replyTokens, req.ReplyToken)
	sent.ID = s.newMessage(sent.To)
	s.retryKeys[key], s.quickReplies[sent.To] = sent.ID, m.QuickReply.Items
	s.Sent = append(s.Sent, sent)
	return wiretest.OK(object{"sentMessages": receipts(sent.ID)})
}

type quickReply struct {
	Type   string
	Action struct{ Type, Label, Text string }
}

func (q quickReply) invalid() bool {
	a := q.Action
	return q.Type != "action" || a.Type != "message" || a.Label == "" || len([]rune(a.Label)) > 20 || a.Text == "" || len([]rune(a.Text)) > 300
}

func receipts(id string) []object { return []object{{"id": id, "quoteToken": "q" + id}} }

func (s *Server) newMessage(in string) (id string) {
	s.serial++
	id = strconv.Itoa(500000 + s.serial)
	s.chats[id] = in
	delete(s.quickReplies, in)
	return id
}

// kindOf is empty for what is no id.
func kindOf(id string) string {
	if len(id) != len(Ada) {
		return ""
	}
	return map[byte]string{'U': "user", 'C': "group", 'R': "room"}[id[0]]
}
