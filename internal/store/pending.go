package store

import (
	"strings"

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

// TrimPending drops all but the newest messages kept for a chat.
func (tx *Tx) TrimPending(chatKey string, keep int) error {
	return tx.exec(`DELETE FROM pending WHERE chat = ?1 AND id <= (
		SELECT id FROM pending WHERE chat = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)`, chatKey, keep)
}

// CapPending drops all but the newest messages kept for all chats together.
func (tx *Tx) CapPending(keep int) error {
	return tx.exec(`DELETE FROM pending WHERE id <= (SELECT id FROM pending ORDER BY id DESC LIMIT 1 OFFSET ?)`, keep)
}

// TakePending removes the messages kept for a chat and returns the newest of them, oldest first.
func (tx *Tx) TakePending(chatKey string, limit int) ([]chat.Inbound, error) {
	msgs, err := collect(tx, scanBody[chat.Inbound], `SELECT body FROM pending WHERE chat = ? ORDER BY id`, chatKey)
	if err != nil || len(msgs) == 0 {
		return nil, err
	}
	return msgs[max(0, len(msgs)-limit):], tx.exec(`DELETE FROM pending WHERE chat = ?`, chatKey)
}
