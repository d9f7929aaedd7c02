package store

import (
	"cmp"
	"database/sql"

	"pincer/internal/chat"
)

const deleteRows = 128

// ShortenSession deletes the oldest of a session's messages in batches, until
// DeleteSession has too few left to hold up other chats. It counts them.
func (db *DB) ShortenSession(key chat.SessionKey) (messages int, err error) {
	err = db.inBatches(func(tx *Tx) (bool, error) {
		session, err := tx.Session(key)
		if err != nil {
			return false, err
		}
		deleted, err := tx.deleteMessages(`WITH oldest AS (SELECT id FROM messages WHERE `+ofSession+` LIMIT ?3)
			DELETE FROM messages WHERE id IN oldest AND (SELECT count(*) FROM oldest) = ?3`, session.ID, key, deleteRows)
		tx.AfterCommit(func() { messages += deleted })
		return deleted > 0, err
	})
	return messages, err
}

// ofSession picks the transcript ?1 and the past ones of the session ?2.
const ofSession = `session_id IN (SELECT ?1 UNION SELECT session_id FROM past_sessions WHERE key = ?2)`

// DeleteSession removes a session with all of its transcripts, and counts the messages of those.
func (tx *Tx) DeleteSession(s *Session) (messages int, err error) {
	messages, err = tx.deleteMessages(`DELETE FROM messages WHERE `+ofSession, s.ID, s.Key)
	return messages, cmp.Or(err,
		tx.exec(`DELETE FROM search_transcripts WHERE `+ofSession, s.ID, s.Key),
		tx.exec(`DELETE FROM past_sessions WHERE key = ?`, s.Key),
		tx.exec(`DELETE FROM approvals WHERE session_key = ?`, s.Key),
		tx.exec(`DELETE FROM task_answers WHERE session_key = ?`, s.Key),
		tx.exec(`DELETE FROM chats WHERE session_key = ?`, s.Key),
		tx.exec(`DELETE FROM sessions WHERE key = ?`, s.Key),
		// The importer leaves a session alone when its mark names a transcript that is no longer the current one.
		tx.exec(`INSERT OR IGNORE INTO imports VALUES ('session ' || ?, '{"id":"deleted"}')`, s.Key),
	)
}

// A Deletion is one whose session is gone, while what that left outside its database may not be.
type Deletion struct {
	Key   chat.SessionKey
	Chats []chat.Address
}

// BeginDeletion records a deletion until EndDeletion, so that it can be finished after a crash.
func (tx *Tx) BeginDeletion(d Deletion) error {
	_, err := tx.insert(`INSERT OR REPLACE INTO deletions VALUES (?, ?)`, d.Chats, d.Key)
	return err
}

// EndDeletion forgets a session's deletion.
func (tx *Tx) EndDeletion(key chat.SessionKey) error {
	return tx.exec(`DELETE FROM deletions WHERE session_key = ?`, key)
}

// Deletions returns those that have not ended.
func (tx *Tx) Deletions() ([]Deletion, error) {
	return collect(tx, func(rows *sql.Rows, d *Deletion) error { return rows.Scan(&d.Key, jsonColumn{&d.Chats}) }, `SELECT session_key, body FROM deletions`)
}

// WasDeleted reports whether a session has been here and is gone.
func (tx *Tx) WasDeleted(key chat.SessionKey) (bool, error) {
	return first[bool](tx, `SELECT 1 FROM imports WHERE name = 'session ' || ?1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE key = ?1)`, key)
}

// DeletePending drops the context kept for each chat whose newest message is picked, and counts its messages.
func (tx *Tx) DeletePending(pick func(*chat.Inbound) bool) (messages int, err error) {
	type kept struct {
		chat   string
		count  int
		newest chat.Inbound
	}
	chats, err := collect(tx, func(rows *sql.Rows, k *kept) error {
		return rows.Scan(&k.chat, &k.count, jsonColumn{&k.newest}, new(int64))
	}, `SELECT chat, count(*), body, max(id) FROM pending GROUP BY chat`)
	for _, k := range chats {
		if err == nil && pick(&k.newest) {
			messages, err = messages+k.count, tx.exec(`DELETE FROM pending WHERE chat = ?`, k.chat)
		}
	}
	return messages, err
}
