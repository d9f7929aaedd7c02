package irc_test

import (
	"bufio"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/channel/irc"
)

// A script maps the start of a client's line to the server's answer. The
// longest match wins, and "$" stands for the rest of the line.
type script map[string]string

const (
	welcome = ":srv 001 juniper :Welcome"
	hangUp  = "(hang up)"
)

var basicScript = script{
	"CAP LS":    ":srv CAP * LS :",
	"CAP REQ :": ":srv CAP * ACK :$",
	"CAP REQ ":  ":srv CAP * ACK :$",
	"CAP END":   welcome,
	"USERHOST ": ":srv 302 juniper :$=+~u@host",
	"JOIN ":     ":juniper!~u@host JOIN $",
	"PING ":     ":srv PONG srv :$",
	"QUIT":      hangUp,
}

// A scripted server plays what ngircd cannot. It lives in virtual time.
type scripted struct {
	*bot
	conn net.Conn

	mu     sync.Mutex
	script script
	lines  []string
}

// play starts an adapter, and returns once it and the server have nothing left to do.
func play(t *testing.T, settings *irc.Settings, changes script) *scripted {
	t.Helper()
	near, far := net.Pipe()
	t.Cleanup(func() { _ = far.Close() })
	s := &scripted{bot: open(t, settings), conn: far, script: maps.Clone(basicScript)}
	s.change(changes)

	// A pipe has no buffer, so reading must go on while an answer is written.
	lines := make(chan string, 100)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(far); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	go func() {
		for line := range lines {
			s.write(s.answer(line))
		}
	}()
	irc.UseConn(s.adapter, near)
	s.run = s.host.Start(s.adapter)
	synctest.Wait()
	return s
}

func (s *scripted) change(changes script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.script, changes)
}

func (s *scripted) answer(line string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, line)
	for end := len(line); end > 0; end-- {
		if answer, found := s.script[line[:end]]; found {
			return strings.ReplaceAll(answer, "$", line[end:])
		}
	}
	return ""
}

func (s *scripted) write(lines string) {
	for line := range strings.Lines(lines) {
		if line == hangUp {
			_ = s.conn.Close()
		}
		_, _ = io.WriteString(s.conn, strings.TrimSuffix(line, "\n")+"\r\n")
	}
}

// say sends lines unprompted, and waits until they have had their effect.
func (s *scripted) say(lines ...string) {
	s.write(strings.Join(lines, "\n"))
	synctest.Wait()
}

// remember returns the client's lines since the last call, if they begin with one of the commands.
func (s *scripted) remember(commands ...string) (lines []string) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range s.lines {
		if command, _, _ := strings.Cut(line, " "); slices.Contains(commands, command) {
			lines = append(lines, line)
		}
	}
	s.lines = nil
	return lines
}

func (s *scripted) texts() (texts []string) {
	for _, msg := range slices.Concat(s.host.Batches()...) {
		texts = append(texts, msg.Text)
	}
	return texts
}

// virtual runs a subtest in virtual time.
func virtual(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// elapse moves the virtual clock on.
func elapse(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}
