package openai_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/model/openai"
	"pincer/internal/support/secret"
)

func complete(t *testing.T, silence time.Duration, handler http.HandlerFunc) (model.Response, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	provider := &config.Provider{ID: "p", BaseURL: server.URL + "/v1", Key: "key", Headers: map[string]secret.Value{"X-Team": "desk"}, Silence: silence}
	return openai.Completions{HTTP: model.NewHTTPClient()}.Complete(t.Context(), model.Request{
		Model: config.Model{Provider: provider, ID: "m", Efforts: []string{"high"}}, System: "rules", Thinking: "high",
		Messages: []model.Message{{Role: model.User, Text: "hi"}},
	}, func(model.Delta) {})
}

func TestTheRequest(t *testing.T) {
	_, err := complete(t, time.Hour, func(w http.ResponseWriter, r *http.Request) {
		var got, want any
		err := errors.Join(json.NewDecoder(r.Body).Decode(&got), json.Unmarshal([]byte(`{
			"model": "m", "stream": true, "stream_options": {"include_usage": true}, "reasoning_effort": "high",
			"messages": [{"role": "system", "content": "rules"}, {"role": "user", "content": "hi"}]}`), &want))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer key" || r.Header.Get("X-Team") != "desk" {
			t.Errorf("%s with %v", r.URL, r.Header)
		}
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnswersAndFailures(t *testing.T) {
	const hello = `data: {"choices":[{"delta":{"content":"Hello"}}]}` + "\n\n"
	const stop = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	for name, c := range map[string]struct {
		status       int
		header, body string
		text, err    string
		want         model.Error
	}{
		"comments, CRLF and reasoning": {body: ": ping\r\n\r\n" + `data:{"choices":[{"delta":{"reasoning_content":"hm","content":null}}]}` + "\r\n\r\n" + hello + "data: [DONE]", text: "Hello"},
		"an event over two lines":      {body: "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"Hi\"}}]}\n\n" + stop, text: "Hi"},
		"a server that cannot stream":  {header: "Content-Type: application/json", body: `{"choices":[{"message":{"content":"Whole"}}]}`, text: "Whole"},
		"a stream that stops short":    {body: hello, err: "ended before", want: model.Error{Temporary: true, Fault: model.Down}},
		"a stream cut inside an event": {body: hello + `data: {"choi`, err: "ended before", want: model.Error{Temporary: true, Fault: model.Down}},
		"an error inside the stream":   {body: hello + `data: {"error":{"message":"overloaded"}}` + "\n\n", err: "overloaded", want: model.Error{Temporary: true, Fault: model.Down}},
		"a malformed event":            {body: "data: <html>\n\n" + stop, err: "not a chat completion", want: model.Error{Fault: model.BadAddress}},
		"an event of countless values": {body: `data: {"choices":[` + strings.Repeat("{},", 1<<20) + "{}]}\n\n" + stop, err: "JSON values"},
		"an event without end":         {body: strings.Repeat("data: "+strings.Repeat("x", 1<<20)+"\n", 17), err: "larger than 16 MiB"},
		"a rate limit":                 {status: 429, header: "Retry-After: 7", err: "429", want: model.Error{Temporary: true, RetryAfter: 7 * time.Second, Fault: model.Throttled}},
		"no quota":                     {status: 429, body: `{"error":{"code":"insufficient_quota"}}`, err: "quota", want: model.Error{Fault: model.NoBalance}},
		"a bad key":                    {status: 401, body: "bad key", err: "401 Unauthorized: bad key", want: model.Error{Fault: model.BadKey}},
		"too long":                     {status: 400, body: `{"error":{"code":"context_length_exceeded"}}`, err: "400", want: model.Error{Overflow: true}},
		"a redirect":                   {status: 307, header: "Location: /elsewhere", err: "307", want: model.Error{Fault: model.BadAddress}},
	} {
		t.Run(name, func(t *testing.T) {
			response, err := complete(t, time.Hour, func(w http.ResponseWriter, _ *http.Request) {
				if key, value, ok := strings.Cut(c.header, ": "); ok {
					w.Header().Set(key, value)
				}
				w.WriteHeader(max(c.status, 200))
				_, _ = io.WriteString(w, c.body)
			})
			var got model.Error
			if failure, ok := errors.AsType[*model.Error](err); ok {
				got, got.Err = *failure, nil
			}
			if response.Text != c.text || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) || got != c.want {
				t.Errorf("got %q, %v, %#v", response.Text, err, got)
			}
		})
	}
}

func TestASilentProviderIsGivenUpOn(t *testing.T) {
	_, err := complete(t, time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	if err == nil || !strings.Contains(err.Error(), "models.providers.p.timeoutSeconds") {
		t.Errorf("got %v", err)
	}
}
