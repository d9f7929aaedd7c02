package telegramtest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Failure is a way for a call to go wrong. The call has no effect.
type Failure struct {
	Status int
	// Description is the Bot API's text. Without it the answer is an HTML page
	// that repeats the URL, as from a web server in front of the API.
	Description string
	RetryAfter  time.Duration

	migrateTo    int64
	hang, hangUp bool
}

// Common failures.
var (
	Unauthorized = Failure{Status: http.StatusUnauthorized, Description: "Unauthorized"}
	Blocked      = Failure{Status: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"}
	BadMarkup    = BadRequest(`can't parse entities: Unsupported start tag "" at byte offset 0`)
	BadGateway   = Failure{Status: http.StatusBadGateway}
	Conflict     = conflict("terminated by other getUpdates request; make sure that only one bot instance is running")
	// Hang reads the request and never answers.
	Hang = Failure{hang: true}
	// HangUp reads the request and closes the connection.
	HangUp = Failure{hangUp: true}

	notFound = Failure{Status: http.StatusNotFound, Description: "Not Found"}
)

// BadRequest is a 400 with the given reason.
func BadRequest(reason string) Failure {
	return Failure{Status: http.StatusBadRequest, Description: "Bad Request: " + reason}
}

// TooManyRequests is a 429 that asks for a pause of whole seconds.
func TooManyRequests(pause time.Duration) Failure {
	description := fmt.Sprintf("Too Many Requests: retry after %d", pause/time.Second)
	return Failure{Status: http.StatusTooManyRequests, Description: description, RetryAfter: pause}
}

func conflict(reason string) Failure {
	return Failure{Status: http.StatusConflict, Description: "Conflict: " + reason}
}

// FailNext makes the next calls of a method, such as "sendMessage", fail in turn.
func (b *Bot) FailNext(method string, failures ...Failure) {
	method = strings.ToLower(method)
	b.mu.Update(func() { b.failures[method] = append(b.failures[method], failures...) })
}

// Fail makes every call of a method fail until restore is called. A poll that
// is already open is not affected: see EndPoll.
func (b *Bot) Fail(method string, failure Failure) (restore func()) {
	method = strings.ToLower(method)
	b.mu.Update(func() { b.outages[method] = failure })
	return func() { b.mu.Update(func() { delete(b.outages, method) }) }
}

// Revoke refuses the bot's token from now on.
func (b *Bot) Revoke() {
	b.revoked.Store(true)
	b.mu.Update(func() { b.endPollLocked(Unauthorized) })
}

func (b *Bot) scriptedLocked(method string) *Failure {
	if queue := b.failures[method]; len(queue) > 0 {
		b.failures[method] = queue[1:]
		return &queue[0]
	}
	if failure, ok := b.outages[method]; ok {
		return &failure
	}
	return nil
}

func (f Failure) write(w http.ResponseWriter, r *http.Request) {
	if f.hang {
		<-r.Context().Done()
	}
	if f.hang || f.hangUp {
		panic(http.ErrAbortHandler)
	}
	parameters := object{}
	if seconds := int(f.RetryAfter / time.Second); seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		parameters["retry_after"] = seconds
	}
	if f.migrateTo != 0 {
		parameters["migrate_to_chat_id"] = f.migrateTo
	}
	if f.Description == "" {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(f.Status)
		_, _ = fmt.Fprintf(w, "<h1>%s</h1><p>%s</p>", http.StatusText(f.Status), r.URL.EscapedPath())
		return
	}
	body := object{"ok": false, "error_code": f.Status, "description": f.Description}
	if len(parameters) > 0 {
		body["parameters"] = parameters
	}
	writeJSON(w, f.Status, body)
}
