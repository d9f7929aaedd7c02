package config

import (
	"cmp"
	"strings"
	"time"

	"pincer/internal/support/jsregexp"
)

// QueueMode says what happens to a message that arrives during a turn.
type QueueMode string

// The queue modes. In all of them only messages from one chat are merged.
const (
	Steer     QueueMode = "steer"     // joins the turn before its next model call, else as Collect
	Followup  QueueMode = "followup"  // gets its own later turn
	Collect   QueueMode = "collect"   // shares one later turn with the others that waited
	Interrupt QueueMode = "interrupt" // restarts the turn with the new message added
)

// parseQueueMode reads a queue mode in any of OpenClaw's spellings.
func parseQueueMode(s string) (QueueMode, bool) {
	switch mode := QueueMode(strings.ToLower(strings.TrimSpace(s))); mode {
	case Steer, Followup, Collect, Interrupt:
		return mode, true
	case "queue", "steer-backlog", "steer+backlog":
		return Steer, true
	}
	return "", false
}

// A Queue says how one channel's messages become turns.
type Queue struct {
	Mode QueueMode
	// Quiet is the pause awaited before messages that queued up are merged.
	Quiet time.Duration
	// Debounce is the pause awaited before any turn, to catch a burst of texts.
	Debounce time.Duration
}

// Messages holds the settings under "messages" that no account overrides.
type Messages struct {
	// HistoryLimit is how many unanswered group messages are kept as context.
	HistoryLimit int

	modes          map[string]QueueMode // these three by channel, with "*" for the rest
	quietMs        map[string]int
	debounceMs     map[string]int
	patterns       []*jsregexp.Regexp
	responsePrefix string
}

// Queue returns the queue settings of a channel.
func (m *Messages) Queue(channel string) Queue {
	return Queue{
		Mode:     forChannel(m.modes, channel, Steer),
		Quiet:    time.Duration(forChannel(m.quietMs, channel, 500)) * time.Millisecond,
		Debounce: time.Duration(forChannel(m.debounceMs, channel, 0)) * time.Millisecond,
	}
}

func forChannel[V any](values map[string]V, channel string, fallback V) V {
	for _, key := range []string{channel, "*"} {
		if value, ok := values[key]; ok {
			return value
		}
	}
	return fallback
}

func (l *loader) messages(n *node) Messages {
	var keys struct {
		GroupChat      groupChatKeys `config:"groupChat"`
		ResponsePrefix string        `config:"responsePrefix"`
		Queue          struct {
			Mode      *node            `config:"mode"`
			ByChannel map[string]*node `config:"byChannel"`
			QuietMs   map[string]int   `config:"debounceMsByChannel"`
		} `config:"queue"`
		Inbound struct {
			DebounceMs int            `config:"debounceMs"`
			ByChannel  map[string]int `config:"byChannel"`
		} `config:"inbound"`
	}
	l.decode(n, &keys)
	m := Messages{
		HistoryLimit:   *cmp.Or(keys.GroupChat.HistoryLimit, new(50)),
		modes:          map[string]QueueMode{},
		quietMs:        lowerKeys(keys.Queue.QuietMs),
		debounceMs:     lowerKeys(keys.Inbound.ByChannel),
		responsePrefix: keys.ResponsePrefix,
	}
	m.debounceMs["*"] = keys.Inbound.DebounceMs
	if keys.GroupChat.Patterns != nil {
		m.patterns = l.patterns(keys.GroupChat.Patterns)
	}
	modes := lowerKeys(keys.Queue.ByChannel)
	if keys.Queue.Mode != nil {
		modes["*"] = keys.Queue.Mode
	}
	for channel, n := range modes {
		text, resolved := l.text(n)
		if mode, ok := parseQueueMode(text); ok {
			m.modes[channel] = mode
		} else if resolved {
			l.fail(n, "%q is not one of: steer, followup, collect, interrupt", n.text)
		}
	}
	return m
}

func lowerKeys[V any](values map[string]V) map[string]V {
	lowered := make(map[string]V, len(values))
	for key, value := range values {
		lowered[strings.ToLower(strings.TrimSpace(key))] = value
	}
	return lowered
}
