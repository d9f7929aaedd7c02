package store

import (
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

// Approve lets a sender write to an account, and closes their request.
func (tx *Tx) Approve(who AccountSender, owner bool) error {
	if err := tx.exec(`DELETE FROM pairing_requests WHERE channel = ? AND account = ? AND sender = ?`, who.Channel, who.Account, who.Sender); err != nil {
		return err
	}
	return tx.exec(`INSERT OR REPLACE INTO approvals VALUES (?, ?, ?, ?)`, who.Channel, who.Account, who.Sender, owner)
}

// Revoke withdraws an approval.
func (tx *Tx) Revoke(who AccountSender) error {
	return tx.exec(`DELETE FROM approvals WHERE channel = ? AND account = ? AND sender = ?`, who.Channel, who.Account, who.Sender)
}

// PairedSenders maps each approved sender to whether they were made the owner.
func (tx *Tx) PairedSenders() (map[AccountSender]bool, error) {
	approvals := map[AccountSender]bool{}
	_, err := collect(tx, func(rows *sql.Rows, who *AccountSender) error {
		var owner bool
		err := rows.Scan(&who.Channel, &who.Account, &who.Sender, &owner)
		approvals[*who] = owner
		return err
	}, `SELECT channel, account, sender, owner FROM approvals`)
	return approvals, err
}
