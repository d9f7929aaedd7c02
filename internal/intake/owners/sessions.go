package owners

import (
	"slices"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
)

// Route routes a message. apart is set for the direct chat of an owner who has a session
// of their own, because they share the agent with another or its main session holds another's chat.
func (r *Registry) Route(snap *route.Snapshot, msg *chat.Inbound, fromOwner bool) (d route.Decision, apart bool) {
	d = snap.Router.Route(msg, fromOwner)
	if !fromOwner || msg.InGroup() {
		return d, false
	}
	shared := r.rosterFor(snap).shared
	for i, target := range d.Targets {
		if shared[target.Agent] || r.heldByAnother(snap, target.Agent, msg) {
			d.Targets[i] = snap.Router.Route(msg, false).Targets[i]
			apart = apart || d.Targets[i].SessionKey.Name() != snap.Session.MainKey
		}
	}
	return d, apart
}

func (r *Registry) heldByAnother(snap *route.Snapshot, agent *config.Agent, msg *chat.Inbound) bool {
	r.mu.Lock()
	holder, held := r.holders[store.AgentChannel{Agent: agent.ID, Channel: msg.Origin.Channel}]
	r.mu.Unlock()
	account := snap.AccountAt(msg.Origin)
	if !held || account == nil || msg.Sender.Is(holder) {
		return false
	}
	id := r.listedAs(snap, account, msg.Sender)
	return snap.Router.Person(DirectChat(account, holder)) != snap.Router.Person(DirectChat(account, id))
}

// listedAs returns the id by which an owner is listed, which stays the same while a platform varies theirs.
func (r *Registry) listedAs(snap *route.Snapshot, account *config.Account, owner chat.Person) string {
	ids := r.On(snap, account)
	if i := slices.IndexFunc(ids, owner.Is); i >= 0 {
		return ids[i]
	}
	return owner.ID
}

// NoteMain is called when an owner's direct message goes to an agent's main session, so that no later owner is given it.
func (r *Registry) NoteMain(snap *route.Snapshot, agent *config.Agent, msg *chat.Inbound) error {
	at, account := store.AgentChannel{Agent: agent.ID, Channel: msg.Origin.Channel}, snap.AccountAt(msg.Origin)
	r.mu.Lock()
	_, held := r.holders[at]
	r.mu.Unlock()
	if held || account.Platform.LocalIDs { // there one person has many ids
		return nil
	}
	id := r.listedAs(snap, account, msg.Sender)
	return r.changeHolders(func(tx *store.Tx) error { return tx.AddMainHolder(at, id) })
}

// FreeMain is called when an agent's main session has been erased.
func (r *Registry) FreeMain(agent *config.Agent) error {
	return r.changeHolders(func(tx *store.Tx) error { return tx.DropMainHolders(agent.ID) })
}

func (r *Registry) changeHolders(change func(*store.Tx) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	holders := r.holders
	err := r.db.Write(func(tx *store.Tx) (err error) {
		if err = change(tx); err == nil {
			holders, err = tx.MainHolders()
		}
		return err
	})
	if err == nil {
		r.holders = holders
	}
	return err
}
