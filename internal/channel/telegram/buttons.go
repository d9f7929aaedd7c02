package telegram

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"pincer/internal/chat"
)

const (
	// answerTimeout keeps the answers to a batch of presses from holding up later updates.
	answerTimeout = 3 * time.Second
	deadButton    = "This button no longer works. Type your answer instead."
)

// A keyboard is the rows of buttons under a message.
type keyboard struct {
	Rows [][]button `json:"inline_keyboard"`
}

type button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// keyboardOf gives each button a row, because a phone cuts the labels of buttons that share one.
func keyboardOf(buttons []chat.Button) (k keyboard) {
	for _, b := range buttons {
		k.Rows = append(k.Rows, []button{{Label: b.Label, Data: b.Reply}})
	}
	return k
}

// A press is what the Bot API calls a CallbackQuery.
type press struct {
	ID      string  `json:"id"`
	From    user    `json:"from"`
	Message message `json:"message"`
	Data    string  `json:"data"`
}

// offered reports whether p names a button on a message from the bot. A client can send any data that it likes.
func (bot identity) offered(p *press) bool {
	m := &p.Message
	// A channel's posts name no author, but Telegram tells of a press only to the bot that made the button.
	ours := m.From.person().ID == bot.ID || m.Chat.Type == "channel"
	if !ours || m.forwarded() || m.Chat.ID == 0 || p.ID == "" || p.From.ID == 0 || p.Data == "" {
		return false
	}
	return slices.ContainsFunc(slices.Concat(m.Keyboard.Rows...), func(b button) bool { return b.Data == p.Data })
}

// pressed returns a press as a message to the bot. It has no ID, since the chat shows nothing for it.
func (bot identity) pressed(p *press) chat.Inbound {
	msg := p.Message.place()
	msg.EventID, msg.Time = bot.ID+":press:"+p.ID, time.Now()
	msg.Sender, msg.Text, msg.Mentions = p.From.person(), p.Data, []string{bot.ID}
	return msg
}

// answerPresses stops the spinner on each pressed button. It is for updates that the host has stored.
func answerPresses(ctx context.Context, api *client, log *slog.Logger, bot identity, updates []update) {
	var deadline time.Time
	for i := range updates {
		p := updates[i].Press
		if p == nil {
			continue
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(answerTimeout)
		}
		params := map[string]string{"callback_query_id": p.ID}
		if !bot.offered(p) {
			params["text"] = deadButton
		}
		req := api.jsonRequest("answerCallbackQuery", params)
		req.timeout = time.Until(deadline)
		if err := api.do(ctx, req, nil); err != nil {
			log.Debug("a button's press could not be answered", "error", err)
		}
	}
}
