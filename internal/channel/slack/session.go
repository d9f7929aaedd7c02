package slack

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

// maxPayload is far above Slack's largest event.
const maxPayload = 4 << 20

// A session is the receiving side of one Run, whichever way events arrive.
type session struct {
	*adapter
	me      *identity
	host    channel.Host
	tasks   *errgroup.Group // the first to fail ends the Run
	cursors *cursors

	catchingUp sync.Mutex
	behind     []cursor  // chats whose history has not been read yet
	notBefore  time.Time // when history may be asked for again
}

// connected must be called once events can arrive, so that none falls between
// them and the history that is read.
func (s *session) connected(ctx context.Context) {
	s.host.Connected(s.me.self())
	s.tasks.Go(func() error { return s.catchUpAll(ctx) })
	s.tasks.Go(func() error { s.cursors.keepSaved(ctx); return nil })
}

// A callback is one delivery of the Events API.
type callback struct {
	Type           string          `json:"type"`
	Challenge      string          `json:"challenge"`
	Team           string          `json:"team_id"`
	Shared         bool            `json:"is_ext_shared_channel"`
	Authorizations []authorization `json:"authorizations"`
	Event          event           `json:"event"`
}

type authorization struct {
	Team string `json:"team_id"`
}

// parseCallback keeps what it can: other events give the same field names other types.
func parseCallback(payload []byte) *callback {
	c := new(callback)
	_ = json.Unmarshal(payload, c)
	return c
}

// fromCallback returns false for what is no message to this account.
func (s *session) fromCallback(ctx context.Context, c *callback) (chat.Inbound, bool) {
	if c.Type != "event_callback" {
		return chat.Inbound{}, false
	}
	team, ours := s.me.team(c.Team, c.Shared || slices.Contains(c.Authorizations, authorization{s.me.Team}))
	if !ours {
		s.account.Log.Warn("an event from another workspace was skipped; each workspace needs an app of its own", "team", c.Team)
		return chat.Inbound{}, false
	}
	return s.reader(ctx, s.me).inbound(&c.Event, team)
}

// team returns the workspace that an event counts for. One in a shared channel may name the other party's.
func (me *identity) team(named string, shared bool) (team string, ours bool) {
	if me.Enterprise {
		return named, true
	}
	return me.Team, shared || named == me.Team
}

// A command is one use of a slash command.
type command struct {
	Command string `json:"command"`
	Text    string `json:"text"`
	User    string `json:"user_id"`
	Channel string `json:"channel_id"`
	Team    string `json:"team_id"`
	Trigger string `json:"trigger_id"`
}

// A notice answers a command, and is shown only to whoever typed it.
type notice struct {
	Text string `json:"text"`
}

// fromCommand returns a message, or else why there is none.
func (s *session) fromCommand(ctx context.Context, c command) (chat.Inbound, *notice) {
	slash := s.settings.SlashCommand
	team, ours := s.me.team(c.Team, false)
	switch {
	case !ours || !slash.Enabled || c.Command != "/"+strings.TrimPrefix(slash.Name, "/") || c.Trigger == "":
		return chat.Inbound{}, &notice{"This command is switched off."}
	case slash.Ephemeral && !isID(c.Channel, directKinds):
		return chat.Inbound{}, &notice{"Others could read an answer here. Mention me, or use this command in a direct message."}
	}
	msg := s.reader(ctx, s.me).convert(&event{User: c.User, Channel: c.Channel, Text: c.Text}, team)
	msg.EventID, msg.Mentions = "command:"+c.Trigger, append(msg.Mentions, s.me.self().ID)
	if !msg.InGroup() {
		msg.Origin.Chat = c.User // it may have been typed in a chat with someone else
	}
	return msg, nil
}

// deliver hands new messages to the host, after any that their chats have
// missed, if those can be read now. They may be acknowledged if it returns nil.
func (s *session) deliver(ctx context.Context, msgs ...chat.Inbound) error {
	var upToDate []chat.Inbound // a cursor must not move past missed messages that are still unread
	for i := range msgs {
		if done, err := s.catchUp(ctx, msgs[i].Origin); err != nil {
			return err
		} else if done {
			upToDate = append(upToDate, msgs[i])
		}
	}
	if err := wire.Receive(ctx, s.host, msgs...); err != nil {
		return err
	}
	s.cursors.advance(upToDate)
	return nil
}
