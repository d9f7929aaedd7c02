package sse_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pincer/internal/support/sse"
)

const tooLarge = "(too large)"

func readAll(t *testing.T, in io.Reader, limit int) (events []string) {
	t.Helper()
	for r := sse.NewReader(in, limit); ; {
		data, err := r.Advance()
		if len(data) > 0 {
			events = append(events, string(data))
		}
		switch {
		case errors.Is(err, sse.ErrTooLarge):
			events = append(events, tooLarge)
		case errors.Is(err, io.EOF):
			return events
		case err != nil:
			t.Fatal(err)
		}
	}
}

var long = strings.Repeat("x", 4096-len("data:")) // with the field's name, it fills the buffer

var streams = map[string]struct {
	text string
	want []string
}{
	"other fields and comments":   {": hi\n\nevent: a\nid: 1\ndata: one\n\ndata:two\n\n", []string{"one", "two"}},
	"CRLF":                        {"data: one\r\n\r\ndata: two\r\n\r\n", []string{"one", "two"}},
	"several lines":               {"data:one\n: hi\ndata:two\n\n", []string{"one\ntwo"}},
	"no data":                     {"data:\n\ndata: \n\n", nil},
	"cut short":                   {"data:one\n\ndata:tw", []string{"one", "tw"}},
	"a line end after the buffer": {"data:" + long + "\ndata:two\n\n", []string{long + "\ntwo"}},
	"a field inside a comment":    {":    " + long + "data:no\n\n", nil},
	"one line over the limit":     {"data:" + long + long + long + "\ndata:rest\n\ndata:next\n\n", []string{tooLarge, "next"}},
	"lines over the limit":        {strings.Repeat("data:x\n", 5000) + "\ndata:next\n\n", []string{tooLarge, "next"}},
}

func TestEvents(t *testing.T) {
	for name, c := range streams {
		if got := readAll(t, strings.NewReader(c.text), 5000); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %.40q, want %.40q", name, got, c.want)
		}
	}
}

func TestBufferedLinesAreReadWithoutWaiting(t *testing.T) {
	arrived := strings.NewReader("data:one\n\n:\n\ndata:two\n\ndata:thr")
	r := sse.NewReader(io.MultiReader(arrived, iotest.ErrReader(errors.New("waited for more"))), 100)
	var events []byte
	for more := true; more; more = r.Buffered() {
		data, err := r.Advance()
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, data...)
	}
	if string(events) != "onetwo" {
		t.Errorf("got %q", events)
	}
}

// FuzzEvents compares the Reader with a parser that has the whole stream in memory.
func FuzzEvents(f *testing.F) {
	for _, c := range streams {
		f.Add(c.text, uint16(5000))
	}
	f.Fuzz(func(t *testing.T, text string, limit uint16) {
		var want []string
		var data string
		for line := range strings.Lines(text + "\n\n") {
			if value, ok := strings.CutPrefix(line, "data:"); ok {
				data += value
			} else if line == "\n" || line == "\r\n" {
				if len(data) > int(limit) {
					want = append(want, tooLarge)
				} else if strings.TrimSpace(data) != "" {
					want = append(want, strings.TrimSpace(data))
				}
				data = ""
			}
		}
		got := readAll(t, iotest.HalfReader(strings.NewReader(text+"\n\n")), int(limit))
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
