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

	// patience is how long a server may take over anything before it counts as dead.
	patience = time.Minute
	// labelWait is when a PING follows after all, since a label is promised only "where feasible".
	labelWait = 5 * time.Second
	// quitGrace is how long a server gets to hang up after QUIT.
	quitGrace = 2 * time.Second
)

var errOffline = &channel.Error{Kind: channel.Offline, Err: errors.New("not connected to the IRC server")}

// A link carries lines over one connection and pairs requests with replies.
//
// IRC acknowledges nothing, but a server works through a client's lines in
// order. So each request is followed by a PING, and whatever comes before the
// PONG is its answer. Where the server can label its answers we leave the PING
// out, since it counts against the flood limit.
type link struct {
	conn   net.Conn
	reader *ircreader.Reader
	turn   chan struct{} // full from a request until its answer, even if the caller gave up
	labels bool          // set during registration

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

func newLink(conn net.Conn) *link {
	return &link{conn: conn, reader: ircreader.NewIRCReader(conn), turn: make(chan struct{}, 1), closed: make(chan struct{})}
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
func (l *link) close(cause error) {
	l.closeOnce.Do(func() {
		l.cause = cause
		close(l.closed)
		_ = l.conn.Close()
	})
}

// quitOn says goodbye once ctx ends. Letting the server hang up frees the nick
// for the next connection, and lets us read what was already on its way.
func (l *link) quitOn(ctx context.Context) {
	select {
	case <-l.closed:
		return
	case <-ctx.Done():
	}
	impatient := time.AfterFunc(quitGrace, func() { l.close(ctx.Err()) })
	defer impatient.Stop()
	l.write(command("QUIT"))
	<-l.closed
}

// write sends messages in one piece. A failure surfaces in read.
func (l *link) write(msgs ...ircmsg.Message) {
	var lines []byte
	for _, m := range msgs {
		line, err := m.LineBytesStrict(true, maxLine)
		if err != nil {
			l.close(fmt.Errorf("write %s: %w", m.Command, err))
			return
		}
		lines = append(lines, line...)
	}
	_ = l.conn.SetWriteDeadline(time.Now().Add(patience))
	if _, err := l.conn.Write(lines); err != nil {
		// Closing now would discard what has arrived but is not yet read.
		_ = l.conn.SetReadDeadline(time.Now().Add(quitGrace))
	}
}

// expectAnswer makes read fail unless answerCame is called in time.
func (l *link) expectAnswer() { _ = l.conn.SetReadDeadline(time.Now().Add(patience)) }

func (l *link) answerCame() { _ = l.conn.SetReadDeadline(time.Time{}) }

// read returns the next message, and deals with PING itself. Only one
// goroutine may call it.
func (l *link) read() (ircmsg.Message, error) {
	for {
		line, err := l.reader.ReadLine()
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
			l.write(command("PONG", m.Params...))
		default:
			l.collect(m)
			return m, nil
		}
	}
}

func (l *link) collect(m ircmsg.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.pending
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
		l.answerCame()
		l.pending = nil
		close(r.answered)
		<-l.turn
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

// ask sends msgs and returns the replies once the server has processed them.
// An error is Uncertain if they may have left.
func (l *link) ask(ctx context.Context, msgs ...ircmsg.Message) ([]ircmsg.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case l.turn <- struct{}{}:
	case <-l.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case <-l.closed:
		return nil, errOffline
	default:
	}

	r := l.begin(msgs)
	var cause error
	select {
	case <-r.answered:
	case <-l.closed:
		cause = l.cause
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

// begin sends a request. The caller has the turn.
func (l *link) begin(msgs []ircmsg.Message) *request {
	l.mu.Lock()
	l.requests++
	r := &request{token: "pincer" + strconv.Itoa(l.requests), answered: make(chan struct{})}
	ping := command("PING", r.token)
	if l.labels && len(msgs) == 1 {
		msgs[0].SetTag("label", r.token)
		r.latePing = time.AfterFunc(labelWait, func() { l.write(ping) })
	} else {
		msgs = append(msgs, ping)
	}
	l.pending = r
	l.mu.Unlock()
	l.expectAnswer()
	l.write(msgs...)
	return r
}

// query is ask for a request that is harmless to repeat, so never Uncertain.
func (l *link) query(ctx context.Context, msgs ...ircmsg.Message) ([]ircmsg.Message, error) {
	replies, err := l.ask(ctx, msgs...)
	switch {
	case err == nil:
		return replies, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, errOffline
}
