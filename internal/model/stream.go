package model

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	fastjson "github.com/segmentio/encoding/json"

	"pincer/internal/support/jsonsize"
	"pincer/internal/support/sse"
)

const (
	maxEvent = 16 << 20
	// The decoder of events has no such limit, and reads a value once for each level above it.
	// A Responses event repeats the tools' schemas, each of whose levels is two of JSON.
	maxEventDepth = 2*maxDepth + 32
)

// A Handler adds one event to a draft, and reports whether that was the last.
type Handler func(data []byte) (end bool, err error)

func oversized() *Error {
	return &Error{Err: fmt.Errorf("a piece of the provider's answer is larger than %d MiB", maxEvent>>20)}
}

// Events passes the data of each server-sent event to handle, until that reports
// the end of the answer or the stream runs out. Some servers ignore the request to
// stream, and their Content-Type is unreliable: their whole answer is one event.
func (c *Call) Events(draft *Draft, handle Handler) error {
	defer draft.flush()
	in := bufio.NewReader(&draftReader{call: c, draft: draft})
	first, err := skipSpace(in)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	case first == '{':
		return c.whole(in, draft, handle)
	case first == '<':
		return Garbled("a stream of events", errors.New("it is a web page"))
	}
	for events := sse.NewReader(in, maxEvent); ; {
		data, readErr := events.Advance()
		if len(data) > 0 {
			end, err := c.take(data, draft, handle)
			if end || err != nil && (readErr == nil || json.Valid(data)) { // otherwise the last event was only cut short
				return err
			}
		}
		switch {
		case readErr == nil:
		case errors.Is(readErr, io.EOF):
			return nil
		case errors.Is(readErr, sse.ErrTooLarge):
			return oversized()
		default:
			return readErr
		}
	}
}

// skipSpace returns the first byte that is not white space, and leaves it unread.
func skipSpace(in *bufio.Reader) (byte, error) {
	for {
		b, err := in.ReadByte()
		if err != nil {
			return 0, err
		}
		if b > ' ' {
			return b, in.UnreadByte()
		}
	}
}

func (c *Call) whole(in io.Reader, draft *Draft, handle Handler) error {
	data, err := io.ReadAll(io.LimitReader(in, maxEvent+1))
	if err != nil {
		return err
	}
	if len(data) > maxEvent {
		return oversized()
	}
	if _, err := c.take(bytes.TrimSpace(data), draft, handle); err != nil || draft.Ended {
		return err
	}
	failure := Reported(data) // some providers have an error format of their own
	if failure.Fault == Down {
		return Garbled("what was asked for", failure.Err)
	}
	return failure
}

// Lines is Events for a stream that has one JSON value on each line.
func (c *Call) Lines(draft *Draft, handle Handler) error {
	defer draft.flush()
	in := &io.LimitedReader{R: &draftReader{call: c, draft: draft}}
	for lines := json.NewDecoder(in); ; {
		var line json.RawMessage
		in.N = maxEvent
		err := lines.Decode(&line)
		_, garbled := errors.AsType[*json.SyntaxError](err)
		switch {
		case in.N == 0:
			return oversized()
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil
		case garbled:
			return midway(draft, Garbled("JSON", err))
		case err != nil:
			return err
		}
		if end, err := c.take(line, draft, handle); end || err != nil {
			return err
		}
	}
}

// A draftReader passes on what a draft has gained before it waits for more.
type draftReader struct {
	call  *Call
	draft *Draft
	size  int // of the draft at the last read
}

func (r *draftReader) Read(p []byte) (int, error) {
	if r.draft.size > r.size { // only what adds to the answer shows that the model is at work
		r.size = r.draft.size
		r.call.watchdog.Reset(r.call.silence)
		r.draft.flush()
	}
	return r.call.Read(p)
}

// take handles one event.
func (c *Call) take(data []byte, draft *Draft, handle Handler) (end bool, err error) {
	end, err = handle(data)
	switch {
	case err != nil:
		return false, midway(draft, err)
	case draft.size > maxDraft:
		return false, &Error{Err: fmt.Errorf("the model wrote over %d MiB without ending its answer; set the model's maxTokens", maxDraft>>20)}
	case end:
		draft.flush()
		c.drain()
	}
	return end, nil
}

// midway corrects an error that came after part of an answer, which shows that the address is right.
func midway(draft *Draft, err error) error {
	failure, ok := errors.AsType[*Error](err)
	if ok && failure.Fault == BadAddress && draft.size > 0 {
		failure.Fault = Down
	}
	return err
}

// Decode reads one event into target. Want describes the expected event, for the error.
// An answer comes in thousands of events, and encoding/json would take most of its CPU.
func Decode(data []byte, target any, want string) error {
	if err := jsonsize.Check(data, maxEventDepth); err != nil {
		return &Error{Err: fmt.Errorf("a piece of the provider's answer is too large: %w", err)}
	}
	if err := fastjson.Unmarshal(data, target); err != nil {
		return Garbled(want, err)
	}
	return nil
}
