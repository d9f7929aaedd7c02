package store

import (
	"cmp"
	"database/sql"
)

// An Owner is a recorded owner. An empty Sender is the account's own number,
// and an Account of config.Wildcard is every account of the channel.
type Owner struct {
	AccountSender
	// InferredFor is set if the config implied them, and nobody named them on purpose. It is the agent that they had then.
	InferredFor string
}

// Owners returns the owners on record, and whether the record is complete.
func (tx *Tx) Owners() (owners []Owner, complete bool, err error) {
	owners, err = collect(tx, func(rows *sql.Rows, o *Owner) error {
		return rows.Scan(&o.Channel, &o.Account, &o.Sender, &o.InferredFor)
	},
		`SELECT channel, account, sender, inferred_for FROM owners ORDER BY channel, account, sender`)
	if err != nil {
		return nil, false, err
	}
	complete, err = first[bool](tx, `SELECT 1 FROM owners_recorded`)
	return owners, complete, err
}

// AddOwner adds to the record.
func (tx *Tx) AddOwner(o Owner) error {
	return tx.exec(`INSERT OR REPLACE INTO owners VALUES (?, ?, ?, ?)`, o.Channel, o.Account, o.Sender, o.InferredFor)
}

// RemoveOwner takes a sender out of the record of one account.
func (tx *Tx) RemoveOwner(who AccountSender) error {
	return tx.exec(`DELETE FROM owners WHERE channel = ? AND account = ? AND sender = ?`, who.Channel, who.Account, who.Sender)
}

// SetOwners replaces the record, and marks it as complete.
func (tx *Tx) SetOwners(owners []Owner) error {
	err := cmp.Or(tx.exec(`DELETE FROM owners`), tx.exec(`INSERT OR IGNORE INTO owners_recorded VALUES (1)`))
	for _, o := range owners {
		err = cmp.Or(err, tx.AddOwner(o))
	}
	return err
}

// An AgentChannel is where two different ids must be two people.
type AgentChannel struct{ Agent, Channel string }

// MainHolders returns the owner whose chat is in each agent's main session.
func (tx *Tx) MainHolders() (map[AgentChannel]string, error) {
	holders := map[AgentChannel]string{}
	_, err := collect(tx, func(rows *sql.Rows, at *AgentChannel) error {
		var sender string
		err := rows.Scan(&at.Agent, &at.Channel, &sender)
		holders[*at] = sender
		return err
	}, `SELECT agent, channel, sender FROM main_holders`)
	return holders, err
}

// AddMainHolder records one of those.
func (tx *Tx) AddMainHolder(at AgentChannel, sender string) error {
	return tx.exec(`INSERT OR IGNORE INTO main_holders VALUES (?, ?, ?)`, at.Agent, at.Channel, sender)
}

// DropMainHolders forgets those of an agent.
func (tx *Tx) DropMainHolders(agent string) error {
	return tx.exec(`DELETE FROM main_holders WHERE agent = ?`, agent)
}
