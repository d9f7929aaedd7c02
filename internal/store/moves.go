package store

import "database/sql"

// A ChatID is a chat's id on one channel.
type ChatID struct{ Channel, ID string }

// MoveChat records that the chat first known as firstID now has another id.
func (tx *Tx) MoveChat(now ChatID, firstID string) error {
	return tx.exec(`INSERT OR REPLACE INTO moved_chats VALUES (?, ?, ?)`, now.Channel, now.ID, firstID)
}

// MovedChats maps each renumbered chat to the id that it first had.
func (tx *Tx) MovedChats() (map[ChatID]string, error) {
	moved := map[ChatID]string{}
	_, err := collect(tx, func(rows *sql.Rows, now *ChatID) error {
		var firstID string
		err := rows.Scan(&now.Channel, &now.ID, &firstID)
		moved[*now] = firstID
		return err
	}, `SELECT channel, id, first_id FROM moved_chats`)
	return moved, err
}
