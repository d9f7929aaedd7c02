package logging

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"pincer/internal/support/backoff"
)

const followEvery = 200 * time.Millisecond

// Tail passes the last lines of the log at path to show. With follow it goes on
// with new ones, across rotations, until ctx ends.
func Tail(ctx context.Context, path string, limit int, follow bool, show func(line string)) error {
	var last []string
	keep := func(line string) {
		last = append(last, line)
		if len(last) > limit {
			last = last[1:]
		}
	}
	previous, current := reader{path: Previous(path)}, reader{path: path}
	defer current.close()
	err := errors.Join(previous.poll(keep), current.poll(keep))
	previous.close()
	for _, line := range last {
		show(line)
	}
	for err == nil && follow && backoff.Sleep(ctx, followEvery) {
		err = current.poll(show)
	}
	return err
}

// A reader reads the whole lines of whichever file has its path.
type reader struct {
	path    string
	file    *os.File
	offset  int64
	partial string
}

func (r *reader) poll(show func(string)) error {
	// Stat comes before the read, so that no line written before a rotation is missed.
	now, err := os.Stat(r.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r.drain(show)
	case err != nil:
		return err
	case !now.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; set logging.file to one", r.path)
	}
	if r.file != nil {
		if err := r.drain(show); err != nil {
			return err
		}
		if opened, err := r.file.Stat(); err != nil || os.SameFile(opened, now) && opened.Size() >= r.offset {
			return err
		}
		r.close()
	}
	r.file, err = os.Open(r.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return r.drain(show)
}

func (r *reader) drain(show func(string)) error {
	if r.file == nil {
		return nil
	}
	for lines := bufio.NewReader(r.file); ; {
		text, err := lines.ReadString('\n')
		r.offset, r.partial = r.offset+int64(len(text)), r.partial+text
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		show(strings.TrimRight(r.partial, "\r\n"))
		r.partial = ""
	}
}

func (r *reader) close() {
	if r.file != nil {
		r.file.Close()
	}
	*r = reader{path: r.path}
}

// Text turns a line of the file into one for people. What is not pincer's stays as it is.
func Text(line string) string {
	var fields map[string]json.RawMessage
	var head struct {
		Time       time.Time
		Level, Msg string
	}
	if json.Unmarshal([]byte(line), &fields) != nil || json.Unmarshal([]byte(line), &head) != nil || head.Level == "" {
		return line
	}
	if strings.Contains(head.Msg, "\n") {
		head.Msg = strconv.Quote(head.Msg)
	}
	words := []string{head.Time.Local().Format(time.DateTime), fmt.Sprintf("%-5s", head.Level), head.Msg}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[key])
		if !strings.ContainsAny(value, ` \`) {
			value = strings.Trim(value, `"`)
		}
		if key != slog.TimeKey && key != slog.LevelKey && key != slog.MessageKey {
			words = append(words, key+"="+value)
		}
	}
	return strings.Join(words, " ")
}
