package wire

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pincer/internal/channel"
	"pincer/internal/support/child"
)

// lastLinesKept is how many of a child's last lines explain its end.
const lastLinesKept = 12

// A Child is a program that an adapter runs for the length of one connection.
type Child struct {
	*child.Process
	name string
	log  *slog.Logger

	mu        sync.Mutex
	lastLines []string
}

// StartChild runs a program whose Path may begin with "~/". One that is missing
// or cannot be executed is a Permanent failure with the given remedy.
func StartChild(command child.Command, log *slog.Logger, remedy string) (*Child, error) {
	c := &Child{name: filepath.Base(command.Path), log: log}
	command.Path = ExpandHome(command.Path)
	var err error
	c.Process, err = child.Start(command, c.note)
	if err == nil {
		return c, nil
	}
	failure := &channel.Error{Err: fmt.Errorf("%s cannot be started: %w", c.name, err), Remedy: remedy}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		failure.Kind = channel.Permanent
	}
	return nil, failure
}

// Ended stops the child if it still runs, and returns an error with its exit
// status and the last things that it wrote for people.
func (c *Child) Ended() error {
	c.Stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.New(strings.Join(append([]string{fmt.Sprintf("%s ended (%v)", c.name, c.Wait())}, c.lastLines...), "; "))
}

// Wrote reports whether one of the child's last lines holds any of the phrases.
func (c *Child) Wrote(phrases Phrases) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.lastLines, phrases.In)
}

func (c *Child) note(line string) {
	c.log.Debug("child process wrote", "program", c.name, "line", line)
	if len(line) > 300 { // a cut could split a secret and so unmask it
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastLines = append(c.lastLines[max(0, len(c.lastLines)+1-lastLinesKept):], line)
}

// ExpandHome replaces a leading "~/" with the user's home directory.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// Phrases recognise a failure that another program reports with no code of its
// own. They are in lower case, and are for that program's words, never for the
// text of an error that we made.
type Phrases []string

// In reports whether text holds any of the phrases, in any letter case.
func (p Phrases) In(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(p, func(phrase string) bool { return strings.Contains(text, phrase) })
}
