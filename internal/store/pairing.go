package store

import (
	"cmp"
	"database/sql"
	"time"
)

// An AccountSender is one person as one account knows them.
type AccountSender struct{ Channel, Account, Sender string }

// A PairingRequest is a stranger who waits for the operator's approval.
type PairingRequest struct {
	AccountSender
	Name    string
	Chat    string
	Code    string
	Created time.Time
}

// PairingRequests returns the requests made since a time, oldest first.
func (tx *Tx) PairingRequests(since time.Time) ([]PairingRequest, error) {
	return collect(tx, func(rows *sql.Rows, r *PairingRequest) error {
		return rows.Scan(&r.Channel, &r.Account, &r.Sender, &r.Name, &r.Chat, &r.Code, timeColumn{&r.Created})
	}, `SELECT channel, account, sender, name, chat, code, created_at FROM pairing_requests
		WHERE created_at >= ? ORDER BY created_at, sender`, since.UnixMilli())
}

// AddPairingRequest stores a request and drops those made before a time.
func (tx *Tx) AddPairingRequest(r *PairingRequest, dropBefore time.Time) error {
	if err := tx.exec(`DELETE FROM pairing_requests WHERE created_at < ?`, dropBefore.UnixMilli()); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO pairing_requests VALUES (?, ?, ?, ?, ?, ?, ?)`,
		r.Channel, r.Account, r.Sender, r.Name, r.Chat, r.Code, r.Created.UnixMilli())
}

// Pair lets a sender write to an account, and closes their request.
func (tx *Tx) Pair(who AccountSender) error {
	return cmp.Or(tx.DropPairingRequest(who), tx.exec(`INSERT OR IGNORE INTO paired VALUES (?, ?, ?)`, who.Channel, who.Account, who.Sender))
}

// DropPairingRequest closes a sender's request.
func (tx *Tx) DropPairingRequest(who AccountSender) error {
	return tx.exec(`DELETE FROM pairing_requests WHERE channel = ? AND account = ? AND sender = ?`, who.Channel, who.Account, who.Sender)
}

// Unpair withdraws what Pair gave, and with it the sender's ownership of that account.
func (tx *Tx) Unpair(who AccountSender) error {
	return cmp.Or(tx.RemoveOwner(who), tx.exec(`DELETE FROM paired WHERE channel = ? AND account = ? AND sender = ?`, who.Channel, who.Account, who.Sender))
}

// PairedSenders returns those who have been let in by pairing.
func (tx *Tx) PairedSenders() (map[AccountSender]bool, error) {
	paired := map[AccountSender]bool{}
	_, err := collect(tx, func(rows *sql.Rows, who *AccountSender) error {
		err := rows.Scan(&who.Channel, &who.Account, &who.Sender)
		paired[*who] = true
		return err
	}, `SELECT channel, account, sender FROM paired`)
	return paired, err
}
