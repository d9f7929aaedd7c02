package server

import (
	"net/http"
	"strings"
	"testing"

	"pincer/internal/config/configtest"
	"pincer/internal/operator"
	"pincer/internal/operator/view"
)

func FuzzCompletionRequest(f *testing.F) {
	f.Add(`{"model":"openclaw/main","user":"A","messages":[{"role":"system","content":null},{"role":"user","content":"hi"}]}`)
	f.Add(`{"tools":[{}],"tool_choice":{"type":"function"},"messages":[{"role":"user","content":"hi"}]}`)
	f.Add(`{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}]}`)
	reader := view.Reader{Config: configtest.Load(f, `{}`)}
	f.Fuzz(func(t *testing.T, body string) {
		var req completionRequest
		if operator.Decode([]byte(body), &req) != nil {
			return
		}
		q, err := req.question(reader, http.Header{})
		if _, key, _ := reader.FullKey(q.Agent, q.SessionKey); err == nil && !strings.HasPrefix(string(key), "agent:main:openai") {
			t.Fatalf("a body alone reached the session %q", key)
		}
	})
}
