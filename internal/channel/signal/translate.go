package signal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

// errNothingSaid is for receipts, reactions, typing and the like.
var errNothingSaid = errors.New("it says nothing")

// A translator turns signal-cli's events into the gateway's messages.
type translator struct {
	self   chat.Person
	ours   func(messageID string) bool
	nameOf func(personID string) string
	rankOf func(group chat.Address, who chat.Person) chat.Rank
	edits  edits
	// files holds the attachments of recent messages, of which a quote has at most a thumbnail.
	files *lru.Cache[revision, []chat.Attachment]
	polls *wire.SentPolls
}

const maxRevisions = 4096

func (t translator) translate(e *event) (chat.Inbound, error) {
	if e.Exception != nil {
		return chat.Inbound{}, fmt.Errorf("signal-cli could not read it (%.80s)", e.Exception.Type)
	}
	sender := e.Envelope.source()
	fromSelf := t.isSelf(sender)
	body, edited, peer := e.Envelope.DataMessage, e.Envelope.EditMessage, sender
	if sent := e.Envelope.SyncMessage.SentMessage; sent != nil && fromSelf {
		body, edited, peer = &sent.content, sent.EditMessage, address{sent.DestinationNumber, sent.DestinationUUID}.person("")
	}
	if edited != nil {
		body = &edited.DataMessage
	}
	if body == nil {
		return chat.Inbound{}, errNothingSaid
	}
	body.Message = cmp.Or(body.Message, body.shared())
	if body.Message == "" && len(body.Attachments) == 0 && body.Sticker == nil && body.PollVote == nil && body.deletes() == 0 {
		return chat.Inbound{}, errNothingSaid
	}

	sentAt := cmp.Or(body.Timestamp, e.Envelope.Timestamp)
	id := strconv.FormatInt(sentAt, 10)
	// Senders choose their timestamps, so the event's id names the sender. Otherwise one
	// could make another's message look like a duplicate.
	msg := chat.Inbound{ID: id, EventID: id + " " + stableID(sender), Time: time.UnixMilli(sentAt), Sender: sender, Echo: fromSelf && t.ours(id)}
	if msg.Time.Year() < 2000 || msg.Time.Year() > 9000 {
		msg.Time = time.Now()
	}
	if group := body.GroupInfo; group != nil {
		msg.Peer, msg.Subject = chat.Peer{Kind: chat.Group, ID: group.GroupID}, group.GroupName
		msg.Origin.Chat = groupPrefix + group.GroupID
	} else {
		msg.Peer, msg.PeerAliases = chat.Peer{Kind: chat.Direct, ID: peer.ID}, peer.Aliases
		msg.Origin.Chat = stableID(peer)
	}
	if sender.ID == "" || msg.Peer.ID == "" {
		return chat.Inbound{}, errors.New("it does not say who sent it, or where")
	}

	if target := body.deletes(); target != 0 {
		first := t.edits.original(revision{msg.Origin.Chat, target})
		t.files.Remove(revision{msg.Origin.Chat, first})
		deletion := wire.OwnDeletion(msg, strconv.FormatInt(first, 10))
		if body.AdminDelete.TargetSentTimestamp != 0 {
			deletion.Rank = t.rankOf(msg.Origin, sender)
		}
		return deletion, nil
	}
	if body.PollVote != nil {
		return t.vote(msg, body.PollVote)
	}
	msg.Text, msg.Mentions = t.showMentions(body.Message, body.Mentions)
	if edited != nil {
		first := t.edits.original(revision{msg.Origin.Chat, edited.TargetSentTimestamp})
		t.edits.add(revision{msg.Origin.Chat, sentAt}, first)
		msg.ID, msg.Edited = strconv.FormatInt(first, 10), true
		return msg, nil
	}
	msg.Attachments = attachmentsOf(body)
	if len(msg.Attachments) > 0 && !body.ViewOnce {
		// The first to use a timestamp keeps it, so that nobody can swap the files of another's message.
		t.files.ContainsOrAdd(revision{msg.Origin.Chat, sentAt}, slices.Clone(msg.Attachments))
	}
	if body.Quote != nil {
		msg.Quote = t.quote(msg.Origin.Chat, body.Quote)
	}
	return msg, nil
}

func (t translator) quote(in string, q *quote) *chat.Quote {
	first := t.edits.original(revision{in, q.ID})
	quoted := &chat.Quote{ID: strconv.FormatInt(first, 10), Sender: address{q.AuthorNumber, q.AuthorUUID}.person("")}
	quoted.Text, _ = t.showMentions(q.Text, q.Mentions)
	quoted.Ours = t.isSelf(quoted.Sender) && t.ours(quoted.ID)
	if files, ok := t.files.Get(revision{in, first}); ok {
		quoted.Attachments = slices.Clone(files)
		return quoted
	}
	for _, a := range q.Attachments {
		kind := cmp.Or(a.Thumbnail.ContentType, a.ContentType)
		quoted.Attachments = append(quoted.Attachments, chat.Attachment{Kind: wire.MediaKind(kind), MIME: kind, Name: a.Filename, Size: a.Thumbnail.Size, Ref: a.Thumbnail.ID})
	}
	return quoted
}

func (t translator) isSelf(p chat.Person) bool { return t.self.Is(p.ID) || t.self.Is(stableID(p)) }

// showMentions writes out who each placeholder stands for, and returns their ids.
func (t translator) showMentions(text string, mentions []mention) (shown string, ids []string) {
	if len(mentions) == 0 {
		return text, nil
	}
	slices.SortStableFunc(mentions, func(a, b mention) int { return cmp.Compare(a.Start, b.Start) })
	units := utf16.Encode([]rune(text))
	var out strings.Builder
	done := 0
	for _, m := range mentions {
		person := m.person("")
		if person.ID == "" {
			continue
		}
		ids = append(ids, person.ID)
		if m.Start < done || m.Start >= len(units) || units[m.Start] != placeholder {
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:m.Start])))
		out.WriteString("@" + t.label(person))
		done = m.Start + 1
	}
	return out.String() + string(utf16.Decode(units[done:])), ids
}

// label shows the account itself as its number, by which the gateway recognises a command meant for it.
func (t translator) label(p chat.Person) string {
	if t.isSelf(p) {
		return t.self.ID
	}
	if name := t.nameOf(p.ID); name != "" {
		return fmt.Sprintf("%.40q", name) // quoted, since these are not the sender's words
	}
	return p.ID
}

func attachmentsOf(body *content) (all []chat.Attachment) {
	for _, a := range body.Attachments {
		all = append(all, chat.Attachment{Kind: wire.MediaKind(a.ContentType), MIME: a.ContentType, Name: a.Filename, Size: a.Size, Ref: a.ID})
	}
	if s := body.Sticker; s != nil {
		all = append(all, chat.Attachment{Kind: chat.Sticker, MIME: "image/webp", Ref: fmt.Sprintf(stickerRef, s.PackID, s.StickerID)})
	}
	return all
}
