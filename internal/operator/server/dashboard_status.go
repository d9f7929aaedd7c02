package server

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"rsc.io/qr"

	"pincer/internal/channel"
	"pincer/internal/gateway"
)

const (
	usageDays     = 30
	maxDeliveries = 100
)

type accountView struct {
	gateway.AccountStatus
	// Links is set if the account is linked from a phone.
	Links bool `json:"links"`
}

func (s *Server) overview(ctx context.Context, _ *conn, _ struct{}) (object, error) {
	report, statusErr := s.Gateway.Status(ctx, struct{}{})
	requests, pairingErr := s.Gateway.PairingRequests(ctx, struct{}{})
	deliveries, deliveriesErr := s.Gateway.Deliveries(ctx, struct{}{})

	accounts, pairing := []accountView{}, []object{}
	for _, a := range report.Accounts {
		accounts = append(accounts, accountView{a, s.Gateway.Links(a.Channel, a.Account)})
	}
	for _, r := range requests {
		pairing = append(pairing, object{"channel": r.Channel, "account": r.Account, "sender": r.Sender, "name": r.Name, "code": r.Code, "created": r.Created})
	}
	// A reply that is simply on its way needs nobody.
	stuck := slices.DeleteFunc(deliveries, func(d gateway.Delivery) bool {
		return d.State == gateway.Queued && d.Error == "" && time.Since(d.Created) < time.Minute
	})
	shown := stuck[max(len(stuck)-maxDeliveries, 0):]
	for i := range shown {
		shown[i].Error, shown[i].Text = s.Gateway.Redact(shown[i].Error), fmt.Sprintf("%.300s", shown[i].Text)
	}
	return object{"version": s.Version, "accounts": accounts, "pairing": pairing, "deliveries": shown, "undelivered": len(stuck)},
		errors.Join(statusErr, pairingErr, deliveriesErr)
}

func (s *Server) usage(context.Context, *conn, struct{}) (object, error) {
	agents, today := s.Gateway.Config().Agents.All, ""
	for _, agent := range agents {
		today = max(today, time.Now().In(agent.Zone).Format(time.DateOnly))
	}
	rows, err := gateway.SumUsage(agents, usageDays, []string{"day", "agent", "model"})
	return object{"today": cmp.Or(today, time.Now().Format(time.DateOnly)), "days": usageDays, "rows": append([]*gateway.UsageRow{}, rows...)}, err
}

func (s *Server) approve(ctx context.Context, _ *conn, a gateway.Approval) (object, error) {
	approved, err := s.Gateway.Approve(ctx, a)
	return object{"owner": approved.Owner}, err
}

func (s *Server) retry(ctx context.Context, _ *conn, p struct{ ID string }) (gateway.Receipt, error) {
	receipt, err := s.Gateway.Retry(ctx, p.ID)
	receipt.Error = s.Gateway.Redact(receipt.Error)
	return receipt, err
}

func (s *Server) discard(ctx context.Context, _ *conn, p struct{ ID string }) (struct{}, error) {
	return s.Gateway.Discard(ctx, p.ID)
}

// linkAccount sends each step as an event. Closing the connection abandons the login.
func (s *Server) linkAccount(ctx context.Context, c *conn, l gateway.Linking) (gateway.Linked, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	linked, err := s.Gateway.Login(ctx, l, func(step channel.LoginStep) {
		shown := object{"instructions": step.Instructions, "code": step.Code}
		if step.QR != "" {
			code, err := qr.Encode(step.QR, qr.L)
			if err != nil {
				fail(fmt.Errorf("drawing the QR code: %w", err))
				return
			}
			shown["image"] = "data:image/png;base64," + base64.StdEncoding.EncodeToString(code.PNG())
		}
		c.emit("pincer.login", shown)
	})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return linked, err
}

func (s *Server) unlinkAccount(ctx context.Context, _ *conn, l gateway.Linking) (gateway.Linked, error) {
	return s.Gateway.Logout(ctx, l)
}
