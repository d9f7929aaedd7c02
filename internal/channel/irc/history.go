package irc

import (
	"strings"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
)

// history recognises the old messages that a server or bouncer plays back.
type history struct {
	batches map[string]bool // the open batches of playback
	// before catches playback that comes in no batch. It is the time of the
	// welcome, and zero once the rooms are joined, so that a wrong clock cannot
	// silence a live conversation.
	before time.Time
}

// includes must see every message, in order.
func (h *history) includes(m ircmsg.Message) bool {
	batched := h.batches[tag(m, "batch")]
	if m.Command == "BATCH" {
		kind := param(m, 1)
		id, opens := strings.CutPrefix(param(m, 0), "+")
		if !opens {
			delete(h.batches, strings.TrimPrefix(id, "-"))
		} else if id != "" && (batched || kind == "chathistory" || kind == "znc.in/playback") {
			h.batches[id] = true
		}
	}
	return batched || m.Command == "PRIVMSG" && m.HasTag("time") && sentAt(m).Before(h.before)
}

// sentAt returns the server's time for a message, or else the present.
func sentAt(m ircmsg.Message) time.Time {
	if at, err := time.Parse(time.RFC3339, tag(m, "time")); err == nil {
		return at.UTC()
	}
	return time.Now()
}
