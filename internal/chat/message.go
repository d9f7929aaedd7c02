package chat

import (
	"cmp"
	"slices"
	"time"
)

// Inbound is what an adapter observed. It holds facts and no decisions.
type Inbound struct {
	// Origin is where a reply must go. The adapter sets Chat and Thread, and
	// the gateway fills in the rest.
	Origin Address `json:"origin"`
	// ID is the platform's message id, for quoting and reacting.
	ID string `json:"id,omitempty"`
	// EventID is equal in redeliveries of one event and differs between any two
	// events of a chat. It is empty on platforms that never redeliver.
	EventID string    `json:"-"`
	Time    time.Time `json:"time"`

	Peer Peer `json:"peer"`
	// PeerAliases are other ids under which the config may name Peer. They are
	// tried first, so a thread that has an id of its own can be named by it.
	PeerAliases []string `json:"peerAliases,omitempty"`
	// Parent is the room that Peer branched from, where a thread is a peer.
	Parent  Peer     `json:"parent,omitzero"`
	Guild   string   `json:"guild,omitempty"`
	Team    string   `json:"team,omitempty"`
	Roles   []string `json:"roles,omitempty"`
	Subject string   `json:"subject,omitempty"`

	Sender Person `json:"sender"`
	Text   string `json:"text"`
	// Mentions are the ids of those whom the message natively addresses.
	Mentions    []string     `json:"-"`
	Quote       *Quote       `json:"quote,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`

	// Edited marks Text as the new wording of the earlier message ID.
	Edited bool `json:"edited,omitempty"`
	// Deleted says that the earlier message ID has been withdrawn. Only Origin,
	// Peer and ID need be set, as they were in that message. Where the platform
	// cannot check the right to delete, Sender is set, and so is their Rank if the platform has ranks.
	Deleted bool `json:"-"`
	Rank    Rank `json:"-"`
	// Forwarded marks words that the sender passes on, rather than their own. They are never a command.
	Forwarded bool `json:"forwarded,omitempty"`
	// Author names whoever first wrote a forwarded message, if the platform says. It proves nothing.
	Author string `json:"author,omitempty"`
	// Vote marks Text as the options that the sender chose, one to a line, in the
	// poll that Quote describes. Someone else wrote them, so they are never a command.
	Vote bool `json:"vote,omitempty"`
	// Album is set on each of several messages that the sender sent as one.
	Album Album `json:"album,omitzero"`
	// Echo marks a message that this gateway sent, recognised by id or author.
	Echo bool `json:"-"`
	// ObserveOnly asks to refresh an existing session's metadata and last
	// route. It never creates a session or starts a turn.
	ObserveOnly bool `json:"-"`
	// Sent is set by the gateway, never by an adapter, on a message of its own that it keeps as context.
	Sent *Sent `json:"sent,omitempty"`
}

// Sent describes a message that went to a chat from outside the chat's own conversation.
type Sent struct {
	// Key is that of its delivery, and From the session that sent it, if one did.
	Key  string     `json:"key,omitempty"`
	From SessionKey `json:"from,omitempty"`
	// Known names the history in which the chat's own turns can read it already, if there is one.
	Known string `json:"known,omitempty"`
	// Outside is set if its author had read content that a third party wrote.
	Outside bool `json:"outside,omitempty"`
	// MayLeak is set if it also holds a link that its author composed.
	MayLeak bool `json:"mayLeak,omitempty"`
	// Quotes is set if the gateway wrote it around a guest's words, and ByOwner if an owner wrote it.
	Quotes  bool `json:"quotes,omitempty"`
	ByOwner bool `json:"byOwner,omitempty"`
}

// InGroup reports whether others than the sender can read the chat.
func (m *Inbound) InGroup() bool { return m.Peer.Kind == Group || m.Peer.Kind == Channel }

// OwnWords reports whether the sender wrote the text, rather than passed it on or picked it.
func (m *Inbound) OwnWords() bool { return !m.Forwarded && !m.Vote }

// Speaker names the sender of a group's message, and is empty in a direct chat.
func (m *Inbound) Speaker() string {
	if !m.InGroup() {
		return ""
	}
	return cmp.Or(m.Sender.Name, m.Sender.ID)
}

// Provenance returns who sent the message and where, without what they said.
func (m *Inbound) Provenance() *Inbound {
	return &Inbound{Origin: m.Origin, Peer: m.Peer, PeerAliases: m.PeerAliases, Parent: m.Parent, Guild: m.Guild, Team: m.Team, Roles: m.Roles, Sender: m.Sender}
}

