package slack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/slack/slacktest"
	"pincer/internal/chat"
	"pincer/internal/support/secret"
)

// crabline is an emulator that others wrote, so it does not share our reading of the protocol.
type crabline struct {
	AdminToken, BotToken, SigningSecret string
	Endpoints                           struct{ AdminInboundURL, APIRoot string }
}

func startCrabline(t *testing.T) (c crabline) {
	program := os.Getenv("CRABLINE")
	if program == "" {
		t.Skip("set CRABLINE to the executable of @openclaw/crabline")
	}
	dir := t.TempDir()
	ready := filepath.Join(dir, "ready.json")
	cmd := exec.CommandContext(t.Context(), program, "--json", "serve", "slack", "--ready-file", ready)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	must(t, json.NewDecoder(output).Decode(new(any)))
	manifest, err := os.ReadFile(ready)
	must(t, err)
	must(t, json.Unmarshal(manifest, &c))
	return c
}

// say returns the callback that tells of a new message.
func (c crabline) say(t *testing.T, fields object) []byte {
	body, _ := json.Marshal(fields)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.Endpoints.AdminInboundURL, bytes.NewReader(body))
	must(t, err)
	req.Header = http.Header{"Authorization": {"Bearer " + c.AdminToken}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	var answer struct{ Event json.RawMessage }
	must(t, json.NewDecoder(resp.Body).Decode(&answer))
	return answer.Event
}

func TestAgainstCrabline(t *testing.T) {
	c := startCrabline(t)
	f := &fixture{t: t, host: channeltest.NewHost(t), settings: defaultSettings(), dir: t.TempDir()}
	f.settings.Mode, f.settings.APIRoot = httpMode, c.Endpoints.APIRoot
	f.settings.BotToken, f.settings.SigningSecret = secret.Value(c.BotToken), secret.Value(c.SigningSecret)
	f.start()
	ts := func(n int) string { return fmt.Sprintf("%d.%06d", time.Now().Unix(), n) }
	callback := c.say(t, object{"channel": "C0GENERAL", "user": "U0ADA", "text": "a &amp; b", "ts": ts(1)})
	f.request(slacktest.Sign(c.SigningSecret, time.Now(), callback), string(callback))
	msg := f.host.Next()
	want(t, []any{msg.Text, msg.Peer, msg.Team}, []any{"a & b", chat.Peer{Kind: chat.Channel, ID: "C0GENERAL"}, "TCRABLINE"})

	must(t, f.Send(t.Context(), chat.Outbound{To: msg.Origin, Text: "answer", ReplyTo: &chat.Quote{ID: msg.ID}}))
	must(t, f.Send(t.Context(), chat.Outbound{To: chat.Address{Chat: "U0ADA"}, Text: "aside"}))
	msg.Origin.Thread = msg.ID
	start, err := f.ThreadStart(t.Context(), msg)
	must(t, err)
	want(t, start.Text, "a & b")
	err = f.Send(t.Context(), chat.Outbound{To: chat.Address{Chat: "C0GENERAL", Thread: "1000000000.000001"}, Text: "astray"})
	want(t, channel.Classify(err).Kind, channel.Permanent)

	_ = f.conn.Stop()
	c.say(t, object{"channel": "C0GENERAL", "user": "U0ADA", "text": "missed", "ts": ts(900000)})
	want(t, f.start().host.Next().Text, "missed")

	f.settings.BotToken = "xoxb-wrong"
	want(t, channel.Classify(f.host.Start(newAdapter(*f.settings, channel.Account{Log: slog.New(slog.DiscardHandler)})).Wait()).Kind, channel.Unauthorized)
}
