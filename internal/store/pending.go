package store

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
	"time"

	"pincer/internal/chat"
)

// ChatKey names the chat of a message. It uses the peer rather than the
// address, which changes when a platform renumbers a group.
func ChatKey(msg *chat.Inbound) string {
	return strings.Join([]string{msg.Origin.Channel, msg.Origin.Account, msg.Peer.ID, msg.Origin.Thread}, " ")
}

// AddPending keeps a message as context for the next turn in its chat.
func (tx *Tx) AddPending(chatKey string, msg *chat.Inbound) error {
	_, err := tx.insert(`INSERT INTO pending (chat, body) VALUES (?, ?)`, msg, chatKey)
	return err
}

// AddSent keeps a message of the gateway's own as context, in place of an earlier record of
// the same delivery. Older ones go when there are more than keep, or they exceed maxBytes together.
func (tx *Tx) AddSent(msg *chat.Inbound, keep, maxBytes int) error {
	key := ChatKey(msg)
	return cmp.Or(
		tx.exec(`DELETE FROM pending WHERE chat = ? AND body ->> '$.sent.key' = ?`, key, msg.Sent.Key),
		tx.AddPending(key, msg),
		tx.exec(`DELETE FROM pending WHERE id IN (SELECT id FROM (
			SELECT id, row_number() OVER newest AS place, sum(octet_length(body ->> 'text')) OVER newest AS size
			FROM pending WHERE chat = ? AND body -> 'sent' IS NOT NULL WINDOW newest AS (ORDER BY id DESC)
		) WHERE place > ? OR place > 1 AND size > ?)`, key, keep, maxBytes),
	)
}

// MoveSent files the gateway's own messages to one message's chat under another's.
func (tx *Tx) MoveSent(from, to *chat.Inbound) error {
	return tx.exec(`UPDATE pending SET chat = ? WHERE chat = ? AND body -> 'sent' IS NOT NULL`, ChatKey(to), ChatKey(from))
}

// ForgetSentBy drops what a session has sent to chats that have had no turn since, and reports whether there was any.
func (tx *Tx) ForgetSentBy(key chat.SessionKey) (bool, error) {
	return tx.changed(`DELETE FROM pending WHERE body ->> '$.sent.from' = ?`, key)
}

// TrimPending drops all but the newest messages kept for a chat. The gateway's own have their own limits.
func (tx *Tx) TrimPending(chatKey string, keep int) error {
	return tx.exec(`DELETE FROM pending WHERE chat = ?1 AND id <= (
		SELECT id FROM pending WHERE chat = ?1 AND body -> 'sent' IS NULL ORDER BY id DESC LIMIT 1 OFFSET ?2) AND body -> 'sent' IS NULL`, chatKey, keep)
}

// CapPending drops the messages written before a time, and all but the newest of those kept for all chats together.
func (tx *Tx) CapPending(keep int, before time.Time) error {
	return tx.exec(`DELETE FROM pending WHERE unixepoch(body ->> 'time') < ? OR id <= (SELECT id FROM pending ORDER BY id DESC LIMIT 1 OFFSET ?)`,
		before.Unix(), keep)
}

// inAnyThread matches the pending messages of a chat. An edit or a deletion need not say which thread its message was in.
const inAnyThread = `chat >= ?1 AND chat < ?1 || char(0x10ffff)`

func threadless(msg *chat.Inbound) string { return strings.TrimSuffix(ChatKey(msg), msg.Origin.Thread) }

// EditPending gives a kept message its new text, and reports whether it was kept. Only its own sender can.
func (tx *Tx) EditPending(edit *chat.Inbound) (bool, error) {
	return tx.changed(`UPDATE pending SET body = json_set(body, '$.text', ?4)
		WHERE `+inAnyThread+` AND body ->> 'id' = ?2 AND body ->> '$.sender.id' = ?3`, threadless(edit), edit.ID, edit.Sender.ID, edit.Text)
}

