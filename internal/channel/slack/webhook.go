package slack

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// signatureLife bounds the replay of a request that was overheard.
const signatureLife = 5 * time.Minute

func (s *session) serveHTTP(ctx context.Context) error {
	// Requests hold this for reading, so none is handled before Connected or after Run.
	var gate sync.RWMutex
	gate.Lock()
	stop, err := s.host.Webhook("", s.settings.WebhookPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, ok := s.authenticate(w, r)
		if !ok {
			return
		}
		gate.RLock()
		defer gate.RUnlock()
		// The request's own context ends when Slack stops waiting, after three seconds.
		if ctx.Err() != nil || s.answer(ctx, w, r.Header.Get("Content-Type"), body) != nil {
			http.Error(w, "try again later", http.StatusServiceUnavailable)
		}
	}))
	if err != nil {
		return &channel.Error{Err: err, Remedy: "give each account a webhookPath of its own"}
	}
	s.connected(ctx)
	gate.Unlock()
	<-ctx.Done()
	stop()
	gate.Lock()
	defer gate.Unlock()
	return ctx.Err()
}

// authenticate returns the body of a request that Slack has signed, and answers any other.
func (s *session) authenticate(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if r.Method != http.MethodPost {
		http.Error(w, "only POST is allowed", http.StatusMethodNotAllowed)
		return nil, false
	}
	stamp := r.Header.Get("X-Slack-Request-Timestamp")
	if seconds, err := strconv.ParseInt(stamp, 10, 40); err != nil || time.Since(time.Unix(seconds, 0)).Abs() > signatureLife {
		http.Error(w, "the timestamp is missing or stale", http.StatusUnauthorized)
		return nil, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if err != nil {
		http.Error(w, "the body is cut off or too large", http.StatusRequestEntityTooLarge)
		return nil, false
	}
	mac := hmac.New(sha256.New, []byte(trim(s.settings.SigningSecret)))
	fmt.Fprintf(mac, "v0:%s:%s", stamp, body)
	if !hmac.Equal([]byte(r.Header.Get("X-Slack-Signature")), []byte("v0="+hex.EncodeToString(mac.Sum(nil)))) {
		http.Error(w, "the signature is missing or wrong", http.StatusUnauthorized)
		return nil, false
	}
	return body, true
}

// answer writes nothing if it returns an error.
func (s *session) answer(ctx context.Context, w http.ResponseWriter, contentType string, body []byte) error {
	var msg chat.Inbound
	var ok bool
	var reply any
	if strings.HasPrefix(contentType, formType) {
		form, _ := url.ParseQuery(string(body)) // an empty command is refused
		var refusal *notice
		msg, refusal = s.fromCommand(ctx, command{
			Command: form.Get("command"), Text: form.Get("text"), User: form.Get("user_id"),
			Channel: form.Get("channel_id"), Team: form.Get("team_id"), Trigger: form.Get("trigger_id"),
		})
		ok, reply = refusal == nil, refusal
	} else if c := parseCallback(body); c.Type == "url_verification" {
		reply = map[string]string{"challenge": c.Challenge}
	} else {
		msg, ok = s.fromCallback(ctx, c)
	}
	if ok {
		return s.deliver(ctx, msg)
	}
	if reply != nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // nobody is left to tell
	}
	return nil
}
