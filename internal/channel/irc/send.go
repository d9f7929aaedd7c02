package irc

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircmsg"

	"pincer/internal/channel"
	"pincer/internal/channel/markup"
	"pincer/internal/chat"
)

// A server relays a message behind the sender's mask, and silently cuts the
// line at maxLine. These lengths cover the common networks.
const (
	maxNick     = 32
	maxUserHost = len("!") + 12 + len("@") + 64
	maxTarget   = 68
	framing     = len(": PRIVMSG  :\r\n")
	textLimit   = maxLine - framing - maxNick - maxUserHost - maxTarget
)

// IRC needs no escapes, because package markup removes every control code from a text.
var dialect = &markup.Dialect{
	Name:  "irc",
	Width: utf8.RuneLen,
	Styles: markup.Styles{
		Bold: markup.Around("\x02"), Italic: markup.Around("\x1d"), Strike: markup.Around("\x1e"), Code: markup.Around("\x11"),
		Quote: markup.QuotedLines, CodeBlock: markup.Around("\x11"),
	},
	MaxLines: 1,
}

func (a *adapter) Send(ctx context.Context, msg chat.Outbound) error {
	if msg.Text == "" || strings.ContainsAny(msg.Text, lineBreakers+ctcpMark) {
		return channel.Permanent.Errorf("an IRC message must be one line of text")
	}
	s, err := a.session()
	if err != nil {
		return err
	}
	target, err := s.resolveTarget(ctx, msg.To.Chat)
	if err != nil {
		return err
	}
	space := s.spaceFor(target)
	if msg.NoPreview { // many clients and bots fetch the links that they see
		msg.Text = markup.Format{Dialect: dialect, Limit: space}.BreakLinks(msg.Text)
	}
	if len(msg.Text) > space {
		return channel.Permanent.Errorf("a message of %d bytes does not fit the %d that a line to %s has room for", len(msg.Text), space, target)
	}
	line := command("PRIVMSG", target, msg.Text)
	line.ForceTrailing()
	replies, err := s.conn.roundTrip(ctx, line)
	if err != nil {
		return err
	}
	rules := s.rules()
	name, _ := rules.room(target)
	err = rules.refusal(replies, "send to", name, target)
	if err != nil && s.missingRoom(name) != nil { // just kicked: the next attempt joins again
		return &channel.Error{Kind: channel.Temporary, Err: err}
	}
	return err
}

// resolveTarget returns the PRIVMSG target for a chat, after joining the room or
// finding the person.
func (s *session) resolveTarget(ctx context.Context, to string) (string, error) {
	name, inRoom := s.rules().room(to)
	mask, isMask := parseMask(to)
	switch {
	case len(to) > maxSetting:
	case inRoom:
		if r := s.missingRoom(name); r != nil {
			return to, s.join(ctx, r)
		}
		return to, nil
	case isMask:
		return s.findNick(ctx, mask)
	case isNick(to):
		return to, nil
	}
	return "", channel.Permanent.Errorf("%q is neither a room nor a nick on this server", to)
}

// spaceFor allows for a long host, since a cloak can replace ours unannounced.
func (s *session) spaceFor(target string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maxLine - framing - max(len(s.self.Canonical()), len(s.self.Name)+maxUserHost) - len(target)
}

// refusal finds the error among the replies to a request about one target,
// which may go by several names. Servers have many numerics of their own, so
// any error that names the target, or nothing at all, counts.
func (n naming) refusal(replies []ircmsg.Message, verb string, names ...string) error {
	for _, m := range replies {
		named := slices.ContainsFunc(names, func(name string) bool { return n.same(param(m, 1), name) })
		general := m.Command[0] == '4' && len(m.Params) <= 2
		if m.Command == "FAIL" || general || named && m.Command >= "400" {
			failure := &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("cannot %s %s: %s (%s)", verb, names[0], lastParam(m), m.Command)}
			if slices.Contains(temporaryRefusals, m.Command) {
				failure.Kind = channel.Temporary
			}
			return failure
		}
	}
	return nil
}

var temporaryRefusals = []string{
	errUnavailable, errTargetTooFast, errChannelIsFull, errNeedLogin, errJoinThrottled, errRejoinTooSoon, errTargetChange,
}
