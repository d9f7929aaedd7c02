package intake

import (
	"fmt"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
)

// A Sample is a message that the operator describes, as they typed it.
type Sample struct {
	Channel, Account string
	// Peer and Parent are written as KIND:ID.
	Peer, Parent        string
	Thread, Guild, Team string
	Roles               []string
	Sender, Text        string
	Mentioned           bool
}

// Explain says what would become of the message.
func (m *Sample) Explain(cfg *config.Config) (Explanation, error) {
	name := strings.ToLower(strings.TrimSpace(m.Channel))
	msg := chat.Inbound{
		Origin: chat.Address{Channel: name, Account: config.AccountID(m.Account), Thread: strings.TrimSpace(m.Thread)},
		Guild:  strings.TrimSpace(m.Guild), Team: strings.TrimSpace(m.Team), Roles: m.Roles,
		Sender: chat.Person{ID: SenderID(cfg.Catalog.Find(name), m.Sender)}, Text: m.Text,
	}
	var err error
	if msg.Peer, err = parsePeer("--peer", m.Peer); err != nil {
		return Explanation{}, err
	}
	if msg.Parent, err = parsePeer("--parent", m.Parent); err != nil {
		return Explanation{}, err
	}
	return explain(cfg, &msg, m.Mentioned)
}

func parsePeer(flag, text string) (chat.Peer, error) {
	name, id, found := strings.Cut(text, ":")
	kind, known := chat.ParseKind(name)
	if text != "" && (!found || !known) {
		return chat.Peer{}, fmt.Errorf("%s takes direct:ID, group:ID or channel:ID, not %q", flag, text)
	}
	return chat.Peer{Kind: kind, ID: strings.TrimSpace(id)}, nil
}

// SenderID reads a sender's id as the config would. What does not parse stays as typed.
func SenderID(platform *channel.Descriptor, text string) string {
	if platform != nil {
		entry, _ := platform.TrimPrefix(text)
		if id, ok := platform.SenderID(entry); ok {
			return id
		}
	}
	return strings.TrimSpace(text)
}
