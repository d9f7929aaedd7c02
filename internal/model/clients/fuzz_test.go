package clients_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"pincer/internal/model"
)

type canned string

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(c)))}, nil
}

func FuzzWhateverIsAnsweredCanBeSentBack(f *testing.F) {
	f.Add(chatCall + finish("tool_calls"))
	f.Add(responsesCall + `{"type":"response.completed"}`)
	f.Add(anthropicCall + `{"type":"message_stop"}`)
	f.Add(`{"message":{"thinking":"a","tool_calls":[{"function":{"arguments":null}}]},"done":true}`)
	f.Fuzz(func(t *testing.T, script string) {
		for name, client := range clientsOver(canned("data:" + strings.ReplaceAll(script, "\n", "\n\ndata:"))) {
			if name == "ollama" {
				client = clientsOver(canned(script))[name]
			}
			req := offlineRequest(hi)
			r, err := client.Complete(t.Context(), req, func(model.Delta) {})
			if err != nil || len(r.Calls) == 0 {
				continue
			}
			req.Messages = afterCall(r.Calls[0], r.Thought)
			if _, err := client.Complete(t.Context(), req, func(model.Delta) {}); err != nil || r.Calls[0].ID == "" {
				t.Errorf("%s: after %+v: %v", name, r, err)
			}
		}
	})
}
