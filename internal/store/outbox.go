package store

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
	"time"

	"pincer/internal/channel/markup"
	"pincer/internal/chat"
)

// A Reply is something to send, already split so that a restart goes on at the
// right part whatever has happened to the config.
type Reply struct {
	id int64
	// Key is unique to the reply. Operators know it by this. It must stay the first field; see keyPrefix.
	Key string `json:"key"`
	// Event is that of the message it answers.
	Event   string        `json:"event,omitempty"`
	Created time.Time     `json:"created"`
	To      chat.Address  `json:"to"`
	Parts   []markup.Part `json:"parts"`
	// Replaces is the id of a draft that becomes the first part.
	Replaces string `json:"replaces,omitempty"`
	// File, if set, is sent after the parts.
	File *chat.File `json:"file,omitempty"`
	// Quote is replied to by the first part, or by all with QuoteAll.
	Quote     *chat.Quote `json:"quote,omitempty"`
	QuoteAll  bool        `json:"quoteAll,omitempty"`
	Silent    bool        `json:"silent,omitempty"`
	NoPreview bool        `json:"noPreview,omitempty"`
	// Buttons go under the last part.
	Buttons []chat.Button `json:"buttons,omitempty"`
	// Session is the one whose turn wrote it, if any did.
	Session chat.SessionKey `json:"session,omitempty"`

	Progress `json:"-"`
}

// Progress is how far a reply has come.
type Progress struct {
	Sent      int
	Attempts  int
	NotBefore time.Time
	// Failed replies are kept for the operator, and not tried again unasked.
	Failed bool
	Error  string
}

// Len returns how many platform messages the reply takes.
func (r *Reply) Len() int {
	if r.File != nil {
		return len(r.Parts) + 1
	}
	return len(r.Parts)
}

// Unsent returns the text that has yet to go, without markup.
func (r *Reply) Unsent() string {
	var texts []string
	for _, part := range r.Parts[min(r.Sent, len(r.Parts)):] {
		texts = append(texts, cmp.Or(part.Plain, part.Text))
	}
	return strings.Join(texts, "\n")
}

// AddReply puts a reply in the outbox. Only package deliver may call it.
func (tx *Tx) AddReply(r *Reply) (err error) {
	r.id, err = tx.insert(`INSERT INTO outbox (not_before, failed, error, body) VALUES (?, ?, ?, ?)`, r, max(r.NotBefore.UnixMilli(), 0), r.Failed, r.Error)
	return err
}

// replyRow picks a reply by its id and keyPrefix. An id is used again once its row has gone, so the key must match too.
const replyRow = ` WHERE id = ?1 AND substr(body, 1, length(?2)) = ?2`

// keyPrefix is what the reply's stored body starts with.
func (r *Reply) keyPrefix() string { return `{"key":"` + r.Key + `"` }

// SaveProgress records how far a reply has come, and removes one that is wholly sent.
func (tx *Tx) SaveProgress(r *Reply) error {
	if r.Sent == r.Len() {
		return tx.DropReply(r)
	}
	return tx.exec(`UPDATE outbox SET sent = ?3, attempts = ?4, not_before = ?5, failed = ?6, error = ?7`+replyRow,
		r.id, r.keyPrefix(), r.Sent, r.Attempts, max(r.NotBefore.UnixMilli(), 0), r.Failed, r.Error)
}

// DropReply removes a reply, however far it has come.
func (tx *Tx) DropReply(r *Reply) error {
	return tx.exec(`DELETE FROM outbox`+replyRow, r.id, r.keyPrefix())
}

// DropFailed removes the replies that failed before a time, and returns how many there were.
func (tx *Tx) DropFailed(before time.Time) (int64, error) {
	// The last failure set not_before.
	result, err := tx.run(`DELETE FROM outbox WHERE failed AND not_before < ?`, before.UnixMilli())
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Replies returns the replies that are waiting, or those that have failed, oldest first.
func (tx *Tx) Replies(failed bool) ([]Reply, error) {
	return collect(tx, func(rows *sql.Rows, r *Reply) error {
		return rows.Scan(&r.id, &r.Sent, &r.Attempts, timeColumn{&r.NotBefore}, &r.Failed, &r.Error, jsonColumn{r})
	}, `SELECT id, sent, attempts, not_before, failed, error, body FROM outbox WHERE failed = ? ORDER BY id`, failed)
}

// FailedReply returns the failed reply with a key, or nil.
func (tx *Tx) FailedReply(key string) (*Reply, error) {
	failed, err := tx.Replies(true)
	if i := slices.IndexFunc(failed, func(r Reply) bool { return r.Key == key }); i >= 0 {
		return &failed[i], nil
	}
	return nil, err
}
