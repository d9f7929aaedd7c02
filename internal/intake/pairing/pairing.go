// Package pairing lets the operator admit strangers to direct chats, one code at a time.
package pairing

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/store"
)

const (
	// Lifetime is how long a code can be approved.
	Lifetime = time.Hour
	// MaxWaiting bounds the open requests of an account, and so what strangers can make it send.
	MaxWaiting = 3

	codeLength   = 8
	codeAlphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789" // without the look-alikes 0, O, 1 and I
)

// A Registry holds the requests and approvals.
type Registry struct {
	db *store.DB

	mu       sync.RWMutex
	approved map[store.AccountSender]bool // to whether the sender is the owner
}

// Open reads the approvals from the gateway's database.
func Open(db *store.DB) (*Registry, error) {
	r := &Registry{db: db}
	return r, r.Reload()
}

// Reload reads the approvals again, after an import has changed them.
func (r *Registry) Reload() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	approved, err := store.Get(r.db, (*store.Tx).PairedSenders)
	if err == nil {
		r.approved = approved
	}
	return err
}

// Of returns what has been granted to the sender of a message.
func (r *Registry) Of(msg *chat.Inbound) admit.Pairing {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, id := range append([]string{msg.Sender.ID}, msg.Sender.Aliases...) {
		if owner, ok := r.approved[store.AccountSender{Channel: msg.Origin.Channel, Account: msg.Origin.Account, Sender: id}]; owner {
			return admit.PairedOwner
		} else if ok {
			return admit.PairedGuest
		}
	}
	return admit.Unpaired
}

// Waiting returns the open requests, oldest first.
func (r *Registry) Waiting() ([]store.PairingRequest, error) { return store.Get(r.db, openRequests) }

func openRequests(tx *store.Tx) ([]store.PairingRequest, error) {
	return tx.PairingRequests(time.Now().Add(-Lifetime))
}

// Request lists the sender of a message for approval and returns their code.
// It returns "" if they are listed already or the account has too many waiting.
func Request(tx *store.Tx, msg *chat.Inbound) (code string, err error) {
	now := time.Now()
	waiting, err := openRequests(tx)
	if err != nil {
		return "", err
	}
	who := store.AccountSender{Channel: msg.Origin.Channel, Account: msg.Origin.Account, Sender: msg.Sender.ID}
	waiting = slices.DeleteFunc(waiting, func(r store.PairingRequest) bool { return r.Channel != who.Channel || r.Account != who.Account })
	if len(waiting) >= MaxWaiting || slices.ContainsFunc(waiting, func(r store.PairingRequest) bool { return r.AccountSender == who }) {
		return "", nil
	}
	request := store.PairingRequest{AccountSender: who, Name: msg.Sender.Name, Chat: msg.Origin.Chat, Code: newCode(), Created: now}
	return request.Code, tx.AddPairingRequest(&request, now.Add(-Lifetime))
}

func newCode() string {
	code := make([]byte, codeLength)
	rand.Read(code)
	for i, random := range code {
		code[i] = codeAlphabet[int(random)%len(codeAlphabet)]
	}
	return string(code)
}

// Notice is what a stranger is told.
func Notice(msg *chat.Inbound, code string) string {
	return fmt.Sprintf("This assistant is private. Your id: %s\nPairing code: %s\nIts owner can let you in with: pincer pairing approve %s %[2]s",
		msg.Sender.ID, code, msg.Origin.Channel)
}

// Approve admits the sender who was given code. An empty channel or account
// matches any. The sender becomes the owner if nobody is known to be one, on
// any account: a second owner would share the first one's main session.
func (r *Registry) Approve(cfg *config.Config, channel, account, code string) (request store.PairingRequest, owner bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting, err := r.Waiting()
	if err != nil {
		return request, false, err
	}
	i := slices.IndexFunc(waiting, func(w store.PairingRequest) bool {
		return strings.EqualFold(w.Code, strings.TrimSpace(code)) && (channel == "" || w.Channel == channel) && (account == "" || w.Account == account)
	})
	if i < 0 {
		return request, false, fmt.Errorf(`no open request has the code %q; a code lasts an hour, and "pincer pairing list" shows the open ones`, code)
	}
	request, owner = waiting[i], !r.anyOwner(cfg)
	if err := r.db.Write(func(tx *store.Tx) error { return tx.Approve(request.AccountSender, owner) }); err != nil {
		return request, false, err
	}
	r.approved[request.AccountSender] = owner
	return request, owner, nil
}

// Revoke withdraws an approval.
func (r *Registry) Revoke(who store.AccountSender) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.approved[who]; !ok {
		return fmt.Errorf("%s was not approved by pairing on %s/%s; if they are in allowFrom, remove them there", who.Sender, who.Channel, who.Account)
	}
	err := r.db.Write(func(tx *store.Tx) error { return tx.Revoke(who) })
	if err == nil {
		delete(r.approved, who)
	}
	return err
}

func (r *Registry) anyOwner(cfg *config.Config) bool {
	for _, owner := range r.approved {
		if owner {
			return true
		}
	}
	return slices.ContainsFunc(cfg.Accounts(), func(a *config.Account) bool {
		// Those named in allowFrom came first, so a stranger must not outrank them.
		return a.Owners != nil || a.Unusable == "" && (admit.HasOwner(a) || a.AllowFrom.NamesSomeone())
	})
}

// HasOwner reports whether the config or an approval gives an account an owner.
func (r *Registry) HasOwner(account *config.Account) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for who, owner := range r.approved {
		if owner && account.Owners == nil && who.Channel == account.Platform.ID && who.Account == account.ID {
			return true
		}
	}
	return admit.HasOwner(account)
}
