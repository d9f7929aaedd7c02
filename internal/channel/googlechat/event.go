package googlechat

import (
	"cmp"
	"strings"
	"time"

	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

// An event has a Type, or else is an add-on's and has its payload under Chat.
type event struct {
	Type    string
	User    user
	Space   space
	Message message
	Chat    struct {
		User                              user
		MessagePayload, AppCommandPayload *payload
	}
}

type payload struct {
	Space   space
	Message message
}

type user struct{ Name, DisplayName, Type string }

type space struct {
	Name, DisplayName                    string
	Type, SpaceType, SpaceThreadingState string
	SingleUserBotDM                      bool
}

// direct is false for a direct message between two people, where the other could read the answer.
func (s space) direct() bool { return s.SingleUserBotDM || s.SpaceType == "" && s.Type == "DM" }

// threaded reports whether the answer to any message belongs in a thread under it.
func (s space) threaded() bool {
	return (s.SpaceType == "SPACE" || s.SpaceType == "" && s.Type == "ROOM") && s.SpaceThreadingState != "UNTHREADED_MESSAGES"
}

type message struct {
	Name, CreateTime   string
	Sender             user
	Text, ArgumentText string
	Thread             thread
	ThreadReply        bool
	Annotations        []struct{ UserMention struct{ User user } }
	Attachment         []struct {
		ContentName, ContentType string
		AttachmentDataRef        struct{ ResourceName string }
	}
	QuotedMessageMetadata struct {
		Name                  string
		QuotedMessageSnapshot struct{ Sender, Text string }
	}
	MatchedURL, SlashCommand, PrivateMessageViewer *struct{}
}

type thread struct {
	Name string `json:"name"`
}

// written returns the message that the event reports as new. A mention can be what adds an app to a space.
func (e *event) written() (p payload, by user) {
	if addOn := cmp.Or(e.Chat.MessagePayload, e.Chat.AppCommandPayload); addOn != nil {
		return *addOn, cmp.Or(addOn.Message.Sender, e.Chat.User)
	}
	if e.Type == "MESSAGE" || e.Type == "ADDED_TO_SPACE" {
		return payload{e.Space, e.Message}, cmp.Or(e.Message.Sender, e.User)
	}
	return payload{}, user{}
}

func (e *event) inbound(botUser string) (chat.Inbound, bool) {
	p, by := e.written()
	in, m := p.Space, &p.Message
	// Others in a space cannot see a slash command, so they must not see its answer.
	hidden := !in.direct() && (m.SlashCommand != nil || m.PrivateMessageViewer != nil || e.Chat.AppCommandPayload != nil)
	if m.Name == "" || !isName(in.Name, "spaces") || !isName(by.Name, "users") || hidden {
		return chat.Inbound{}, false
	}
	msg := chat.Inbound{
		Origin: chat.Address{Chat: in.Name}, ID: m.Name, EventID: m.Name,
		Peer: chat.Peer{Kind: chat.Group, ID: in.Name}, Subject: in.DisplayName,
		Sender: chat.Person{ID: strings.ToLower(by.Name), Name: by.DisplayName, Bot: by.Type == "BOT"},
		Text:   m.Text, Attachments: m.attachments(), Quote: m.quote(),
		Echo: by.Name == selfName || by.Name == botUser,
	}
	if msg.Time.UnmarshalText([]byte(m.CreateTime)) != nil {
		msg.Time = time.Now()
	}
	if in.direct() {
		msg.Peer = chat.Peer{Kind: chat.Direct, ID: msg.Sender.ID}
	}
	// The thread goes in Chat. Every message starts one, so in Origin.Thread each would start a session too.
	if (m.ThreadReply || in.threaded()) && isThreadOf(in.Name, m.Thread.Name) {
		msg.Origin.Chat = m.Thread.Name
	}
	for _, note := range m.Annotations {
		// Chat sends an app only what mentions it, or has a link that it previews.
		if who := note.UserMention.User; who.Name == cmp.Or(botUser, selfName) || botUser == "" && who.Type == "BOT" && m.MatchedURL == nil {
			msg.Mentions = append(msg.Mentions, selfName)
			msg.Text = cmp.Or(strings.TrimSpace(m.ArgumentText), m.Text)
		} else if who.Name != "" {
			msg.Mentions = append(msg.Mentions, who.Name)
		}
	}
	return msg, msg.Text != "" || msg.Attachments != nil
}

func isThreadOf(space, thread string) bool {
	return isName(thread, "spaces", "threads") && strings.HasPrefix(thread, space+"/")
}

func (m *message) quote() *chat.Quote {
	quoted := m.QuotedMessageMetadata
	if quoted.Name == "" {
		return nil
	}
	// The snapshot names its author without an id.
	return &chat.Quote{ID: quoted.Name, Sender: chat.Person{Name: quoted.QuotedMessageSnapshot.Sender}, Text: quoted.QuotedMessageSnapshot.Text}
}

// attachments gives a Drive file no Ref.
func (m *message) attachments() []chat.Attachment {
	var found []chat.Attachment
	for _, file := range m.Attachment {
		found = append(found, chat.Attachment{Kind: wire.MediaKind(file.ContentType), MIME: file.ContentType, Name: file.ContentName, Ref: file.AttachmentDataRef.ResourceName})
	}
	return found
}
