package store

import (
	"cmp"
	"database/sql"
	"slices"
	"time"
)

// Role says who wrote a message of a transcript.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Summary   Role = "summary" // stands in for the messages up to Covers
)

// A Message is one entry of a transcript.
type Message struct {
	ID       int64
	Role     Role
	At       time.Time
	Channel  string
	Audience string
	Covers   int64
	// Text is what was written, and Prompt what the model reads where that differs.
	Text, Prompt string
}

// ForModel returns the message as the model reads it.
func (m *Message) ForModel() string { return cmp.Or(m.Prompt, m.Text) }

// Append adds messages to a stored session's transcript.
func (tx *Tx) Append(s *Session, msgs ...Message) error {
	for _, m := range msgs {
		err := tx.exec(`INSERT INTO messages (session_id, audience, role, at, channel, covers, text, prompt) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			s.ID, m.Audience, string(m.Role), m.At.UnixMilli(), m.Channel, m.Covers, m.Text, m.Prompt)
		if err != nil {
			return err
		}
	}
	return nil
}

// Transcript returns all that was said since the session's last reset.
func (tx *Tx) Transcript(s *Session) ([]Message, error) {
	return collect(tx, func(rows *sql.Rows, m *Message) error {
		return rows.Scan(&m.ID, &m.Role, timeColumn{&m.At}, &m.Channel, &m.Text)
	}, `SELECT id, role, at, channel, text FROM messages WHERE session_id = ? AND role != 'summary' ORDER BY id`, s.ID)
}

// History returns what a model should see of a session, with ID, Role and
// Prompt filled in: the latest summary, if any, and the messages that it does
// not cover. If they exceed maxBytes the oldest are left out and whole is false.
func (tx *Tx) History(s *Session, audience string, maxBytes int) (history []Message, whole bool, err error) {
	if !s.Exists() {
		return nil, true, nil
	}
	var summary Message
	whole = true
	history, err = collect(tx, func(rows *sql.Rows, m *Message) error {
		if err := rows.Scan(&m.ID, (*string)(&m.Role), &m.Covers, &m.Prompt); err != nil {
			return err
		}
		if m.ID <= summary.Covers {
			return errEnough
		}
		if maxBytes -= len(m.Prompt); maxBytes < 0 {
			whole = false
			return errEnough
		}
		if m.Role == Summary && summary.ID == 0 {
			summary = *m
		}
		return nil
	}, `SELECT id, role, covers, iif(prompt = '', text, prompt) FROM messages WHERE session_id = ? AND audience = ? ORDER BY id DESC`, s.ID, audience)
	history = slices.DeleteFunc(history, func(m Message) bool { return m.Role == Summary })
	if summary.ID != 0 {
		history = append(history, summary)
	}
	slices.Reverse(history)
	return history, whole, err
}
