package irc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ergochat/irc-go/ircmsg"
	"github.com/ergochat/irc-go/ircutils"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

const (
	// safeNickLen is the length that every server allows. NICKLEN is announced
	// only after a nick has been accepted.
	safeNickLen     = 9
	maxNickAttempts = 30
)

var wantedCaps = []string{"account-tag", "batch", "chghost", "draft/message-redaction", "labeled-response", "message-tags", "server-time", "userhost-in-names"}

// serverSaysBadPassword is for servers that refuse a password with an ERROR and no numeric.
var serverSaysBadPassword = wire.Phrases{"password"}

// A registration is the dialogue that ends in the server's welcome.
type registration struct {
	conn     *connection
	settings *Settings

	caps     []string // offered and wanted
	nick     string   // the latest one tried
	nickLen  int      // the longest not known to be too long
	attempts int
	noPlain  bool // the server lacks SASL PLAIN after all
	loggedIn bool
}

// register returns the welcome, and whether SASL has logged us in.
func register(c *connection, settings *Settings) (welcome ircmsg.Message, loggedIn bool, err error) {
	r := &registration{conn: c, settings: settings, nick: settings.Nick, nickLen: max(len(settings.Nick)+1, safeNickLen)}
	hello := []ircmsg.Message{command("CAP", "LS", "302")}
	if settings.Password != "" {
		hello = append(hello, command("PASS", string(settings.Password)))
	}
	c.expectAnswer()
	defer c.answerCame()
	c.write(append(hello, command("NICK", r.nick), command("USER", settings.Username, "0", "*", settings.Realname))...)
	for {
		m, err := c.read()
		if err == nil {
			err = r.step(m)
		}
		if err != nil || m.Command == rplWelcome {
			return m, r.loggedIn, err
		}
	}
}

func (r *registration) step(m ircmsg.Message) error {
	switch m.Command {
	case "CAP":
		r.negotiate(m)
	case "AUTHENTICATE":
		login := r.settings.SASL
		for _, chunk := range ircutils.EncodeSASLResponse([]byte("\x00" + login.Username + "\x00" + string(login.Password))) {
			r.conn.write(command("AUTHENTICATE", chunk))
		}
	case rplSASLOK, errSASLAlready:
		r.loggedIn = true
		r.conn.write(command("CAP", "END"))
	case rplSASLMech:
		r.noPlain = !hasPlain(param(m, 1))
	case errSASLFail, errSASLTooLong, errNickLocked:
		if !r.noPlain {
			return unauthorized("the login as "+r.settings.SASL.Username, m,
				"check that the nick is registered, and channels.irc.nickserv.password or channels.irc.sasl")
		}
		r.conn.write(command("CAP", "END"))
	case errSASLAborted:
		return fmt.Errorf("the server broke off the login: %s", lastParam(m))
	case errErroneousNick, errNickInUse, errNickCollision, errUnavailable:
		return r.tryNextNick(m)
	case errPasswordMismatch, "ERROR":
		if m.Command == "ERROR" && !serverSaysBadPassword.In(lastParam(m)) {
			return serverClosed(m)
		}
		return unauthorized("the password", m, "set channels.irc.password to the server's password")
	case rplWelcome:
		if !r.loggedIn && r.settings.SASL.Password != "" && r.settings.NickServ.Password == "" {
			// Temporary, since a network withdraws SASL while its services are down.
			return &channel.Error{
				Err:    errors.New("the server does not offer SASL PLAIN"),
				Remedy: "if it never does, replace channels.irc.sasl with channels.irc.nickserv",
			}
		}
	}
	return nil
}

func unauthorized(what string, m ircmsg.Message, remedy string) error {
	return &channel.Error{Kind: channel.Unauthorized, Err: fmt.Errorf("the server refused %s: %s", what, lastParam(m)), Remedy: remedy}
}

func serverClosed(m ircmsg.Message) error {
	return fmt.Errorf("the server closed the connection: %s", lastParam(m))
}

func hasPlain(mechanisms string) bool {
	return mechanisms == "" || slices.Contains(strings.Split(mechanisms, ","), "PLAIN")
}

func (r *registration) negotiate(m ircmsg.Message) {
	caps := strings.Fields(lastParam(m))
	next := command("CAP", "END")
	switch param(m, 1) {
	case "LS":
		for _, offer := range caps {
			name, value, _ := strings.Cut(offer, "=")
			if slices.Contains(wantedCaps, name) || name == "sasl" && r.settings.SASL.Password != "" && hasPlain(value) {
				r.caps = append(r.caps, name)
			}
		}
		if param(m, 2) == "*" { // the list goes on
			return
		}
		if len(r.caps) > 0 {
			next = command("CAP", "REQ", strings.Join(r.caps, " "))
		}
	case "ACK":
		r.conn.labels = slices.Contains(caps, "labeled-response") && slices.Contains(caps, "batch")
		if slices.Contains(caps, "sasl") {
			next = command("AUTHENTICATE", "PLAIN")
		}
	case "NAK":
	default:
		return
	}
	r.conn.write(next)
}

// tryNextNick goes on to "nick_", "nick2", "nick3" and so forth, shortened to
// whatever length the refusals have revealed.
func (r *registration) tryNextNick(refusal ircmsg.Message) error {
	wanted, echoed := r.settings.Nick, param(refusal, 1)
	reason := fmt.Errorf("the server refused the nick %s: %s", r.nick, lastParam(refusal))
	switch {
	case r.attempts == maxNickAttempts:
		return reason
	case refusal.Command != errErroneousNick:
		if len(echoed) < len(r.nick) { // the server cut it short
			r.nickLen = max(len(echoed), safeNickLen)
		}
	case len(r.nick) > max(len(wanted), safeNickLen):
		r.nickLen = len(r.nick) - 1
	case r.attempts == 0 || len(r.nick) > safeNickLen: // too long, or reserved
		r.nickLen = safeNickLen
	default:
		return &channel.Error{Kind: channel.Permanent, Err: reason, Remedy: "choose another channels.irc.nick"}
	}
	suffix := "_"
	r.attempts++
	if r.attempts > 1 {
		suffix = strconv.Itoa(r.attempts)
	}
	r.nick = ircmsg.TruncateUTF8Safe(wanted, r.nickLen-len(suffix)) + suffix
	r.conn.write(command("NICK", r.nick))
	return nil
}
