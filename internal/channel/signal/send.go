package signal

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pincer/internal/chat"
)

// Send attaches no preview. On Signal only the sender makes one, so nothing fetches the links.
func (a *adapter) Send(ctx context.Context, msg chat.Outbound) error {
	p := paramsFor(msg.To)
	switch {
	case msg.File != nil:
		uri, err := dataURI(msg.File)
		if err != nil {
			return err
		}
		p["attachments"] = []string{uri}
	case msg.Plain:
		p["message"] = msg.Text
	default:
		c := compose(msg.Text, a.membersOf(ctx, msg.To))
		p["message"], p["textStyle"], p["mention"] = c.text, c.styles, c.mentions
	}
	if q := msg.ReplyTo; q != nil && q.Sender.ID != "" {
		if sentAt, err := strconv.ParseInt(q.ID, 10, 64); err == nil {
			p["quoteTimestamp"], p["quoteAuthor"], p["quoteMessage"] = sentAt, recipient(stableID(q.Sender)), q.Text
		}
	}
	if msg.Silent {
		p["noUrgent"] = true
	}
	var sent receipt
	if err := a.call(ctx, "send", p, &sent); err != nil {
		return err
	}
	if failure := sent.failure(); failure != nil { // older daemons call this a success
		return failure
	}
	if err := a.sent.Add(strconv.FormatInt(sent.Timestamp, 10)); err != nil {
		a.log.Warn("the id of a sent message could not be saved", "error", err)
	}
	return nil
}

// membersOf asks only once there is a mention to check. Mentioning an outsider
// would make signal-cli look them up, and fail if they are not on Signal.
func (a *adapter) membersOf(ctx context.Context, to chat.Address) func(id string) bool {
	members := sync.OnceValue(func() []chat.Person {
		if !strings.HasPrefix(to.Chat, groupPrefix) {
			return nil
		}
		info, _ := a.GroupInfo(ctx, to) // without it, a mention stays text
		return info.Members
	})
	return func(id string) bool {
		return slices.ContainsFunc(members(), func(p chat.Person) bool { return p.Is(id) })
	}
}

func (a *adapter) Typing(ctx context.Context, to chat.Address) error {
	return a.call(ctx, "sendTyping", paramsFor(to), nil)
}

func (a *adapter) React(ctx context.Context, msg chat.Inbound, emoji string) error {
	sentAt, err := strconv.ParseInt(msg.ID, 10, 64)
	if err != nil {
		return err
	}
	p := paramsFor(msg.Origin)
	p["emoji"], p["targetAuthor"], p["targetTimestamp"] = emoji, recipient(stableID(msg.Sender)), sentAt
	return a.call(ctx, "sendReaction", p, nil)
}

// MarkRead implements channel.ReadMarker. A receipt goes to the author, also in a group.
func (a *adapter) MarkRead(ctx context.Context, msg chat.Inbound) error {
	sentAt, err := strconv.ParseInt(msg.ID, 10, 64)
	if err != nil || msg.Sender.Is(a.self.ID) {
		return err
	}
	return a.call(ctx, "sendReceipt", params{"recipient": recipient(stableID(msg.Sender)), "targetTimestamp": []int64{sentAt}, "type": "read"}, nil)
}

func paramsFor(to chat.Address) params {
	if id, ok := strings.CutPrefix(to.Chat, groupPrefix); ok {
		return params{"groupId": []string{id}}
	}
	if name, ok := strings.CutPrefix(to.Chat, usernamePrefix); ok {
		return params{"username": []string{name}}
	}
	return params{"recipient": []string{recipient(to.Chat)}}
}
