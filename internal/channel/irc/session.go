package irc

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

// maintainInterval is how often the connection is tested and its state repaired.
const maintainInterval = time.Minute

// A session is what we know while one connection lasts.
type session struct {
	conn       *connection
	settings   *Settings
	log        *slog.Logger
	inbox      *inbox
	welcomed   chan struct{}
	identified chan struct{}

	mu           sync.Mutex
	naming       naming
	self         ircmsg.NUH
	fallbackNick string // the nick that we took because ours was not free
	botMode      string
	loggedIn     bool
	nickServSaid string
	rooms        []*room
	people       people
	history      history
}

func newSession(c *connection, settings *Settings, log *slog.Logger) *session {
	return &session{
		conn:       c,
		settings:   settings,
		log:        log,
		inbox:      &inbox{log: log, awake: make(chan struct{}, 1)},
		welcomed:   make(chan struct{}),
		identified: make(chan struct{}),
		naming:     naming{chanTypes: "#&"},
		rooms:      parseRooms(settings.Rooms),
		people:     people{wire.NewLRU[string, *contact](maxPeople)},
		history:    history{batches: map[string]bool{}},
	}
}

// listen reads until the connection ends. It never waits for the host.
func (s *session) listen() {
	defer s.inbox.close()
	m, loggedIn, err := register(s.conn, s.settings)
	if err == nil {
		s.welcome(m, loggedIn)
	}
	for err == nil {
		m, err = s.conn.read()
		if m.Command == "ERROR" {
			err = serverClosed(m)
		}
		s.handle(m)
	}
	s.conn.close(err)
}

func (s *session) welcome(m ircmsg.Message, loggedIn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.self.Name, s.loggedIn, s.history.before = param(m, 0), loggedIn, sentAt(m)
	if lower(s.self.Name) != lower(s.settings.Nick) {
		s.fallbackNick = s.self.Name
		s.log.Warn("the nick is not available; using another", "wanted", s.settings.Nick, "nick", s.fallbackNick)
	}
	close(s.welcomed)
}

// prepare does everything between the welcome and being ready to send. It fails
// only if the connection has ended or is about to.
func (s *session) prepare(ctx context.Context) error {
	select {
	case <-s.welcomed:
	case <-s.conn.closed:
		return errOffline
	}
	if err := s.identify(ctx); err != nil {
		return err
	}
	// The server's features will have arrived by the time that this is answered.
	masks, err := s.lookUp(ctx, s.identity().Name)
	if err != nil {
		return err
	}
	s.mu.Lock()
	if len(masks) > 0 && s.self.Host == "" {
		s.self.User, s.self.Host = masks[0].User, masks[0].Host
	}
	nick, botMode := s.self.Name, s.botMode
	s.mu.Unlock()
	if botMode != "" { // lets other bots know not to start a conversation
		if _, err := s.conn.query(ctx, command("MODE", nick, "+"+botMode)); err != nil {
			return err
		}
	}
	if err := s.joinDue(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history.before = time.Time{}
	return nil
}

// maintain notices a dead connection, takes the configured nick back once it is
// free, and tries again the rooms that refused us for a temporary reason.
func (s *session) maintain(ctx context.Context) {
	for {
		select {
		case <-s.conn.closed:
			return
		case <-ctx.Done():
			return
		case <-time.After(maintainInterval):
		}
		var reclaim []ircmsg.Message
		s.mu.Lock()
		if s.self.Name == s.fallbackNick {
			reclaim = append(reclaim, command("NICK", s.settings.Nick))
		}
		s.mu.Unlock()
		if _, err := s.conn.query(ctx, reclaim...); err != nil || s.joinDue(ctx) != nil {
			return
		}
	}
}

func (s *session) identity() chat.Self {
	s.mu.Lock()
	defer s.mu.Unlock()
	return chat.Self{Person: chat.Person{ID: s.naming.id(s.self), Name: s.self.Name, Bot: true}, Handles: []string{s.self.Name}}
}

func (s *session) rules() naming {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.naming
}

// handle brings the session up to date with one message. It holds s.mu for the
// methods that it calls.
func (s *session) handle(m ircmsg.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A deletion still counts when it is played back.
	if s.history.includes(m) && m.Command != "REDACT" {
		return
	}
	from, _ := m.NUH()
	switch m.Command {
	case "PRIVMSG":
		if msg, ok := s.inbound(m); ok {
			if msg.Peer.Kind == chat.Direct && !msg.Echo {
				s.people.remember(msg.Sender.ID, from)
			}
			s.inbox.add(msg)
		}
	case "REDACT":
		if msg, ok := s.redaction(m); ok {
			s.inbox.add(msg)
		}
	case "NICK":
		s.renamed(from, ircmsg.NUH{Name: param(m, 0), User: from.User, Host: from.Host})
	case "CHGHOST":
		s.renamed(from, ircmsg.NUH{Name: from.Name, User: param(m, 0), Host: param(m, 1)})
	case "QUIT":
		s.people.moved(s.naming, from, from)
	case "JOIN", "PART":
		if s.isSelf(from.Name) {
			s.renamed(from, from) // shows our mask as others see it
			s.setJoined(param(m, 0), m.Command == "JOIN")
		}
	case "KICK":
		if s.isSelf(param(m, 1)) {
			s.log.Warn("kicked from a room", "room", param(m, 0), "by", from.Name, "reason", param(m, 2))
			s.setJoined(param(m, 0), false)
		}
	case rplISupport:
		s.learn(m.Params)
	case rplLoggedIn, "MODE", "NOTICE":
		s.watchLogin(m)
	}
}

func (s *session) isSelf(nick string) bool { return s.naming.same(nick, s.self.Name) }

func (s *session) renamed(old, now ircmsg.NUH) {
	switch {
	case !isNick(now.Name):
	case s.isSelf(old.Name):
		s.self = now
		s.inbox.wake()
	default:
		s.people.moved(s.naming, old, now)
	}
}

func (s *session) learn(features []string) {
	for _, feature := range features {
		switch name, value, _ := strings.Cut(feature, "="); name {
		case "CASEMAPPING":
			s.naming.caseMapping = value
		case "CHANTYPES":
			s.naming.chanTypes = value
		case "STATUSMSG":
			s.naming.statusMsg = value
		case "BOT":
			s.botMode = value
		}
	}
}
