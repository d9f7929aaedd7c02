// Package googlechattest is a strict loopback stand-in for Google Chat, and for Google's token and key services.
package googlechattest

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/wire/wiretest"
)

// The app, and the people and spaces that it knows.
const (
	Bot   = "users/100000000000000000007"
	Ada   = "users/100000000000000000001"
	AdaDM = "spaces/dmAda"
	Club  = "spaces/AAAAclub"

	AccessToken = "ya29.loopback" //nolint:gosec // for loopback only
)

// chatSyntax must be named in each write. Google would take one without it, but perhaps as Markdown.
const chatSyntax = "MARKUP_SYNTAX_CHAT"

// Sent is a message from the app. Thread is empty unless it is a reply in one.
type Sent struct{ Name, Space, Thread, Text string }

// A Server is one project with a Chat app.
type Server struct {
	*wiretest.Server[Sent]
	Style Style

	serial   int
	grants   int
	threads  map[string]bool
	requests map[string]string // to the names of messages
	texts    map[string]string // of the app's messages
	cards    map[string][]card // of the app's messages
	files    map[string]string
}

// NewServer starts a project that posts its events to webhook.
func NewServer(t testing.TB, webhook string, style Style) *Server {
	s := &Server{
		Server: wiretest.NewServer[Sent](t, webhook), Style: style,
		threads: map[string]bool{}, requests: map[string]string{}, texts: map[string]string{}, files: map[string]string{},
		cards: map[string][]card{},
	}
	for pattern, handler := range map[string]wiretest.Handler{
		"POST /token":          s.grant,
		"GET /oauth2/v3/certs": publicKey(ByURL),
		"GET /service_accounts/v1/jwk/" + chatAccount: publicKey(ByProjectNumber),
		"GET /v1/spaces":                          func(*http.Request) answer { return wiretest.OK(object{}) },
		"GET /v1/spaces:findDirectMessage":        findDirect,
		"GET /v1/media/{name...}":                 s.download,
		"POST /v1/spaces/{space}/messages":        s.Sending(s.create, refusal),
		"PATCH /v1/spaces/{space}/messages/{id}":  s.change,
		"DELETE /v1/spaces/{space}/messages/{id}": s.change,
	} {
		s.Handle(pattern, func(r *http.Request) answer {
			if strings.HasPrefix(r.URL.Path, "/v1/") && (s.Revoked || r.Header.Get("Authorization") != "Bearer "+AccessToken) {
				return refusal(http.StatusUnauthorized, "Request had invalid authentication credentials.")
			}
			return handler(r)
		})
	}
	return s
}

// Grants counts the access tokens given.
func (s *Server) Grants() int {
	return channeltest.Read(&s.Mu, func() int { return s.grants })
}

// Text returns what a message from the app says now.
func (s *Server) Text(name string) (text string, exists bool) {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	text, exists = s.texts[name]
	return text, exists
}

type object = map[string]any

type answer = wiretest.Answer

func refusal(status int, message string) answer {
	return wiretest.Reply(status, object{"error": object{"code": status, "message": message}})
}

func findDirect(r *http.Request) answer {
	if r.FormValue("name") != Ada {
		return refusal(http.StatusNotFound, "The specified direct message doesn't exist.")
	}
	return wiretest.OK(object{"name": AdaDM})
}

func (s *Server) download(r *http.Request) answer {
	if data, found := s.files[r.PathValue("name")]; found && r.FormValue("alt") == "media" {
		return wiretest.OK([]byte(data))
	}
	return refusal(http.StatusNotFound, "Not found")
}

func (s *Server) create(r *http.Request) answer {
	var m struct {
		Text, MarkupSyntax string
		Thread             struct{ Name string }
		CardsV2            []card
	}
	space, request := "spaces/"+r.PathValue("space"), r.FormValue("requestId")
	switch {
	case !wiretest.Decode(r, &m) || m.MarkupSyntax != chatSyntax || m.Text == "" || len(m.Text) > 32000, m.Thread.Name != "" && !strings.HasPrefix(m.Thread.Name, space+"/threads/"):
		return refusal(http.StatusBadRequest, "Invalid argument")
	case space != AdaDM && space != Club:
		return refusal(http.StatusForbidden, "This Chat app is not a member of this space.")
	case request != "" && s.requests[request] != "":
		return wiretest.OK(object{"name": s.requests[request]})
	}
	sent := Sent{Name: space + "/messages/" + s.newID(), Space: space, Text: m.Text}
	if strings.HasPrefix(r.FormValue("messageReplyOption"), "REPLY_MESSAGE_") && s.threads[m.Thread.Name] {
		sent.Thread = m.Thread.Name
	}
	s.cards[sent.Name] = m.CardsV2
	s.requests[request], s.texts[sent.Name], s.Sent = sent.Name, sent.Text, append(s.Sent, sent)
	return wiretest.OK(object{"name": sent.Name})
}

func (s *Server) change(r *http.Request) answer {
	var m struct {
		Text, MarkupSyntax string
		CardsV2            []card
	}
	mask := r.URL.Query().Get("updateMask")
	name := strings.TrimPrefix(r.URL.Path, "/v1/")
	switch _, exists := s.texts[name]; {
	case !exists:
		return refusal(http.StatusNotFound, "Message not found")
	case r.Method == http.MethodDelete:
		delete(s.texts, name)
	case !wiretest.Decode(r, &m) || m.MarkupSyntax != chatSyntax || mask != "text" && mask != "text,cards_v2":
		return refusal(http.StatusBadRequest, "Invalid argument")
	case mask != "text":
		s.texts[name], s.cards[name] = m.Text, m.CardsV2
	default:
		s.texts[name] = m.Text
	}
	return wiretest.OK(object{})
}

func (s *Server) newID() string {
	s.serial++
	return "Id" + strconv.Itoa(s.serial)
}
