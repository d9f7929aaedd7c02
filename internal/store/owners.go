package store

import (
	"cmp"
	"database/sql"
)

// An Owner is a recorded owner. An empty Sender is the account's own number,
// and an Account of config.Wildcard is every account of the channel.
type Owner struct {
	AccountSender
	// Inferred is set if the config implied them, and nobody named them on purpose.
	Inferred bool
}

// Owners returns the owners on record, and whether the record is complete.
func (tx *Tx) Owners() (owners []Owner, complete bool, err error) {
	owners, err = collect(tx, func(rows *sql.Rows, o *Owner) error { return rows.Scan(&o.Channel, &o.Account, &o.Sender, &o.Inferred) },
		`SELECT channel, account, sender, inferred FROM owners ORDER BY channel, account, sender`)
	if err != nil {
		return nil, false, err
	}
	complete, err = first[bool](tx, `SELECT 1 FROM owners_recorded`)
	return owners, complete, err
}

// AddOwner adds to the record.
func (tx *Tx) AddOwner(o Owner) error {
	return tx.exec(`INSERT OR REPLACE INTO owners VALUES (?, ?, ?, ?)`, o.Channel, o.Account, o.Sender, o.Inferred)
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
