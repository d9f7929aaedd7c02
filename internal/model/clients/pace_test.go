package clients_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/model"
)

// A dripping provider sends a letter each millisecond, into a buffer such as a socket has.
type dripping struct {
	start      time.Time
	sent, size int
	rest       strings.Reader
}

func (d *dripping) RoundTrip(*http.Request) (*http.Response, error) {
	d.start = time.Now()
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(d)}, nil
}

func (d *dripping) Read(p []byte) (int, error) {
	if d.rest.Len() == 0 && d.sent < d.size {
		time.Sleep(time.Until(d.start.Add(time.Duration(d.sent+1) * time.Millisecond)))
		due := min(int(time.Since(d.start).Milliseconds()), d.size)
		events := strings.Repeat(`data: {"choices":[{"delta":{"content":"a"}}]}`+"\n\n", due-d.sent)
		if due == d.size {
			events += "data: [DONE]\n\n"
		}
		d.rest.Reset(events)
		d.sent = due
	}
	return d.rest.Read(p)
}

func TestALongAnswerIsStreamedAtOnceAndThenInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider := &dripping{size: 10_000}
		var pieces []string
		_, err := clientsOver(provider)["completions"].Complete(t.Context(), offlineRequest(), func(d model.Delta) {
			if len(pieces) == 0 && provider.sent > 1 {
				t.Errorf("the first piece came only after %d had been sent", provider.sent)
			}
			pieces = append(pieces, d.Text)
		})
		if streamed := len(strings.Join(pieces, "")); err != nil || streamed != provider.size || len(pieces) > provider.size/5 {
			t.Errorf("%d letters were streamed in %d pieces: %v", streamed, len(pieces), err)
		}
	})
}
