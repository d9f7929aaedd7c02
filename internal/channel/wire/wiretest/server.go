// Package wiretest holds what the loopback servers of webhook platforms share.
package wiretest

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"pincer/internal/channel/channeltest"
	"pincer/internal/support/backoff"
)

// A Server is a platform's JSON API, which keeps each message that it accepts as a T.
type Server[T any] struct {
	*channeltest.Server

	// Mu guards the fields below it, and is held while a Handler runs.
	Mu      channeltest.Monitor
	Revoked bool
	Sent    []T
	faults  []Fault
	events  []Event

	t       testing.TB
	webhook string
	mux     *http.ServeMux
}

// A Handler answers one call.
type Handler = func(*http.Request) Answer

// An Answer has its Body sent as it is if that is []byte, and otherwise as JSON.
type Answer struct {
	Fault
	Body any
}

// A Fault makes one call fail. Without a Status, the server hangs up.
type Fault struct {
	Status     int
	Message    string
	RetryAfter time.Duration
	// Late lets the call take effect first.
	Late bool
}

// Reply returns an Answer.
func Reply(status int, body any) Answer { return Answer{Fault{Status: status}, body} }

// OK returns the Answer to a call that succeeded.
func OK(body any) Answer { return Reply(http.StatusOK, body) }

// NewServer starts a platform that posts its events to webhook.
func NewServer[T any](t testing.TB, webhook string) *Server[T] {
	s := &Server[T]{t: t, webhook: webhook, mux: http.NewServeMux()}
	s.Server = channeltest.NewServer(t, s.mux)
	var posting sync.WaitGroup
	posting.Go(s.postEvents)
	t.Cleanup(posting.Wait)
	return s
}

// Handle serves a pattern.
func (s *Server[T]) Handle(pattern string, handler Handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var a Answer
		s.Mu.Update(func() { a = handler(r) })
		if a.Status == 0 {
			panic(http.ErrAbortHandler)
		}
		if a.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(a.RetryAfter.Seconds())))
		}
		data, raw := a.Body.([]byte)
		if !raw {
			data, _ = json.Marshal(a.Body)
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(a.Status)
		_, _ = w.Write(data)
	})
}

// Sending applies FailNextSend to a handler. refusal words a fault as the platform would.
func (s *Server[T]) Sending(accept Handler, refusal func(status int, message string) Answer) Handler {
	return func(r *http.Request) Answer {
		if len(s.faults) == 0 {
			return accept(r)
		}
		fault := s.faults[0]
		s.faults = s.faults[1:]
		if fault.Late {
			accept(r)
		}
		return Answer{fault, refusal(fault.Status, fault.Message).Body}
	}
}

// Revoke refuses the account's credentials from now on.
func (s *Server[T]) Revoke() { s.Mu.Update(func() { s.Revoked = true }) }

// FailNextSend makes one send fail.
func (s *Server[T]) FailNextSend(fault Fault) {
	s.Mu.Update(func() { s.faults = append(s.faults, fault) })
}

// NextSent waits for the account's next message.
func (s *Server[T]) NextSent() T {
	s.t.Helper()
	return channeltest.Shift(s.t, &s.Mu, "a message from the account", &s.Sent)
}

// Decode reports whether the request holds JSON with no field that target lacks.
func Decode(r *http.Request, target any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return r.Header.Get("Content-Type") == "application/json" && decoder.Decode(target) == nil
}

// An Event makes the request for one attempt at delivery.
type Event func(redelivery bool) (http.Header, []byte)

// Enqueue returns at once. Events are delivered in order, each until it is acknowledged.
func (s *Server[T]) Enqueue(event Event) { s.Mu.Update(func() { s.events = append(s.events, event) }) }

// Try makes one request, and returns the answer. Without one, the status is zero.
func (s *Server[T]) Try(header http.Header, body []byte) (status int, answer string) {
	return channeltest.PostEvent(s.t.Context(), s.webhook, header, body)
}

func (s *Server[T]) postEvents() {
	const retryPause = 5 * time.Millisecond
	for s.Mu.Until(s.t.Context(), func() bool { return len(s.events) > 0 }) {
		event := channeltest.Read(&s.Mu, func() Event { return s.events[0] })
		for again := false; ; again = true {
			if status, _ := s.Try(event(again)); status == http.StatusOK {
				break
			}
			if !backoff.Sleep(s.t.Context(), retryPause) {
				return
			}
		}
		s.Mu.Update(func() { s.events = s.events[1:] })
	}
}
