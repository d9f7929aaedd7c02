// Package sse reads server-sent events. It returns only their data, since the
// protocols read here repeat an event's type inside its JSON.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge reports an event over the limit. Reading on skips the rest of that event.
var ErrTooLarge = errors.New("the event is too large")

// A Reader parses a stream whose lines end in LF or CRLF.
type Reader struct {
	in    *bufio.Reader
	limit int

	data     []byte // of the current event
	midLine  bool   // the current line did not fit in the buffer
	dataLine bool   // the current line is a data field
	skipping bool   // the current event is over the limit
}

// NewReader returns a Reader that allows limit bytes of data in an event. To
// choose how far it reads ahead, pass a *bufio.Reader.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReader(in), limit: limit}
}

// Advance reads at most one line, so that callers also notice keep-alives. If
// that ends an event, it returns the event's data, trimmed of white space and
// valid until the next call. When the stream ends inside an event, the data so
// far comes with the error.
func (r *Reader) Advance() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	blank := false
	if !r.midLine {
		blank = string(line) == "\n" || string(line) == "\r\n"
		line, r.dataLine = bytes.CutPrefix(line, []byte("data:"))
	}
	r.midLine = err != nil && errors.Is(err, bufio.ErrBufferFull)
	if r.midLine {
		err = nil
	}
	if r.dataLine && !r.skipping {
		if len(r.data)+len(line) > r.limit {
			r.data, r.skipping = nil, true
			return nil, ErrTooLarge
		}
		r.data = append(r.data, line...)
	}
	if !blank && err == nil {
		return nil, nil
	}
	data := bytes.TrimSpace(r.data)
	r.data, r.skipping = r.data[:0], false
	return data, err
}

// Buffered reports whether a whole line has arrived, so that Advance will not block.
func (r *Reader) Buffered() bool {
	ahead, _ := r.in.Peek(r.in.Buffered()) // peeking within the buffer cannot fail
	return bytes.IndexByte(ahead, '\n') >= 0
}
