package line

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

const (
	// lookupTime is how long names may delay an answer that LINE waits two seconds for.
	lookupTime = time.Second
	// maxAge stops replays: a signature never expires, and the gateway knows an event's id for a week.
	maxAge = 6 * 24 * time.Hour
)

func (a *adapter) handle(ctx context.Context, host channel.Host, header http.Header, body []byte) (status int, reply any) {
	mac := hmac.New(sha256.New, []byte(a.settings.secret()))
	mac.Write(body)
	if !hmac.Equal([]byte(header.Get("X-Line-Signature")), base64.StdEncoding.AppendEncode(nil, mac.Sum(nil))) {
		a.warnings.Do(func() {
			a.account.Log.Warn("a webhook request has a missing or wrong signature", "remedy", "if it came from LINE, check channelSecret")
		})
		return http.StatusUnauthorized, nil
	}
	var callback struct{ Events []event }
	// A field of another type is left empty, and the rest is still read.
	if err := json.Unmarshal(body, &callback); err != nil {
		a.account.Log.Warn("a webhook request was not fully understood", "error", err)
	}

	deadline := time.Now().Add(lookupTime)
	var batch []chat.Inbound
	for _, e := range callback.Events {
		if e.Timestamp != 0 && time.Since(time.UnixMilli(e.Timestamp)) > maxAge {
			a.warnings.Do(func() {
				a.account.Log.Warn("an event more than six days old was skipped", "remedy", "if it was new, check this machine's clock")
			})
			continue
		}
		msg, ok := e.inbound(a.self.Load().ID)
		switch {
		case !ok:
			continue
		case msg.Deleted:
			a.recent.Remove(messageKey{msg.Origin.Chat, msg.ID})
		default:
			a.addNames(ctx, deadline, &msg, e.Source)
			a.note(&msg, &e)
		}
		batch = append(batch, msg)
	}
	return wire.Acknowledge(wire.Receive(ctx, host, batch...)), struct{}{}
}

// note completes msg's quote, and keeps what an answer will need. It must
// come before Receive, which may start that answer.
func (a *adapter) note(msg *chat.Inbound, e *event) {
	in := msg.Origin.Chat
	if msg.Quote != nil {
		msg.Quote = new(a.recall(in, msg.Quote.ID).Quote)
		msg.Quote.Ours = a.ours.Has(msg.Quote.ID)
	}
	quote := chat.Quote{ID: msg.ID, Sender: msg.Sender, Text: msg.Text, Attachments: msg.Attachments}
	a.recent.Add(messageKey{in, msg.ID}, quotable{quote, e.Message.QuoteToken})
	// A redelivery's token may have been used already.
	if e.ReplyToken != "" && !e.DeliveryContext.IsRedelivery {
		a.sendModes.offer(in, e.ReplyToken, msg.Time)
	}
}
