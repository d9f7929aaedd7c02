package irc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
	"github.com/ergochat/irc-go/ircreader"

	"pincer/internal/channel"
)

const (
	maxLine      = 512
	lineBreakers = "\r\n\x00"

	// serverTimeout is how long a server may take to answer before it counts as dead.
	serverTimeout = time.Minute
	// labelWait is how long to wait for a labelled answer before sending a PING
	// as well. A server promises labels only "where feasible".
	labelWait = 5 * time.Second
	// quitGrace is how long a server gets to hang up after QUIT.
	quitGrace = 2 * time.Second
)

var errOffline = &channel.Error{Kind: channel.Offline, Err: errors.New("not connected to the IRC server")}

// A connection carries lines over one socket and pairs requests with replies.
//
// IRC acknowledges nothing, but a server works through a client's lines in
// order. So each request is followed by a PING, and whatever comes before the
// PONG is its answer. Where the server can label its answers we leave the PING
// out, since it counts against the flood limit.
type connection struct {
	socket   net.Conn
	reader   *ircreader.Reader
	inFlight chan struct{} // held from a request until its answer, even if the caller gave up
	labels   bool          // set during registration

	closeOnce sync.Once
	closed    chan struct{}
	cause     error // set before closed is closed

	mu       sync.Mutex
	requests int
	pending  *request
}

type request struct {
	token    string // in the label or the PING
	batch    string // the id of a labelled answer of several lines
	replies  []ircmsg.Message
	answered chan struct{}
	latePing *time.Timer // nil unless labelled
}

func newConnection(socket net.Conn) *connection {
	return &connection{socket: socket, reader: ircreader.NewIRCReader(socket), inFlight: make(chan struct{}, 1), closed: make(chan struct{})}
}

func command(name string, params ...string) ircmsg.Message {
	return ircmsg.MakeMessage(nil, "", name, params...)
}

// param returns a parameter, or "" where a server left it out.
func param(m ircmsg.Message, i int) string {
	if i < 0 || i >= len(m.Params) {
		return ""
	}
	return m.Params[i]
}

func lastParam(m ircmsg.Message) string { return param(m, len(m.Params)-1) }

func tag(m ircmsg.Message, name string) string {
	_, value := m.GetTag(name)
	return value
}

func isNumeric(m ircmsg.Message) bool { return len(m.Command) == 3 && m.Command[0] <= '9' }

func parseLine(line []byte) (ircmsg.Message, error) {
	return ircmsg.ParseLine(strings.ToValidUTF8(string(line), "\uFFFD"))
}

// close hangs up. The first cause is the one that counts.
func (c *connection) close(cause error) {
	c.closeOnce.Do(func() {
		c.cause = cause
		close(c.closed)
		_ = c.socket.Close()
	})
}

// quitOn says goodbye once ctx ends. Letting the server hang up frees the nick
// for the next connection, and lets us read what was already on its way.
func (c *connection) quitOn(ctx context.Context) {
	select {
	case <-c.closed:
		return
	case <-ctx.Done():
	}
	timeout := time.AfterFunc(quitGrace, func() { c.close(ctx.Err()) })
	defer timeout.Stop()
	c.write(command("QUIT"))
	<-c.closed
}

// write sends messages in one piece. A failure surfaces in read.
func (c *connection) write(msgs ...ircmsg.Message) {
	var lines []byte
	for _, m := range msgs {
		line, err := m.LineBytesStrict(true, maxLine)
		if err != nil {
			c.close(fmt.Errorf("write %s: %w", m.Command, err))
			return
		}
		lines = append(lines, line...)
	}
	_ = c.socket.SetWriteDeadline(time.Now().Add(serverTimeout))
	if _, err := c.socket.Write(lines); err != nil {
		// Closing now would discard what has arrived but is not yet read.
		_ = c.socket.SetReadDeadline(time.Now().Add(quitGrace))
	}
}

// expectAnswer makes read fail unless answerCame is called in time.
func (c *connection) expectAnswer() { _ = c.socket.SetReadDeadline(time.Now().Add(serverTimeout)) }

func (c *connection) answerCame() { _ = c.socket.SetReadDeadline(time.Time{}) }

// read returns the next message, and deals with PING itself. Only one
// goroutine may call it.
func (c *connection) read() (ircmsg.Message, error) {
	for {
		line, err := c.reader.ReadLine()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return ircmsg.Message{}, errors.New("the server stopped answering")
		}
		if err != nil {
			return ircmsg.Message{}, fmt.Errorf("lost the connection: %w", err)
		}
		m, err := parseLine(line)
		switch {
		case err != nil: // one bad line is no reason to hang up
		case m.Command == "PING":
			c.write(command("PONG", m.Params...))
		default:
			c.collect(m)
			return m, nil
		}
	}
}

func (c *connection) collect(m ircmsg.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.pending
	if r == nil {
		return
	}
	if isNumeric(m) || m.Command == "FAIL" {
		r.replies = append(r.replies, m)
	}
	if r.endsWith(m) {
		if r.latePing != nil {
			r.latePing.Stop()
		}
		c.answerCame()
		c.pending = nil
		close(r.answered)
		<-c.inFlight
	}
}

// endsWith must see every message that comes while the request is pending.
func (r *request) endsWith(m ircmsg.Message) bool {
	labelled := tag(m, "label") == r.token
	switch m.Command {
	case "PONG":
		return lastParam(m) == r.token
	case "BATCH":
		if labelled {
			r.batch = strings.TrimPrefix(param(m, 0), "+")
		}
		return param(m, 0) == "-"+r.batch
	}
	return labelled
}

// roundTrip sends msgs and returns the replies once the server has processed them.
// An error is Uncertain if they may have left.
func (c *connection) roundTrip(ctx context.Context, msgs ...ircmsg.Message) ([]ircmsg.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case c.inFlight <- struct{}{}:
	case <-c.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case <-c.closed:
		return nil, errOffline
	default:
	}

	r := c.begin(msgs)
	var cause error
	select {
	case <-r.answered:
	case <-c.closed:
		cause = c.cause
	case <-ctx.Done():
		cause = ctx.Err()
	}
	select {
	case <-r.answered: // counts even if the connection ended just after
		return r.replies, nil
	default:
		return nil, channel.Uncertain.Errorf("no confirmation: %w", cause)
	}
}

// begin sends a request. The caller holds inFlight.
func (c *connection) begin(msgs []ircmsg.Message) *request {
	c.mu.Lock()
	c.requests++
	r := &request{token: "pincer" + strconv.Itoa(c.requests), answered: make(chan struct{})}
	ping := command("PING", r.token)
	if c.labels && len(msgs) == 1 {
		msgs[0].SetTag("label", r.token)
		r.latePing = time.AfterFunc(labelWait, func() { c.write(ping) })
	} else {
		msgs = append(msgs, ping)
	}
	c.pending = r
	c.mu.Unlock()
	c.expectAnswer()
	c.write(msgs...)
	return r
}

// query is roundTrip for a request that is harmless to repeat, so never Uncertain.
func (c *connection) query(ctx context.Context, msgs ...ircmsg.Message) ([]ircmsg.Message, error) {
	replies, err := c.roundTrip(ctx, msgs...)
	switch {
	case err == nil:
		return replies, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, errOffline
}
