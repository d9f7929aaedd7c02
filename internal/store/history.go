package store

import (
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
func (tx *Tx) History(s *Session, partition string, maxBytes int) (history []Message, whole bool, err error) {
	if !s.Exists() {
		return nil, true, nil
	}
	key := historyKey{tx, s.ID, partition}
	known, now := recentHistories.get(key), knownHistory{}
	var summary entry
	var covered int64
	var details sql.RawBytes
	whole = true
	newer, err := collect(tx, func(rows *sql.Rows, e *entry) error {
		if err := rows.Scan(&e.id, (*string)(&e.role), &e.prompt, &details); err != nil {
			return err
		}
		if now.newestID == 0 {
			now.newestID, now.newestPrompt = e.id, e.prompt
		}
		// Transcripts only grow, so from here back nothing has changed since the last turn.
		if e.id == known.newestID && e.prompt == known.newestPrompt && summary.id == 0 && now.size+known.size <= maxBytes {
			now.entries, now.size = known.entries, now.size+known.size
			return errEnough
		}
		if e.id <= covered {
			return errEnough
		}
		if now.size += len(e.prompt) + len(details); now.size > maxBytes && e.role != Summary {
			whole = false
			return errEnough
		}
		if len(details) > len("{}") {
			e.details = &Details{}
			if err := e.details.scan(details); err != nil {
				return err
			}
		}
		if e.role == Summary && summary.id == 0 {
			summary = *e
			if e.details != nil {
				covered = e.details.Covers
			}
		}
		return nil
	}, `SELECT id, role, iif(prompt = '', text, prompt), json_remove(details, '$.speaker', '$.note', '$.files')
		FROM messages WHERE session_id = ? AND partition_key = ? ORDER BY id DESC`, s.ID, partition)
	if err != nil {
		return nil, false, err
	}
	if summary.id != 0 {
		now.entries = []entry{summary}
	}
	for _, e := range slices.Backward(newer) {
		if e.role != Summary {
			now.entries = append(now.entries, e)
		}
	}
	if whole {
		recentHistories.put(key, now)
	}
	history = make([]Message, len(now.entries), len(now.entries)+2) // with room for the turn's own
	for i := range now.entries {
		now.entries[i].fill(&history[i])
	}
	return history, whole, nil
}

// An entry is as much of a Message as a history needs, in a fifth of the space.
type entry struct {
	id      int64
	role    Role
	prompt  string
	details *Details // nil if there are none
}

func (e *entry) fill(m *Message) {
	m.ID, m.Role, m.Prompt = e.id, e.role, e.prompt
	if e.details != nil {
		m.Details = *e.details
	}
}

// recentHistories spares a busy chat from reading its whole history at each
// turn. All databases share it, so that its bound holds for any number of agents.
var recentHistories historyCache

const (
	historyCacheBytes = 8 << 20
	bytesPerMessage   = 128 // the entry, and the spare room of its slice
)

type historyKey struct {
	db                   *Tx
	sessionID, partition string
}

type knownHistory struct {
	entries []entry
	size    int
	// Row ids are used again after a deletion, so the text is compared too.
	newestID     int64
	newestPrompt string
}

func (h knownHistory) cost() int { return h.size + bytesPerMessage*(1+len(h.entries)) }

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
