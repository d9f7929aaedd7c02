package store

import "pincer/internal/chat"

// NoteOwnerChat remembers where, and as whom, an owner last wrote to the agent.
func (tx *Tx) NoteOwnerChat(msg *chat.Inbound) error {
	_, err := tx.insert(`INSERT INTO owner_chat VALUES (1, ?) ON CONFLICT DO UPDATE SET body = excluded.body WHERE body != excluded.body`,
		msg.Provenance())
	return err
}

// OwnerChat returns what NoteOwnerChat last kept, or nil.
func (tx *Tx) OwnerChat() (*chat.Inbound, error) {
	found, err := collect(tx, scanBody[chat.Inbound], `SELECT body FROM owner_chat`)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}
