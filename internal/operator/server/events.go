package server

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"pincer/internal/chat"
	"pincer/internal/operator/view"
	"pincer/internal/queue"
	"pincer/internal/store"
	"pincer/internal/support/backoff"
)

const maxRuns = 1024

// A run is what one client has been told about a turn.
type run struct {
	seq, tools int
	shown      string
	shownAt    time.Time
	// held is a long text that came too soon after the last to be shown.
	held  *chat.Event
	ended bool
}

// pace returns what to report now. A long text waits for the next, but not beyond another kind of event.
func (r *run) pace(e chat.Event) []chat.Event {
	held, pause := r.held, queue.WritingPause(r.shown)
	r.held = nil
	switch {
	case e.Kind == chat.Writing && pause > queue.FeedPause && time.Since(r.shownAt) < pause:
		r.held = &e
		return nil
	case e.Kind != chat.Writing && held != nil:
		return []chat.Event{*held, e}
	}
	return []chat.Event{e}
}

// relay passes the gateway's events on to the client until ctx ends.
func (c *conn) relay(ctx context.Context, feed *queue.Feed) {
	runs, _ := simplelru.NewLRU[store.JobRef, run](maxRuns, nil) // it refuses only a size below 1
	ticks := time.NewTicker(tickInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks.C:
			c.emit("tick", object{"ts": now.UnixMilli()})
		case <-feed.Ready:
			events, err := feed.Take()
			if err != nil {
				c.close(err)
				return
			}
			for _, e := range events {
				if e.Kind == chat.Changed {
					c.emit("sessions.changed", object{"sessionKey": e.SessionKey, "ts": time.Now().UnixMilli()})
					continue
				}
				// A turn that has been stopped may still say a word.
				if r, _ := runs.Get(store.JobRef{Session: e.SessionKey, Event: e.Run}); !r.ended {
					for _, due := range r.pace(e) {
						c.report(&r, due)
					}
					runs.Add(store.JobRef{Session: e.SessionKey, Event: e.Run}, r)
				}
			}
			backoff.Sleep(ctx, queue.FeedPause)
		}
	}
}

func (c *conn) report(r *run, e chat.Event) {
	now := time.Now().UnixMilli()
	name, payload := "chat", object{"runId": e.Run, "sessionKey": e.SessionKey, "seq": r.seq + 1}
	say := func(text string) {
		payload["message"] = view.Message{Role: "assistant", Content: view.Text(text), Timestamp: now}
	}
	switch e.Kind {
	case chat.Writing:
		text := c.server.Showable(e.Text)
		if text == r.shown || text == "" {
			return
		}
		added, grown := strings.CutPrefix(text, r.shown)
		payload["state"], payload["deltaText"], r.shown = "delta", added, text
		r.shownAt = time.Now()
		if !grown {
			payload["replace"] = true
		}
		say(text)
	case chat.ToolStarted, chat.ToolEnded:
		data := object{"phase": "result", "name": e.Text, "isError": e.Failed}
		if e.Kind == chat.ToolStarted {
			r.tools++
			data = object{"phase": "start", "name": e.Text}
		}
		data["toolCallId"] = fmt.Sprintf("%s#%d", e.Run, r.tools)
		name, payload["stream"], payload["ts"], payload["data"] = "agent", "tool", now, data
	default:
		r.shown, r.ended = "", true
		payload["state"] = "final"
		switch {
		case e.Stopped:
			payload["state"] = "aborted"
		case e.Failed:
			payload["state"], payload["errorMessage"] = "error", e.Text
		case e.Text != "":
			say(e.Text)
		}
	}
	r.seq++
	c.emit(name, payload)
}
