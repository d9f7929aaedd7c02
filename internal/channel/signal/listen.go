package signal

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
	"pincer/internal/support/sse"
)

const (
	maxEvent = 1 << 20
	maxBatch = 100
	// maxSilence is four of the daemon's keep-alives.
	maxSilence = time.Minute
)

// listen reads the daemon's events until streamCtx ends.
func (a *adapter) listen(ctx, streamCtx context.Context, host channel.Host) error {
	streamCtx, closeStream := context.WithCancelCause(streamCtx)
	defer closeStream(nil)
	silence := time.AfterFunc(maxSilence, func() { closeStream(errors.New("it has been silent for a minute")) })
	defer silence.Stop()
	resp, err := a.request(streamCtx, "events", http.MethodGet, "/api/v1/events?account="+url.QueryEscape(a.self.ID), nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusBadRequest:
		return a.unknownAccount(errors.New("signal-cli does not have this account"))
	case resp.StatusCode != http.StatusOK, !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream"):
		return notADaemon(resp)
	}
	host.Connected(a.identity())

	stream := sse.NewReader(bufio.NewReaderSize(resp.Body, maxEvent), maxEvent)
	for {
		silence.Reset(maxSilence)
		events, readErr := readEvents(stream)
		silence.Stop()
		if err := a.receive(ctx, host, events); err != nil {
			return err
		}
		switch {
		case errors.Is(readErr, sse.ErrTooLarge):
			a.log.Warn("message skipped", "reason", "its event is larger than 1 MiB")
		case readErr != nil:
			return fmt.Errorf("signal-cli stopped sending events: %w", readErr)
		}
	}
}

// readEvents waits for one line, and returns the events that have arrived by then.
func readEvents(stream *sse.Reader) (events [][]byte, err error) {
	for {
		data, err := stream.Advance()
		if len(data) > 0 {
			events = append(events, bytes.Clone(data))
		}
		if err != nil || len(events) == maxBatch || !stream.Buffered() {
			return events, err
		}
	}
}

func (a *adapter) receive(ctx context.Context, host channel.Host, events [][]byte) error {
	t := translator{self: a.self, ours: a.sent.Has, edits: a.edits, files: a.files, polls: a.polls, nameOf: func(id string) string { return a.nameOf(ctx, id) }}
	t.rankOf = func(group chat.Address, who chat.Person) chat.Rank { return a.rankOf(ctx, group, who) }
	var msgs []chat.Inbound
	for _, data := range events {
		var e event
		err := json.Unmarshal(data, &e)
		if err == nil && e.Account != "" && e.Account != a.self.ID {
			// A daemon that was started for one account ignores which one it is asked for.
			return a.unknownAccount(fmt.Errorf("this signal-cli serves %.20q", e.Account))
		}
		var msg chat.Inbound
		if err == nil {
			msg, err = t.translate(&e)
		}
		if err == nil {
			msgs = append(msgs, msg)
		} else if !errors.Is(err, errNothingSaid) {
			a.log.Warn("message skipped", "sender", e.Envelope.source().ID, "reason", err)
		}
	}
	return wire.Receive(ctx, host, msgs...)
}
