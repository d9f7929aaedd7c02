package slack

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"pincer/internal/chat"
)

// An event is a message or app_mention event, or a message from a chat's history.
type event struct {
	Type        string `json:"type"`
	Subtype     string `json:"subtype"`
	Channel     string `json:"channel"`
	ChannelType string `json:"channel_type"`
	TS          string `json:"ts"`
	ThreadTS    string `json:"thread_ts"`
	RootAuthor  string `json:"parent_user_id"`
	User        string `json:"user"`
	Bot         string `json:"bot_id"`
	BotName     string `json:"username"`
	Text        string `json:"text"`
	Files       []file `json:"files"`
	// Cards hold forwarded messages, and often all that another app has to say.
	Cards []struct {
		Text      string `json:"text"`
		Fallback  string `json:"fallback"`
		Forwarded bool   `json:"is_share"`
	} `json:"attachments"`
	Edited struct {
		TS string `json:"ts"`
	} `json:"edited"`
	// Message and Previous are set in a message_changed.
	Message  *event `json:"message"`
	Previous *event `json:"previous_message"`
}

// A reader converts the messages of one event.
type reader struct {
	me   *identity
	user func(id string) string // the name, or ""
	room func(id string) room
}

// reader shares one deadline among its look-ups, since Slack waits
// three seconds for an acknowledgement.
func (a *adapter) reader(ctx context.Context, me *identity) reader {
	const lookupTime = 1500 * time.Millisecond
	until := time.Now().Add(lookupTime)
	return reader{
		me: me,
		user: func(id string) string {
			u := lookUp(ctx, until, a, a.users, "users.info", "user", id)
			return cmp.Or(u.Profile.Display, u.Profile.Real, u.Name)
		},
		room: func(id string) room { return lookUp(ctx, until, a, a.rooms, "conversations.info", "channel", id) },
	}
}

// inbound returns false for anything but words or files from someone.
func (r reader) inbound(e *event, team string) (chat.Inbound, bool) {
	if e.Type != "message" && e.Type != "app_mention" {
		return chat.Inbound{}, false
	}
	if e.Subtype == "message_changed" {
		// A new link preview or reply count is also reported as a change.
		if e.Message == nil || e.Message.Edited.TS == "" || e.Previous != nil && e.Previous.Text == e.Message.Text {
			return chat.Inbound{}, false
		}
		e.Message.Channel, e.Message.ChannelType = e.Channel, e.ChannelType
		e = e.Message
	}
	switch e.Subtype {
	case "", "file_share", "thread_broadcast", "bot_message", "me_message":
	default:
		return chat.Inbound{}, false
	}
	if !isID(e.Channel, roomKinds+directKinds) || !isTimestamp(e.TS) || e.User == "" && e.Bot == "" {
		return chat.Inbound{}, false
	}
	// A mention does not say whether it is in a group DM, which has rules of its own. Its message event does.
	if e.Type == "app_mention" && isID(e.Channel, roomKinds) && r.room(e.Channel) == (room{}) {
		return chat.Inbound{}, false
	}
	msg := r.convert(e, team)
	return msg, msg.Text != "" || len(msg.Attachments) > 0
}

func (r reader) convert(e *event, team string) chat.Inbound {
	// The event's own id would differ between a message and its app_mention.
	msg := chat.Inbound{
		Origin: chat.Address{Chat: e.Channel}, ID: e.TS, EventID: e.TS, Time: timeOf(e.TS), Team: team,
		Sender: r.author(e), Echo: r.isOurs(e), Attachments: attachments(e.Files),
	}
	if e.Edited.TS != "" {
		msg.Edited, msg.EventID = true, e.TS+" edited "+e.Edited.TS
	}
	msg.Peer = chat.Peer{Kind: chat.Channel, ID: e.Channel}
	if isID(e.Channel, directKinds) {
		msg.Peer, msg.PeerAliases = chat.Peer{Kind: chat.Direct, ID: cmp.Or(e.User, e.Bot)}, []string{msg.Sender.ID}
	} else if place := r.room(e.Channel); place.Group || e.ChannelType == "mpim" {
		msg.Peer.Kind = chat.Group
	} else if place.Name != "" {
		msg.Subject = "#" + place.Name
	}
	if e.ThreadTS != "" && e.ThreadTS != e.TS {
		msg.Origin.Thread = e.ThreadTS
		if e.RootAuthor == r.me.User {
			msg.Quote = &chat.Quote{ID: e.ThreadTS, Sender: r.me.self().Person, Ours: true}
		}
	}
	msg.Text, msg.Mentions = r.decode(e.words())
	for _, card := range e.Cards {
		if card.Forwarded {
			// Unlike a reply, a forward is part of what the sender says.
			forwarded, _ := r.decode(card.Text)
			msg.Text += "\n> " + strings.ReplaceAll(forwarded, "\n", "\n> ")
		}
	}
	return msg
}

func (e *event) words() string {
	if e.Text != "" || e.Bot == "" {
		return e.Text
	}
	var cards []string
	for _, card := range e.Cards {
		cards = append(cards, cmp.Or(card.Text, card.Fallback))
	}
	return strings.Join(cards, "\n")
}

func (r reader) isOurs(e *event) bool { return e.User == r.me.User || e.Bot != "" && e.Bot == r.me.Bot }

func (r reader) author(e *event) chat.Person {
	return chat.Person{
		ID:   strings.ToLower(cmp.Or(e.User, e.Bot)),
		Name: cmp.Or(r.name(e.User), e.BotName),
		Bot:  e.Bot != "" || e.Subtype == "bot_message" || e.User == "USLACKBOT" || e.User == "USLACK",
	}
}

func (r reader) name(user string) string {
	switch {
	case user == r.me.User:
		return r.me.Name
	case isID(user, userKinds):
		return r.user(user)
	}
	return ""
}

func timeOf(ts string) time.Time {
	seconds, err := strconv.ParseFloat(ts, 64)
	if err != nil || seconds > 1e11 {
		return time.Time{}
	}
	return time.UnixMilli(int64(seconds * 1000))
}
