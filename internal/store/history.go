package store

import (
	"cmp"
	"database/sql"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// History returns what a model should see of a session, with ID, Role, Prompt
// and Details filled in: the latest summary, if any, and the messages that it
// does not cover. If they exceed maxBytes the oldest are left out and whole is
// false. It must not be called in a Write, which may yet be rolled back.
func (tx *Tx) History(s *Session, audience string, maxBytes int) (history []Message, whole bool, err error) {
	if !s.Exists() {
		return nil, true, nil
	}
	key := historyKey{tx, s.ID, audience}
	known, now := recentHistories.get(key), knownHistory{}
	var summary Message
	var details sql.RawBytes
	whole = true
	newer, err := collect(tx, func(rows *sql.Rows, m *Message) error {
		if err := cmp.Or(rows.Scan(&m.ID, (*string)(&m.Role), &m.Prompt, &details), m.scan(details)); err != nil {
			return err
		}
		if now.newestID == 0 {
			now.newestID, now.newestPrompt = m.ID, m.Prompt
		}
		// Transcripts only grow, so from here back nothing has changed since the last turn.
		if m.ID == known.newestID && m.Prompt == known.newestPrompt && summary.ID == 0 && now.size+known.size <= maxBytes {
			now.messages, now.size = known.messages, now.size+known.size
			return errEnough
		}
		if m.ID <= summary.Covers {
			return errEnough
		}
		if now.size += len(m.Prompt) + len(details); now.size > maxBytes && m.Role != Summary {
			whole = false
			return errEnough
		}
		if m.Role == Summary && summary.ID == 0 {
			summary = *m
		}
		return nil
	}, `SELECT id, role, iif(prompt = '', text, prompt), details FROM messages WHERE session_id = ? AND audience = ? ORDER BY id DESC`, s.ID, audience)
	if err != nil {
		return nil, false, err
	}
	if summary.ID != 0 {
		now.messages = []Message{summary}
	}
	for _, m := range slices.Backward(newer) {
		if m.Role != Summary {
			now.messages = append(now.messages, m)
		}
	}
	if whole {
		recentHistories.put(key, now)
	}
	// The caller gets its own copy, with room for the turn's own messages.
	return append(make([]Message, 0, len(now.messages)+2), now.messages...), whole, nil
}

// recentHistories spares a busy chat from reading its whole history at each
// turn. All databases share it, so that its bound holds for any number of agents.
var recentHistories historyCache

const (
	historyCacheBytes = 12 << 20
	bytesPerMessage   = 400 // the struct, and the spare room of its slice
)

type historyKey struct {
	db                  *Tx
	sessionID, audience string
}

type knownHistory struct {
	messages []Message
	size     int
	// Row ids are used again after a deletion, so the text is compared too.
	newestID     int64
	newestPrompt string
}

func (h knownHistory) cost() int { return h.size + bytesPerMessage*(1+len(h.messages)) }

type historyCache struct {
	mu    sync.Mutex
	lru   *simplelru.LRU[historyKey, knownHistory]
	bytes int
}

func (c *historyCache) get(key historyKey) (h knownHistory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lru != nil {
		h, _ = c.lru.Get(key)
	}
	return h
}

func (c *historyCache) put(key historyKey, h knownHistory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lru == nil {
		// It fails only for a size below one.
		c.lru, _ = simplelru.NewLRU(math.MaxInt, func(_ historyKey, gone knownHistory) { c.bytes -= gone.cost() })
	}
	c.lru.Remove(key)
	c.lru.Add(key, h)
	for c.bytes += h.cost(); c.bytes > historyCacheBytes; {
		c.lru.RemoveOldest()
	}
}
