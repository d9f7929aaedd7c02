package slack

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

const (
	// formType is the content type of a slash command or an interaction.
	formType        = "application/x-www-form-urlencoded"
	timestampHeader = "X-Slack-Request-Timestamp"
	// signatureLife limits how long a captured request can be replayed.
	signatureLife = 5 * time.Minute
)

func (s *session) serveHTTP(ctx context.Context) error {
	connect := func(ctx context.Context) error {
		s.connected(ctx)
		return nil
	}
	return wire.Webhook{Path: s.settings.WebhookPath, MaxBody: maxPayload, Screen: isRecent, Handle: s.handle, Connect: connect}.Serve(ctx, s.host)
}

func isRecent(header http.Header) bool {
	seconds, err := strconv.ParseInt(header.Get(timestampHeader), 10, 40)
	return err == nil && time.Since(time.Unix(seconds, 0)).Abs() <= signatureLife
}

func (s *session) handle(ctx context.Context, _ channel.Host, header http.Header, body []byte) (status int, reply any) {
	mac := hmac.New(sha256.New, []byte(trim(s.settings.SigningSecret)))
	fmt.Fprintf(mac, "v0:%s:%s", header.Get(timestampHeader), body)
	if !hmac.Equal([]byte(header.Get("X-Slack-Signature")), []byte("v0="+hex.EncodeToString(mac.Sum(nil)))) {
		return http.StatusUnauthorized, nil
	}
	if strings.HasPrefix(header.Get("Content-Type"), formType) {
		form, _ := url.ParseQuery(string(body)) // an empty command is refused
		if form.Has("payload") {
			msg, ok := s.fromInteraction(ctx, []byte(form.Get("payload")))
			if !ok {
				return http.StatusOK, nil
			}
			return wire.Acknowledge(s.deliver(ctx, msg)), nil
		}
		msg, refusal := s.fromCommand(ctx, command{
			Command: form.Get("command"), Text: form.Get("text"), User: form.Get("user_id"),
			Channel: form.Get("channel_id"), Team: form.Get("team_id"), Trigger: form.Get("trigger_id"),
		})
		if refusal != nil {
			return http.StatusOK, refusal
		}
		return wire.Acknowledge(s.deliver(ctx, msg)), nil
	}
	c := parseCallback(body)
	if c.Type == "url_verification" {
		return http.StatusOK, map[string]string{"challenge": c.Challenge}
	}
	if msg, ok := s.fromCallback(ctx, c); ok {
		return wire.Acknowledge(s.deliver(ctx, msg)), nil
	}
	return http.StatusOK, nil
}
