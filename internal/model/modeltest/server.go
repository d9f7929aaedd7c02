// Package modeltest is a scripted, loopback server of OpenAI's chat completions.
//
//	model := modeltest.NewServer(t)
//	// Point the program under test at model.URL.
//	model.On("weather", modeltest.Reply{Status: 503}, modeltest.Reply{Text: "Sunny."})
//	request := model.Await("weather")
//
// Methods that take a cue apply to the requests whose last message contains it,
// so a script does not depend on the order in which chats are served. The empty
// cue matches every request. Call the methods that wait from the test's goroutine.
package modeltest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"pincer/internal/channel/channeltest"
)

// A Server answers "OK" until it is told otherwise.
type Server struct {
	// URL is the value for baseUrl.
	URL string

	t testing.TB

	mu       channeltest.Monitor
	respond  func(Request) Reply
	script   []scripted
	holds    []*hold
	requests []Request
	unread   []Request // those that Await has not returned
	open     int
}

type scripted struct {
	cue   string
	reply Reply
}

type hold struct{ cue string }

// NewServer starts a server that lasts as long as the test.
func NewServer(t testing.TB) *Server {
	s := &Server{t: t, respond: func(Request) Reply { return Reply{Text: "OK"} }}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.serve)
	server := httptest.NewServer(mux)
	s.URL = server.URL + "/v1"
	t.Cleanup(server.Close)
	return s
}

// Respond sets how requests are answered when no reply is scripted for them.
func (s *Server) Respond(respond func(Request) Reply) {
	s.mu.Update(func() { s.respond = respond })
}

// On gives the next requests with the cue these replies, one each.
func (s *Server) On(cue string, replies ...Reply) {
	s.mu.Update(func() {
		for _, reply := range replies {
			s.script = append(s.script, scripted{cue, reply})
		}
	})
}

// Hold keeps requests with the cue waiting, until release is called or the test ends.
func (s *Server) Hold(cue string) (release func()) {
	h := &hold{cue}
	s.mu.Update(func() { s.holds = append(s.holds, h) })
	release = sync.OnceFunc(func() {
		s.mu.Update(func() { s.holds = slices.DeleteFunc(s.holds, func(other *hold) bool { return other == h }) })
	})
	s.t.Cleanup(release)
	return release
}

// Await waits for the oldest request with the cue that it has not yet returned.
func (s *Server) Await(cue string) (request Request) {
	s.t.Helper()
	s.mu.Wait(s.t, fmt.Sprintf("a model request with %q", cue), func() bool {
		i := slices.IndexFunc(s.unread, func(r Request) bool { return r.has(cue) })
		if i >= 0 {
			request = s.unread[i]
			s.unread = slices.Delete(s.unread, i, i+1)
		}
		return i >= 0
	})
	return request
}

// Requests returns every request with the cue so far.
func (s *Server) Requests(cue string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !r.has(cue) })
}

// WaitIdle waits until every request has been answered or abandoned by its client.
func (s *Server) WaitIdle() {
	s.t.Helper()
	s.mu.Wait(s.t, "the model's requests to end", func() bool { return s.open == 0 })
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		Reply{Status: http.StatusBadRequest, Text: err.Error()}.refuse(w)
		return
	}
	var respond func(Request) Reply
	s.mu.Update(func() {
		s.requests, s.unread, respond = append(s.requests, request), append(s.unread, request), s.respond
		if i := slices.IndexFunc(s.script, func(line scripted) bool { return request.has(line.cue) }); i >= 0 {
			reply := s.script[i].reply
			respond = func(Request) Reply { return reply }
			s.script = slices.Delete(s.script, i, i+1)
		}
		s.open++
	})
	defer s.mu.Update(func() { s.open-- })

	free := func() bool { return !slices.ContainsFunc(s.holds, func(h *hold) bool { return request.has(h.cue) }) }
	if s.mu.Until(r.Context(), free) {
		respond(request).write(w, r, s.t.Context().Done())
	}
}

func (r Request) has(cue string) bool { return strings.Contains(r.Last(), cue) }
