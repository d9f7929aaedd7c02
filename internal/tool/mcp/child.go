package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// inherited names all that a child gets of the gateway's environment.
const inherited = "PATH HOME USER LOGNAME SHELL LANG LC_ALL TZ TMPDIR " +
	"APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE HOMEPATH SYSTEMROOT SYSTEMDRIVE PROGRAMFILES COMSPEC PATHEXT TEMP"

const maxLogLine = 8 << 10

func startChild(c *connection, s *server) (sdk.Transport, func(), error) {
	cmd := exec.Command(s.program(), s.Args...)
	cmd.Dir, cmd.Env = s.Dir, s.environment()
	// Unlike those of StdoutPipe, these pipes can be read to their end after the child has gone.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childOut.Close()
	stderr, childErr, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, stdout.Close())
	}
	defer childErr.Close()
	cmd.Stdout, cmd.Stderr = childOut, childErr
	stdin, err := cmd.StdinPipe()
	var family *family
	if err == nil {
		family, err = startFamily(cmd)
	}
	if err != nil {
		return nil, nil, errors.Join(err, stdout.Close(), stderr.Close())
	}
	go s.logLines(stderr)

	exited, gone := make(chan struct{}), make(chan struct{})
	go func() {
		_ = cmd.Wait() // the state says more
		c.end(fmt.Errorf("its program ended: %v", cmd.ProcessState))
		close(exited)
	}()
	go func() {
		defer close(gone)
		<-c.ctx.Done()
		stdin.Close()
		if !closesWithin(exited, grace) {
			family.terminate()
			closesWithin(exited, grace)
		}
		family.kill()
		<-exited
		// The pipes end by themselves unless a descendant has left the family.
		time.AfterFunc(grace, func() { stdout.Close(); stderr.Close() })
	}()
	return &sdk.IOTransport{Reader: stdout, Writer: stdin, MaxLineLength: maxMessage}, func() { <-gone }, nil
}

func closesWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// program prefers the server's own PATH to the gateway's, as a shell would.
func (s *server) program() string {
	if filepath.Base(s.Command) == s.Command {
		for _, dir := range filepath.SplitList(string(s.Env["PATH"])) {
			if path, err := exec.LookPath(filepath.Join(dir, s.Command)); err == nil && filepath.IsAbs(dir) {
				return path
			}
		}
	}
	return s.Command
}

func (s *server) environment() []string {
	env := []string{} // nil would pass everything on
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range s.Env {
		env = append(env, name+"="+string(value))
	}
	return env
}

// logLines leaves out a line that is too long, since a cut could split a secret and so unmask it.
func (s *server) logLines(stderr io.Reader) {
	lines := bufio.NewReaderSize(stderr, maxLogLine)
	for {
		line, err := lines.ReadSlice('\n')
		for errors.Is(err, bufio.ErrBufferFull) {
			line = []byte("(a line that is too long to log)")
			_, err = lines.ReadSlice('\n')
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			s.log.Debug("MCP server wrote", "line", s.redactor.Redact(string(line)))
		}
		if err != nil {
			return
		}
	}
}
