package intake

import (
	"cmp"

	"pincer/internal/chat"
	"pincer/internal/route"
	"pincer/internal/store"
)

// trustOf returns how far a sender is trusted.
func trustOf(owner bool) chat.Trust {
	if owner {
		return chat.Owner
	}
	return chat.Guest
}

// audienceOf returns who reads the chat that a message came from. Others read a group, whoever wrote in it.
func audienceOf(msg *chat.Inbound, key chat.SessionKey, fromOwner bool) chat.Audience {
	return chat.Audience{To: msg.Origin, Trust: trustOf(fromOwner && !msg.InGroup()), Kind: msg.Peer.Kind, Session: key}
}

// Locate returns who reads the chat at an address, and which session a message from there would go to.
func (in *Intake) Locate(at chat.Address) (chat.Audience, error) {
	snap := in.Config()
	msg, err := in.messageFrom(snap, at)
	if err != nil {
		return chat.Audience{}, err
	}
	owner := in.recheck(snap, msg).Owner
	return audienceOf(msg, cmp.Or(snap.Router.Route(msg, owner).Targets...).SessionKey, owner), nil
}

// messageFrom returns an empty message from a chat: as the last one from there was, or else as its address suggests.
func (in *Intake) messageFrom(snap *route.Snapshot, at chat.Address) (*chat.Inbound, error) {
	for _, db := range in.Agents.All() {
		if known, err := store.Get(db, func(tx *store.Tx) (*chat.Inbound, error) { return tx.Chat(at) }); known != nil || err != nil {
			return known, err
		}
	}
	msg := &chat.Inbound{Origin: at, Peer: chat.Peer{Kind: chat.Direct, ID: at.Chat}}
	if platform := snap.Catalog.Find(at.Channel); platform == nil {
		return msg, nil
	} else if id, ok := platform.GroupID(at.Chat); ok && platform.Workplace {
		msg.Peer = chat.Peer{Kind: chat.Channel, ID: id}
	} else if ok {
		msg.Peer = chat.Peer{Kind: chat.Group, ID: id}
	} else if id, ok := platform.SenderID(at.Chat); ok {
		msg.Peer.ID, msg.Sender.ID = id, id
	}
	in.moves.restore(msg)
	return msg, nil
}
