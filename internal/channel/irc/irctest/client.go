package irctest

import (
	"bufio"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ergochat/irc-go/ircmsg"

	"pincer/internal/channel/channeltest"
)

// A Message is a PRIVMSG that a Client received.
type Message struct {
	From string // a nick
	To   string // a room, or the client's nick
	Text string
}

// A Client is a person on a Server. Whatever a method does, the server has
// processed it by the time that the method returns.
type Client struct {
	t    testing.TB
	conn net.Conn

	mu     channeltest.Monitor // guards the rest
	unread []ircmsg.Message
	gone   bool
}

// Connect brings a person to the server, and into the given rooms, until the test ends.
func (s *Server) Connect(nick string, rooms ...string) *Client {
	s.t.Helper()
	conn, err := net.Dial("tcp", net.JoinHostPort(Host, strconv.Itoa(s.Port)))
	channeltest.Must(s.t, err)
	c := &Client{t: s.t, conn: conn}
	go c.listen()
	s.t.Cleanup(func() { _ = conn.Close() })
	if s.Password != "" {
		c.write("PASS :" + s.Password)
	}
	c.write("NICK " + nick + "\r\nUSER " + username(nick) + " 0 * :irctest")
	if m := c.await(func(m ircmsg.Message) bool { return m.Command == "001" || isError(m) }); isError(m) {
		s.t.Fatalf("irctest: %s cannot connect: %s %q", nick, m.Command, m.Params)
	}
	for _, room := range rooms {
		c.Join(room)
	}
	return c
}

// Mask returns the nick!user@host that a person has after connecting as nick.
func Mask(nick string) string { return nick + "!~" + username(nick) + "@" + Host }

// username keeps to the characters and the length that ngircd allows.
func username(nick string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("[]{}\\|^`", r) {
			return '_'
		}
		return r
	}, nick[:min(len(nick), 9)])
}

// Join enters a room. The first to enter one is its operator.
func (c *Client) Join(room string) {
	c.t.Helper()
	c.Do("JOIN " + room)
}

// Say writes to a room or a nick.
func (c *Client) Say(to, text string) {
	c.t.Helper()
	c.Do("PRIVMSG " + to + " :" + text)
}

// Do sends any line, such as "KICK #room bot" or "NICK other". It fails the
// test if the server answers with an error.
func (c *Client) Do(line string) {
	c.t.Helper()
	c.write(line + "\r\nPING done")
	if m := c.await(func(m ircmsg.Message) bool { return m.Command == "PONG" || isError(m) }); isError(m) {
		c.t.Fatalf("irctest: %q was refused: %s %q", line, m.Command, m.Params)
	}
}

// Quit leaves the server, which frees the nick.
func (c *Client) Quit() {
	c.t.Helper()
	c.write("QUIT")
	c.mu.Wait(c.t, "the server to hang up", func() bool { return c.gone })
}

// Next waits for the oldest message that has not been returned yet.
func (c *Client) Next() Message {
	c.t.Helper()
	return toMessage(c.await(isPrivmsg))
}

// Unread returns, without waiting for more, every message that the server has
// passed on and that has not been returned yet.
func (c *Client) Unread() (msgs []Message) {
	c.t.Helper()
	c.Do("")
	c.mu.Lock()
	defer c.mu.Unlock()
	for m, ok := c.take(isPrivmsg); ok; m, ok = c.take(isPrivmsg) {
		msgs = append(msgs, toMessage(m))
	}
	return msgs
}

// Await waits until nick is seen to use a command, such as JOIN or QUIT. One
// that came before the call counts, once.
func (c *Client) Await(nick, command string) {
	c.t.Helper()
	c.await(func(m ircmsg.Message) bool { return m.Command == command && m.Nick() == nick })
}

func isPrivmsg(m ircmsg.Message) bool { return m.Command == "PRIVMSG" }

func isError(m ircmsg.Message) bool { return m.Command[0] == '4' || m.Command[0] == '5' }

func toMessage(m ircmsg.Message) Message {
	return Message{From: m.Nick(), To: m.Params[0], Text: m.Params[1]}
}

func (c *Client) write(lines string) {
	c.t.Helper()
	_, err := fmt.Fprintf(c.conn, "%s\r\n", lines)
	channeltest.Must(c.t, err)
}

func (c *Client) listen() {
	for lines := bufio.NewScanner(c.conn); lines.Scan(); {
		switch m, err := ircmsg.ParseLine(lines.Text()); {
		case err != nil:
		case m.Command == "PING":
			_, _ = fmt.Fprintf(c.conn, "PONG :%s\r\n", m.Params[0])
		default:
			c.mu.Update(func() { c.unread = append(c.unread, m) })
		}
	}
	c.mu.Update(func() { c.gone = true })
}

func (c *Client) await(wanted func(ircmsg.Message) bool) (m ircmsg.Message) {
	c.t.Helper()
	var found bool
	c.mu.Wait(c.t, "a line from the server", func() bool {
		m, found = c.take(wanted)
		return found || c.gone
	})
	if !found {
		c.t.Fatal("irctest: the server hung up on a client that was waiting")
	}
	return m
}

func (c *Client) take(wanted func(ircmsg.Message) bool) (ircmsg.Message, bool) {
	i := slices.IndexFunc(c.unread, wanted)
	if i < 0 {
		return ircmsg.Message{}, false
	}
	m := c.unread[i]
	c.unread = slices.Delete(c.unread, i, i+1)
	return m, true
}
