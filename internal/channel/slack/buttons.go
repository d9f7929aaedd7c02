package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"

	"pincer/internal/chat"
)

// A block is a row of buttons. Blocks of other types read as having none.
type block struct {
	Type     string   `json:"type"`
	Elements []button `json:"elements"`
}

type button struct {
	Type  string    `json:"type"`
	Label plainText `json:"text"`
	Value string    `json:"value"`
}

type plainText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// setButtons puts them in an attachment. Among the message's own blocks they
// would hide its text, which would have to be cut into blocks of 3,000 characters.
func setButtons(params url.Values, buttons []chat.Button) {
	if len(buttons) == 0 {
		return
	}
	row := block{Type: "actions"}
	for _, b := range buttons {
		row.Elements = append(row.Elements, button{Type: "button", Label: plainText{"plain_text", b.Label}, Value: b.Reply})
	}
	cards, _ := json.Marshal([]map[string][]block{{"blocks": {row}}}) // strings always encode
	params.Set("attachments", string(cards))
}

// An interaction is someone's use of a control, such as a button.
type interaction struct {
	Type    string
	Team    struct{ ID string }
	Channel struct{ ID string }
	User    struct {
		ID   string
		Team string `json:"team_id"`
	}
	Message struct {
		event
		Cards []struct{ Blocks []block } `json:"attachments"`
	}
	Actions []struct {
		Value string
		TS    string `json:"action_ts"`
	}
}

// offers reports whether the message has a button with a value. That of a press comes from the sender's client.
func (i *interaction) offers(value string) bool {
	for _, card := range i.Message.Cards {
		for _, row := range card.Blocks {
			if slices.ContainsFunc(row.Elements, func(b button) bool { return b.Type == "button" && b.Value == value }) {
				return value != ""
			}
		}
	}
	return false
}

// fromInteraction returns false for anything but the press of a button on a message from this bot.
func (s *session) fromInteraction(ctx context.Context, payload []byte) (chat.Inbound, bool) {
	var i interaction
	_ = json.Unmarshal(payload, &i) // other controls give the same field names other types
	r, on := s.reader(ctx, s.me), &i.Message.event
	if i.Type != "block_actions" || len(i.Actions) != 1 || !r.isOurs(on) || !i.offers(i.Actions[0].Value) ||
		!isID(i.User.ID, userKinds) || !isID(i.Channel.ID, roomKinds+directKinds) {
		return chat.Inbound{}, false
	}
	// A press does not say whether it is in a group DM, which has rules of its own.
	if isID(i.Channel.ID, roomKinds) && r.room(i.Channel.ID) == (room{}) {
		s.account.Log.Warn("a button's press was skipped because its room could not be looked up", "chat", i.Channel.ID)
		return chat.Inbound{}, false
	}
	// The bot's own message shows that the room is this workspace's, whichever one the sender is from.
	team, _ := s.me.team(cmp.Or(i.Team.ID, i.User.Team), true)
	msg := r.convert(&event{User: i.User.ID, Channel: i.Channel.ID, TS: on.TS, ThreadTS: on.ThreadTS}, team)
	action := i.Actions[0]
	msg.ID, msg.EventID, msg.Time = "", "press:"+i.User.ID+" "+action.TS, timeOf(action.TS)
	msg.Text, msg.Mentions = action.Value, []string{s.me.self().ID}
	return msg, true
}
