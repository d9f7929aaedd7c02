package gateway

import (
	"context"
	"fmt"

	"pincer/internal/channel/markup"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/deliver/connection"
	"pincer/internal/store"
)

// An AccountStatus is how one account is doing.
type AccountStatus struct {
	Channel string `json:"channel"`
	Account string `json:"accountId"`
	connection.Status
}

// A Report is how the gateway is doing.
type Report struct {
	// OK is set if the gateway is running and every account is connected.
	OK       bool            `json:"ok"`
	Running  bool            `json:"running"`
	Accounts []AccountStatus `json:"accounts"`
}

// Status reports on every enabled account. None is healthy unless it is connected.
func (g *Gateway) Status(context.Context, struct{}) (Report, error) {
	report := Report{OK: g.serving.Load(), Running: g.serving.Load(), Accounts: []AccountStatus{}}
	for _, account := range g.Config().Accounts() {
		status := connection.Status{State: connection.Stopped, Cause: account.Unusable}
		if l := g.links.Find(account.Platform.ID, account.ID); l != nil {
			status = l.Status()
		} else if account.Unusable == "" {
			status.Cause, status.Remedy = "the gateway is not running", "run: pincer gateway"
		}
		status.Cause, report.OK = g.Redact(status.Cause), report.OK && status.State == connection.Connected
		report.Accounts = append(report.Accounts, AccountStatus{account.Platform.ID, account.ID, status})
	}
	return report, nil
}

// Why returns the decisions made about recent messages, oldest first.
func (g *Gateway) Why(context.Context, struct{}) ([]store.Note, error) { return g.trail.Recent() }

// PairingRequests lists the strangers who wait for approval.
func (g *Gateway) PairingRequests(context.Context, struct{}) ([]store.PairingRequest, error) {
	return g.pairing.Waiting()
}

// An Approval asks for the holder of a pairing code to be let in. Channel and Account may be empty.
type Approval struct {
	Channel, Account, Code string
	// Notify tells the sender that they are in.
	Notify bool
}

// Approved is the result of an Approval.
type Approved struct {
	store.AccountSender
	Owner        bool
	Notification *Receipt
}

// Approve lets a stranger write direct messages.
func (g *Gateway) Approve(ctx context.Context, a Approval) (Approved, error) {
	if a.Account != "" {
		a.Account = config.AccountID(a.Account)
	}
	request, owner, err := g.pairing.Approve(g.Config(), a.Channel, a.Account, a.Code)
	if err != nil {
		return Approved{}, err
	}
	approved := Approved{AccountSender: request.AccountSender, Owner: owner}
	if a.Notify {
		to := chat.Address{Channel: request.Channel, Account: request.Account, Chat: request.Chat}
		receipt, err := g.post(ctx, deliver.NewReply(to, "", markup.Literal("✅ You are in. Send your message again.", formatFor(g.Config(), to))))
		if err != nil {
			return approved, fmt.Errorf("the sender is approved, but could not be told: %w", err)
		}
		approved.Notification = &receipt
	}
	return approved, nil
}

// Revoke withdraws an approval.
func (g *Gateway) Revoke(_ context.Context, who store.AccountSender) (struct{}, error) {
	return struct{}{}, g.pairing.Revoke(who)
}
