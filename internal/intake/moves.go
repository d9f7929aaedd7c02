package intake

import (
	"cmp"
	"sync"

	"pincer/internal/chat"
	"pincer/internal/store"
)

// moves lets a group that its platform has renumbered keep its settings and its session.
type moves struct {
	mu      sync.RWMutex
	firstID map[store.ChatID]string
}

func openMoves(db *store.DB) (*moves, error) {
	firstID, err := store.Get(db, (*store.Tx).MovedChats)
	return &moves{firstID: firstID}, err
}

// restore gives a message's peer the id that it first had, with the present one as an alias.
func (m *moves) restore(msg *chat.Inbound) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if first := m.firstID[store.ChatID{Channel: msg.Origin.Channel, ID: msg.Peer.ID}]; first != "" {
		msg.PeerAliases, msg.Peer.ID = msg.PeerIDs(), first
	}
}

// ChatMoved implements connection.Receiver.
func (in *Intake) ChatMoved(channel, from, to string) error {
	m := in.moves
	m.mu.Lock()
	defer m.mu.Unlock()
	now, first := store.ChatID{Channel: channel, ID: to}, cmp.Or(m.firstID[store.ChatID{Channel: channel, ID: from}], from)
	if m.firstID[now] == first {
		return nil
	}
	if err := in.Own.Write(func(tx *store.Tx) error { return tx.MoveChat(now, first) }); err != nil {
		return err
	}
	m.firstID[now] = first
	in.Log.Warn("a group has a new id; it keeps its settings and session, and the config may use either", "channel", channel, "old_id", from, "new_id", to)
	return nil
}
