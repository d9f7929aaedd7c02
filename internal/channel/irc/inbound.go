package irc

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircfmt"
	"github.com/ergochat/irc-go/ircmsg"

	"pincer/internal/channel/wire"
	"pincer/internal/chat"
	"pincer/internal/support/lazy"
)

const ctcpMark = "\x01"

// leftoverCodes matches what ircfmt does not know: hex colours and other controls.
var leftoverCodes = lazy.Regexp(`\x04[[:xdigit:]]{6}(,[[:xdigit:]]{6})?|[\x01-\x08\x0b-\x1f]`)

func stripFormatting(text string) string {
	return leftoverCodes().ReplaceAllString(ircfmt.Strip(text), "")
}

// inbound converts a PRIVMSG, unless it is no chat message. The caller holds s.mu.
func (s *session) inbound(m ircmsg.Message) (chat.Inbound, bool) {
	// Without a user and host, the sender's id would pass for a bare nick.
	from, fromPerson := parseMask(m.Source)
	text := param(m, 1)
	ctcp, isCTCP := strings.CutPrefix(text, ctcpMark)
	action, isAction := strings.CutPrefix(ctcp, "ACTION ")
	if isCTCP {
		text = action
	}
	text = stripFormatting(text)
	if !fromPerson || isCTCP && !isAction || strings.TrimSpace(text) == "" {
		return chat.Inbound{}, false
	}

	msg := chat.Inbound{
		ID:      tag(m, "msgid"),
		EventID: tag(m, "msgid"),
		Time:    sentAt(m),
		Sender:  s.person(from, tag(m, "account")),
		Text:    text,
		Echo:    s.isSelf(from.Name),
	}
	msg.Sender.Bot = m.HasTag("bot") || m.HasTag("draft/bot")
	if isCTCP {
		msg.Text = "* " + from.Name + " " + text
	}
	if hasWord(s.naming.fold(text), s.naming.fold(s.self.Name)) {
		msg.Mentions = []string{s.naming.id(s.self)}
	}
	return s.addressed(msg, m)
}

// redaction converts a REDACT. The server has checked that its source may delete the message.
func (s *session) redaction(m ircmsg.Message) (chat.Inbound, bool) {
	id := param(m, 1)
	event, ok := s.addressed(chat.Inbound{EventID: tag(m, "msgid"), Time: sentAt(m)}, m)
	return wire.Deletion(event, id), ok && id != ""
}

// addressed puts msg in the chat that m was sent to, if there is one.
func (s *session) addressed(msg chat.Inbound, m ircmsg.Message) (chat.Inbound, bool) {
	from, fromPerson := parseMask(m.Source)
	target := param(m, 0)
	switch name, inRoom := s.naming.room(target); {
	case inRoom:
		// With any rank prefix kept, only those who saw a question see the answer.
		msg.Origin.Chat = target
		msg.Peer = chat.Peer{Kind: chat.Group, ID: s.naming.fold(name)}
		spellings := []string{name, lower(name)}
		if r := s.configuredRoom(name); r != nil {
			spellings = append(spellings, r.name, lower(r.name))
		}
		msg.PeerAliases = distinct(spellings, msg.Peer.ID)
	case fromPerson && s.isSelf(target):
		msg.Origin.Chat, msg.Peer = m.Source, chat.Peer{Kind: chat.Direct, ID: from.Name}
	case msg.Echo && isNick(target): // a bouncer shows what its other clients send
		msg.Origin.Chat, msg.Peer = target, chat.Peer{Kind: chat.Direct, ID: target}
	default: // an operator's broadcast
		return chat.Inbound{}, false
	}
	return msg, true
}

func (s *session) person(mask ircmsg.NUH, account string) chat.Person {
	var aliases []string
	// An allowlist is folded without knowing the server, so "[" may have stayed.
	for _, nick := range []string{s.naming.fold(mask.Name), lower(mask.Name)} {
		user, host := "!"+lower(mask.User), "@"+lower(mask.Host)
		aliases = append(aliases, nick+user+host, nick+host)
		if s.settings.MatchNames { // anyone can choose both nick and user
			aliases = append(aliases, nick, nick+user)
		}
	}
	if account != "" && account != "*" {
		aliases = append(aliases, accountPrefix+lower(account))
	}
	id := s.naming.id(mask)
	return chat.Person{ID: id, Aliases: distinct(aliases, id), Name: mask.Name}
}

func distinct(names []string, except string) (others []string) {
	for _, name := range names {
		if name != except && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	return others
}

func hasWord(text, word string) bool {
	for i := range text {
		if rest, found := strings.CutPrefix(text[i:], word); found {
			before, _ := utf8.DecodeLastRuneInString(text[:i])
			after, _ := utf8.DecodeRuneInString(rest)
			if !extendsWord(before) && !extendsWord(after) {
				return true
			}
		}
	}
	return false
}

// extendsWord reports whether r would make a nick beside it into another nick,
// a room or a longer word. Scripts written without spaces do not.
func extendsWord(r rune) bool {
	return strings.ContainsRune("#-_[]{}\\|^`", r) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Digit)
}

// history recognises the old messages that a server or bouncer plays back.
type history struct {
	batches map[string]bool // the open batches of playback
	// before catches playback that comes in no batch. It is the time of the
	// welcome, and zero once the rooms are joined, so that a wrong clock cannot
	// silence a live conversation.
	before time.Time
}

// includes must see every message, in order.
func (h *history) includes(m ircmsg.Message) bool {
	batched := h.batches[tag(m, "batch")]
	if m.Command == "BATCH" {
		kind := param(m, 1)
		id, opens := strings.CutPrefix(param(m, 0), "+")
		if !opens {
			delete(h.batches, strings.TrimPrefix(id, "-"))
		} else if id != "" && (batched || kind == "chathistory" || kind == "znc.in/playback") {
			h.batches[id] = true
		}
	}
	return batched || m.Command == "PRIVMSG" && m.HasTag("time") && sentAt(m).Before(h.before)
}

// sentAt returns the server's time for a message, or else the present.
func sentAt(m ircmsg.Message) time.Time {
	if at, err := time.Parse(time.RFC3339, tag(m, "time")); err == nil {
		return at.UTC()
	}
	return time.Now()
}