// WithdrawPending removes a kept message, and the quotes of it in others.
func (tx *Tx) WithdrawPending(deleted *chat.Inbound) error {
	type row struct {
		id  int64
		msg chat.Inbound
	}
	rows, err := collect(tx, func(rows *sql.Rows, r *row) error { return rows.Scan(&r.id, jsonColumn{&r.msg}) },
		`SELECT id, body FROM pending WHERE `+inAnyThread+` AND ?2 IN (body ->> 'id', body ->> '$.quote.id')`, threadless(deleted), deleted.ID)
	for _, r := range rows {
		switch {
		case deleted.Withdraws(&r.msg):
			err = cmp.Or(err, tx.exec(`DELETE FROM pending WHERE id = ?`, r.id))
		case deleted.WithdrawsQuote(r.msg.Quote):
			err = cmp.Or(err, tx.exec(`UPDATE pending SET body = json_remove(body, '$.quote') WHERE id = ?`, r.id))
		}
	}
	return err
}

// ReviseContexts applies an edit or a deletion to the context that a chat's queued jobs have taken with them.
func (tx *Tx) ReviseContexts(change *chat.Inbound) error {
	return tx.editContexts(change.Origin, func(m *chat.Inbound) bool {
		if change.Edited && m.ID == change.ID && m.Sender.ID == change.Sender.ID {
			m.Text = change.Text
		} else if change.WithdrawsQuote(m.Quote) {
			m.Quote = nil
		}
		return !change.Withdraws(m)
	})
}

// editContexts passes edit each message of the context of a chat's queued jobs, and drops those that it does not keep.
func (tx *Tx) editContexts(at chat.Address, edit func(*chat.Inbound) (keep bool)) error {
	at.Thread = ""
	jobs, err := collect(tx, func(rows *sql.Rows, job *Job) error { return rows.Scan(&job.id, &job.Event, jsonColumn{job}) },
		`SELECT id, event, body FROM inbox WHERE `+inAnyThread+` AND body -> 'context' IS NOT NULL`, at.Key())
	for _, job := range jobs {
		kept := job.Context[:0]
		for _, m := range job.Context {
			if edit(&m) {
				kept = append(kept, m)
			}
		}
		if job.Context = kept; err == nil {
			_, err = tx.UpdateJob(&job)
		}
	}
	return err
}

// NoteTranscript gives a voice note that waits as context the transcript of its first attachment.
func (tx *Tx) NoteTranscript(heard *chat.Inbound) error {
	transcript := heard.Attachments[0].Transcript
	return cmp.Or(
		tx.exec(`UPDATE pending SET body = json_set(body, '$.attachments[0].transcript', ?) WHERE chat = ? AND body ->> 'id' = ? AND body ->> '$.attachments[0].ref' = ?`,
			transcript, ChatKey(heard), heard.ID, heard.Attachments[0].Ref),
		tx.editContexts(heard.Origin, func(m *chat.Inbound) bool {
			if m.ID == heard.ID && len(m.Attachments) > 0 {
				m.Attachments[0].Transcript = transcript
			}
			return true
		}),
	)
}

// TakeOutOfContext removes a message that has become a question from the context that waits to be read.
func (tx *Tx) TakeOutOfContext(msg *chat.Inbound) error {
	return cmp.Or(
		tx.exec(`DELETE FROM pending WHERE chat = ? AND body ->> 'id' = ?`, ChatKey(msg), msg.ID),
		tx.editContexts(msg.Origin, func(m *chat.Inbound) bool { return m.ID != msg.ID }),
	)
}

// ClearPending drops what is kept for a message's chat, and for every other chat of a session.
func (tx *Tx) ClearPending(key chat.SessionKey, msg *chat.Inbound) error {
	chats, err := tx.ChatsOf(key)
	for _, from := range append(chats, *msg) {
		err = cmp.Or(err, tx.exec(`DELETE FROM pending WHERE chat = ?`, ChatKey(&from)))
	}
	return err
}

// TakePending removes the messages kept for a chat and returns the gateway's own and the newest of the others, oldest first.
func (tx *Tx) TakePending(chatKey string, limit int) ([]chat.Inbound, error) {
	msgs, err := collect(tx, scanBody[chat.Inbound], `SELECT body FROM pending WHERE chat = ? ORDER BY id`, chatKey)
	if err != nil || len(msgs) == 0 {
		return nil, err
	}
	var taken []chat.Inbound
	for _, msg := range slices.Backward(msgs) {
		if msg.Sent == nil {
			limit--
		}
		if msg.Sent != nil || limit >= 0 {
			taken = append(taken, msg)
		}
	}
	slices.Reverse(taken)
	return taken, tx.exec(`DELETE FROM pending WHERE chat = ?`, chatKey)
}
