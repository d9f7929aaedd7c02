package telegramtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// WaitEdited waits until a message from the bot reads text.
func (b *Bot) WaitEdited(sent Sent, text string) {
	b.server.t.Helper()
	b.mu.Wait(b.server.t, fmt.Sprintf("message %d to read %q", sent.ID, text), func() bool {
		now := b.ownLocked(sent.Chat, sent.ID)
		return now != nil && now.Text == text
	})
}

// ownLocked returns a message from the bot, or nil if it is not or no longer there.
func (b *Bot) ownLocked(chat, id int64) *Sent {
	if i := slices.IndexFunc(b.sent, func(s Sent) bool { return s.Chat == chat && s.ID == id && !s.Deleted }); i >= 0 {
		return &b.sent[i]
	}
	return nil
}

func (b *Bot) editTextLocked(p Params) (any, *Failure) {
	h, failure := b.chatLocked(p)
	if failure != nil {
		return nil, failure
	}
	sent := b.ownLocked(h.ID, p.Int("message_id"))
	next, failure := readText(p)
	switch {
	case failure != nil:
		return nil, failure
	case sent == nil:
		return nil, new(BadRequest("message to edit not found"))
	case sent.File != nil:
		return nil, new(BadRequest("there is no text in the message to edit"))
	case next.Text == sent.Text && next.HTML == sent.HTML && next.NoPreview == sent.NoPreview && slices.Equal(next.Buttons, sent.Buttons):
		return nil, new(BadRequest("message is not modified: specified new message content and reply markup are exactly the same"))
	}
	sent.Text, sent.HTML, sent.NoPreview, sent.Buttons = next.Text, next.HTML, next.NoPreview, next.Buttons
	msg := maps.Clone(h.message(sent.ID))
	setKeyboard(msg, p)
	msg["text"], h.messages[sent.ID-1] = sent.Text, msg
	return json.RawMessage(encode(msg)), nil
}

func (b *Bot) deleteLocked(p Params) (any, *Failure) {
	h, failure := b.chatLocked(p)
	if failure != nil {
		return nil, failure
	}
	sent := b.ownLocked(h.ID, p.Int("message_id"))
	if sent == nil {
		return nil, new(BadRequest("message to delete not found"))
	}
	sent.Deleted, h.messages[sent.ID-1] = true, nil
	return true, nil
}
