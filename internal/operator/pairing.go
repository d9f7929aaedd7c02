package operator

import (
	"context"
	"fmt"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/store"
)

// PairingRequests lists the strangers who wait to be let in.
func (op *Operator) PairingRequests(context.Context, None) ([]store.PairingRequest, error) {
	return op.Pairing.Waiting()
}

// A PairingCode names the stranger who was given it. Channel and Account may be empty.
type PairingCode struct {
	Channel, Account, Code string
	// Notify tells the sender that they are in.
	Notify bool
}

// Paired says who has been let in.
type Paired struct {
	store.AccountSender
	Owner        bool             `json:"owner"`
	Notification *deliver.Receipt `json:"notification,omitempty"`
}

// Approve lets a stranger write direct messages.
func (op *Operator) Approve(ctx context.Context, p PairingCode) (Paired, error) {
	if p.Account != "" {
		p.Account = config.AccountID(p.Account)
	}
	request, owner, err := op.Pairing.Approve(op.Config(), p.Channel, p.Account, p.Code)
	paired := Paired{AccountSender: request.AccountSender, Owner: owner}
	if err != nil || !p.Notify {
		return paired, err
	}
	to := chat.Address{Channel: request.Channel, Account: request.Account, Chat: request.Chat}
	receipt, err := op.Outbox.Send(ctx, op.Own, deliver.Message{Audience: chat.Audience{To: to}, Text: "✅ You are in. Send your message again.", Literal: true})
	if err != nil {
		return paired, fmt.Errorf("the sender is approved, but could not be told: %w", err)
	}
	paired.Notification = &receipt
	return paired, nil
}

// Revoke withdraws what Approve gave.
func (op *Operator) Revoke(_ context.Context, who store.AccountSender) (None, error) {
	return None{}, op.Pairing.Revoke(who)
}
