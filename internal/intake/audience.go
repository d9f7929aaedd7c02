package intake

import (
	"cmp"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/owners"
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
	msg, _, err := in.lastFrom(snap, at)
	if err != nil {
		return chat.Audience{}, err
	}
	audience, _ := in.readersOf(snap, msg)
	return audience, nil
}

// readersOf returns the audience of an earlier message's chat, and where such a message would go, under a config.
func (in *Intake) readersOf(snap *route.Snapshot, msg *chat.Inbound) (chat.Audience, route.Decision) {
	owner := in.recheck(snap, msg).Owner
	decision, apart := in.Owners.Route(snap, msg, owner)
	audience := audienceOf(msg, cmp.Or(decision.Targets...).SessionKey, owner)
	audience.Apart = apart
	return audience, decision
}

// Admitted reports whether a chat has ever been let in: it has had a turn, or the config or a pairing names it.
func (in *Intake) Admitted(at chat.Address) (bool, error) {
	snap := in.Config()
	msg, known, err := in.lastFrom(snap, at)
	if err != nil || known {
		return known, err
	} else if account := snap.AccountAt(at); msg.InGroup() {
		return account != nil && account.Lists(msg), nil
	}
	verdict := in.recheck(snap, msg)
	return verdict.Outcome == admit.Admitted && !verdict.Unlisted, nil
}

// OwnerChat returns the direct chat in which one of an agent's present owners last wrote. If none has, it is
// that of the first owner whose id is an address. It has no address if there is no such owner either.
func (in *Intake) OwnerChat(agent *config.Agent) (chat.Audience, error) {
	snap := in.Config()
	var candidates []*chat.Inbound
	err := in.Agents.Read(agent, func(tx *store.Tx) error {
		last, err := tx.OwnerChat()
		if last != nil {
			candidates = append(candidates, last)
		}
		return err
	})
	for _, owner := range in.Owners.List(snap) {
		account := snap.Account(owner.Channel, owner.Account)
		if at, err := snap.Router.Resolve(route.Destination{Channel: owner.Channel, Account: owner.Account, Target: owner.ID}); err == nil {
			msg := owners.DirectChat(account, owner.ID)
			msg.Origin, candidates = at, append(candidates, msg)
		}
	}
	for _, msg := range candidates {
		if audience, _ := in.readersOf(snap, msg); audience.Trust == chat.Owner && audience.Session.Agent() == agent.ID {
			return audience, err
		}
	}
	return chat.Audience{}, err
}

// lastFrom returns an empty message from a chat: like the last one if the chat is known, or else as its address suggests.
func (in *Intake) lastFrom(snap *route.Snapshot, at chat.Address) (_ *chat.Inbound, known bool, _ error) {
	for _, db := range in.Agents.All() {
		if last, err := store.Get(db, func(tx *store.Tx) (*chat.Inbound, error) { return tx.Chat(at) }); last != nil || err != nil && db.Damage() == nil {
			return last, err == nil, err
		}
	}
	msg := &chat.Inbound{Origin: at, Peer: chat.Peer{Kind: chat.Direct, ID: at.Chat}}
	if platform := snap.Catalog.Find(at.Channel); platform == nil {
		return msg, false, nil
	} else if id, ok := platform.GroupID(at.Chat); ok && platform.Workplace {
		msg.Peer = chat.Peer{Kind: chat.Channel, ID: id}
	} else if ok {
		msg.Peer = chat.Peer{Kind: chat.Group, ID: id}
	} else if id, ok := platform.SenderID(at.Chat); ok {
		msg.Peer.ID, msg.Sender.ID = id, id
	}
	in.moves.restore(msg)
	return msg, false, nil
}
