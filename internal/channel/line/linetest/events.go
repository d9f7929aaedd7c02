package linetest

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
)

// A Message is something that a person writes.
type Message struct {
	From    string
	In      string // a group or room, or empty for the direct chat
	Text    string
	Mention bool
	Quotes  string // a message's id
	// FileName makes it a file whose content is Text.
	FileName string
	Age      time.Duration
}

// Post queues a message for the webhook, and returns its id.
func (s *Server) Post(m Message) (id string) {
	in := cmp.Or(m.In, m.From)
	s.Mu.Update(func() {
		id = s.newMessage(in)
		s.replyTokens["r"+id] = in
		if m.FileName != "" {
			s.files[id] = m.Text
		}
	})
	content := object{"id": id, "type": "text", "text": m.Text, "quoteToken": "q" + id}
	if m.Mention {
		content["text"] = "@Crab " + m.Text
		content["mention"] = object{"mentionees": []object{{"type": "user", "index": 0, "length": 5, "userId": Bot, "isSelf": true}}}
	}
	if m.Quotes != "" {
		content["quotedMessageId"] = m.Quotes
	}
	if m.FileName != "" {
		content = object{"id": id, "type": "file", "fileName": m.FileName, "fileSize": len(m.Text)}
	}
	written := time.Now().Add(-m.Age).UnixMilli()
	s.Enqueue(func(redelivery bool) (http.Header, []byte) {
		body, _ := json.Marshal(object{"destination": Bot, "events": []object{{
			"type": "message", "mode": "active", "timestamp": written, "webhookEventId": "01E" + id, "replyToken": "r" + id,
			"deliveryContext": object{"isRedelivery": redelivery}, "message": content,
			"source": object{"type": kindOf(in), "userId": m.From, kindOf(in) + "Id": in},
		}}})
		return Sign(Secret, body), body
	})
	return id
}

// Sign returns the header with which LINE would post body.
func Sign(secret string, body []byte) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return http.Header{"Content-Type": {"application/json"}, "X-Line-Signature": {base64.StdEncoding.EncodeToString(mac.Sum(nil))}}
}