// PeerIDs lists every id of the peer, aliases first.
func (m *Inbound) PeerIDs() []string {
	return append(slices.Clip(m.PeerAliases), m.Peer.ID)
}

// An Album is one send that a platform delivers as several messages.
type Album struct {
	// ID is the same in each of them.
	ID string `json:"id"`
	// Size is the number of messages, or zero if this one does not say.
	Size int `json:"size,omitempty"`
}

// A Quote is the message that another one replies to.
type Quote struct {
	ID          string       `json:"id,omitempty"`
	Sender      Person       `json:"sender"`
	Text        string       `json:"text,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Ours marks a message that this gateway sent.
	Ours bool `json:"ours,omitempty"`
}

// A Rank is what a group's list of admins says of a person.
type Rank int8

// The ranks.
const (
	Member Rank = iota
	Admin
	RankUnknown // the list was not to be had
)

// Moderates reports whether a deletion reaches anyone's message. One of
// unknown rank does, since keeping what an admin has deleted would be the worse mistake.
func (m *Inbound) Moderates() bool { return m.Sender.ID == "" || m.Rank != Member }

// Withdraws reports whether m deletes another message. One without a sender is the account's own.
func (m *Inbound) Withdraws(other *Inbound) bool {
	return m.Deleted && m.ID == other.ID && (m.Moderates() || m.Sender.SameAs(other.Sender))
}

// WithdrawsQuote reports whether m deletes the message that q, which may be nil, quotes. Its sender may be unknown.
func (m *Inbound) WithdrawsQuote(q *Quote) bool {
	return q != nil && m.Deleted && m.ID == q.ID && (m.Moderates() || q.Sender.ID == "" || m.Sender.SameAs(q.Sender))
}

// MediaKind is the broad type of an attachment.
type MediaKind string

// The kinds of attachment.
const (
	Image    MediaKind = "image"
	Video    MediaKind = "video"
	Audio    MediaKind = "audio"
	Document MediaKind = "document"
	Sticker  MediaKind = "sticker"
)

// An Attachment describes a file that is still on the platform, so that
// nothing is downloaded for a message that is refused.
type Attachment struct {
	Kind MediaKind `json:"kind"`
	MIME string    `json:"mime,omitempty"`
	Name string    `json:"name,omitempty"`
	Size int64     `json:"size,omitempty"`
	// Ref is whatever the adapter needs to fetch the file, even after a restart.
	Ref string `json:"ref"`
	// Quoted is set by a turn on a file that it took from a quoted message.
	Quoted bool `json:"quoted,omitempty"`
	// Transcript is set on a voice note that has been listened to for a mention.
	Transcript string `json:"transcript,omitempty"`
	// Content is the text that a turn has read out of the file, or why it could not.
	Content string `json:"-"`
}

// Outbound is one platform message: rendered, and within the size limit.
type Outbound struct {
	To Address
	// Key is the same for every attempt at this message and unique to it.
	Key string
	// Text is in the channel's markup unless Plain is set. With a File it is empty.
	Text    string
	Plain   bool
	ReplyTo *Quote
	File    *File
	// Silent asks the platform not to notify the recipients.
	Silent bool
	// NoPreview forbids the platform to fetch the links in Text, whatever the account's settings say.
	NoPreview bool
	// Buttons go under Text. An adapter whose platform has none leaves them out.
	Buttons []Button
}

// A Button is a choice under a message. A press comes back as a message from
// whoever pressed it, with Reply as its text.
type Button struct {
	// Label has at most 20 characters, and Reply at most 64 bytes.
	Label string `json:"label"`
	Reply string `json:"reply"`
}

// A Poll is a question with answers to choose from. A vote comes back as a
// message from whoever cast it.
type Poll struct {
	Question string   `json:"question"`
	Options  []string `json:"options"`
	// Multiple lets a voter choose more than one option.
	Multiple bool `json:"multiple,omitempty"`
	// Hours is how long the poll stays open where polls close. Zero is the platform's default.
	Hours int `json:"hours,omitempty"`
}

// A File is an attachment on its way out.
type File struct {
	Kind MediaKind `json:"kind"`
	MIME string    `json:"mime"`
	Name string    `json:"name"`
	Data []byte    `json:"data"`
	// Voice asks for audio to play as a voice note. An adapter sends it as
	// ordinary audio if its platform's voice notes cannot have this type.
	Voice bool `json:"voice,omitempty"`
}

// QuoteMark starts each line that the gateway shows an owner but has not written.
const QuoteMark = "│ "
