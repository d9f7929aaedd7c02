package irc

import (
	"context"
	"strings"
	"time"

	"github.com/ergochat/irc-go/ircfmt"
	"github.com/ergochat/irc-go/ircmsg"
)

// identifyWait bounds the wait for NickServ, whose refusals are prose that
// differs from network to network.
const identifyWait = 10 * time.Second

// identify logs in with NickServ and waits for the outcome, since a room may
// admit only those who have.
func (s *session) identify(ctx context.Context) error {
	nickServ := s.settings.NickServ
	s.mu.Lock()
	done, nick := s.loggedIn, s.self.Name
	s.mu.Unlock()
	if done || nickServ.Password == "" {
		return nil
	}
	text := "IDENTIFY " + string(nickServ.Password)
	if lower(nick) != lower(s.settings.Nick) {
		text = "IDENTIFY " + s.settings.Nick + " " + string(nickServ.Password)
	}
	replies, err := s.conn.query(ctx, command("PRIVMSG", nickServ.Service, text))
	if err != nil {
		return err
	}
	for _, m := range replies {
		if m.Command == errNoSuchNick || m.Command == errNoSuchServer || m.Command == errServicesDown {
			s.log.Warn("not logged in: NickServ is absent", "service", nickServ.Service)
			return nil
		}
	}
	select {
	case <-s.identified:
	case <-s.conn.closed:
	case <-ctx.Done():
	case <-time.After(identifyWait):
		s.mu.Lock()
		said := strings.ReplaceAll(s.nickServSaid, string(nickServ.Password), nickServ.Password.String())
		s.mu.Unlock()
		s.log.Warn("NickServ did not confirm the login; check channels.irc.nickserv.password", "said", said)
	}
	return nil
}

// watchLogin looks for the signs of a login: the standard numeric, or the mode
// that older networks give to a registered nick.
func (s *session) watchLogin(m ircmsg.Message) {
	service, _, _ := strings.Cut(s.settings.NickServ.Service, "@")
	added, _, _ := strings.Cut(param(m, 1), "-")
	switch {
	case s.loggedIn:
	case m.Command == rplLoggedIn, m.Command == "MODE" && s.isSelf(param(m, 0)) && strings.ContainsAny(added, "rR"):
		s.loggedIn = true
		close(s.identified)
	case m.Command == "NOTICE" && s.naming.same(m.Nick(), service):
		s.nickServSaid = ircfmt.Strip(lastParam(m))
	}
}
