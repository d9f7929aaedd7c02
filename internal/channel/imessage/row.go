package imessage

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

// A row is one message in the Mac's database.
type row struct {
	ID      int64     `json:"id"`
	GUID    string    `json:"guid"`
	Created time.Time `json:"created_at"`
	Text    string    `json:"text"`

	ChatID         int64  `json:"chat_id"`
	ChatGUID       string `json:"chat_guid"`
	ChatIdentifier string `json:"chat_identifier"`
	ChatName       string `json:"chat_name"`
	InGroup        bool   `json:"is_group"`

	FromMe bool `json:"is_from_me"`
	// Sender is the other party, even in a row that is FromMe.
	Sender     string `json:"sender"`
	SenderName string `json:"sender_name"`
	OwnHandle  string `json:"destination_caller_id"`

	IsReaction  bool   `json:"is_reaction"`
	QuoteGUID   string `json:"thread_originator_guid"`
	QuoteText   string `json:"reply_to_text"`
	QuoteSender string `json:"reply_to_sender"`

	Attachments []struct {
		Name    string `json:"transfer_name"`
		MIME    string `json:"mime_type"`
		Size    int64  `json:"total_bytes"`
		Sticker bool   `json:"is_sticker"`
		Path    string `json:"original_path"`
	} `json:"attachments"`
}

var (
	errNothingSaid = errors.New("it says nothing")
	errNoChat      = errors.New("Messages has not put it in a chat") //nolint:staticcheck // the app's name
)

func (r *row) text() string { return cleanText(r.Text) }

// cleanText drops what imsg leaves of an archive's header, and the marks where files stood.
func cleanText(text string) string {
	return strings.TrimLeftFunc(strings.ReplaceAll(text, "\uFFFC", ""), func(r rune) bool {
		return r == unicode.ReplacementChar || r == '\uFEFF' || unicode.IsControl(r) && !unicode.IsSpace(r)
	})
}

// translate must come after learn(r). sent reports whether we sent the message with a GUID.
func (s *state) translate(r *row, sent func(guid string) bool) (chat.Inbound, error) {
	self := s.self().Person
	id := cmp.Or(r.GUID, strconv.FormatInt(r.ID, 10))
	msg := chat.Inbound{ID: id, EventID: id, Time: r.Created, Text: r.text(), Sender: chat.Person{ID: handleID(r.Sender), Name: r.SenderName}}
	switch {
	case r.IsReaction, msg.Text == "" && len(r.Attachments) == 0:
		return msg, errNothingSaid
	case r.ChatID <= 0 || r.ChatGUID == "":
		return msg, errNoChat
	case r.FromMe:
		msg.Sender = self
		msg.Echo = sent(id) || slices.ContainsFunc(s.PendingSends, func(d pendingSend) bool { return d.covers(r) })
	default:
		// What is sent to one's own address arrives again, under a new GUID. Only the first row counts.
		msg.Echo = self.Is(msg.Sender.ID)
	}

	// A GUID names the same chat in a rebuilt database, where a row id could name another.
	msg.Origin.Chat = byGUID + ":" + r.ChatGUID
	switch {
	case r.InGroup || strings.Contains(r.ChatGUID, ";+;"):
		msg.Peer, msg.Subject = chat.Peer{Kind: chat.Group, ID: strconv.FormatInt(r.ChatID, 10)}, r.ChatName
	case r.FromMe:
		msg.Peer = chat.Peer{Kind: chat.Direct, ID: handleID(r.ChatIdentifier)}
	default:
		msg.Peer = chat.Peer{Kind: chat.Direct, ID: msg.Sender.ID}
	}
	if r.QuoteGUID != "" {
		msg.Quote = &chat.Quote{ID: r.QuoteGUID, Text: cleanText(r.QuoteText), Sender: chat.Person{ID: handleID(r.QuoteSender)}, Ours: sent(r.QuoteGUID)}
		if msg.Quote.Ours {
			msg.Quote.Sender = self
		}
	}
	for _, file := range r.Attachments {
		attachment := chat.Attachment{Kind: wire.MediaKind(file.MIME), MIME: file.MIME, Name: file.Name, Size: file.Size, Ref: file.Path}
		if file.Sticker {
			attachment.Kind = chat.Sticker
		}
		msg.Attachments = append(msg.Attachments, attachment)
	}
	return msg, nil
}

// handleID gives a prefix to the names that businesses send SMS under, because anyone may choose one.
func handleID(handle string) string {
	if id, ok := senderID(handle); ok {
		return id
	}
	if handle == "" {
		return ""
	}
	return "name:" + strings.ToLower(handle)
}
