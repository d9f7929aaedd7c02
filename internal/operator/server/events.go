package server

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"pincer/internal/gateway"
	"pincer/internal/operator/view"
	"pincer/internal/support/backoff"
)

const maxRuns = 1024

// A run is what one client has been told about a turn.
type run struct {
	seq, tools int
	shown      string
	ended      bool
}

// relay passes the gateway's events on to the client until ctx ends.
func (c *conn) relay(ctx context.Context, feed *gateway.Feed) {
	runs, _ := simplelru.NewLRU[[2]string, run](maxRuns, nil) // it refuses only a size below 1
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
				if e.Kind == gateway.Changed {
					c.emit("sessions.changed", object{"sessionKey": e.SessionKey, "ts": time.Now().UnixMilli()})
					continue
				}
				// A turn that has been stopped may still say a word.
				if r, _ := runs.Get([2]string{e.SessionKey, e.Run}); !r.ended {
					c.report(&r, e)
					runs.Add([2]string{e.SessionKey, e.Run}, r)
				}
			}
			backoff.Sleep(ctx, gateway.FeedPause)
		}
	}
}

func (c *conn) report(r *run, e gateway.Event) {
	now := time.Now().UnixMilli()
	name, payload := "chat", object{"runId": e.Run, "sessionKey": e.SessionKey, "seq": r.seq + 1}
	say := func(text string) {
		payload["message"] = view.Message{Role: "assistant", Content: view.Text(text), Timestamp: now}
	}
	switch e.Kind {
	case gateway.Writing:
		text := c.server.Gateway.Showable(e.Text)
		if text == r.shown || text == "" {
			return
		}
		added, grown := strings.CutPrefix(text, r.shown)
		if payload["state"], payload["deltaText"], r.shown = "delta", added, text; !grown {
			payload["replace"] = true
		}
		say(text)
	case gateway.ToolStarted, gateway.ToolEnded:
		data := object{"phase": "result", "name": e.Text, "isError": e.Failed}
		if e.Kind == gateway.ToolStarted {
			r.tools++
			data = object{"phase": "start", "name": e.Text}
		}
		data["toolCallId"] = fmt.Sprintf("%s#%d", e.Run, r.tools)
		name, payload["stream"], payload["ts"], payload["data"] = "agent", "tool", now, data
	default:
		r.shown, r.ended = "", true
		switch payload["state"] = "final"; {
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
