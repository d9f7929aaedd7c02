package operator

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"rsc.io/qr"

	"pincer/internal/channel"
	"pincer/internal/config"
	"pincer/internal/route"
)

// A Linking names an account to link or unlink.
type Linking struct {
	Channel, Account string
	// Phone, if set, asks for a pairing code instead of a QR code.
	Phone string
}

// Linked says which account a Linking was about.
type Linked struct {
	Channel string `json:"channel"`
	Account string `json:"accountId"`
	Self    string `json:"self,omitempty"`
}

// A LoginStep is a channel.LoginStep with its QR code, if it has one, drawn as a data URL.
type LoginStep struct {
	channel.LoginStep
	Image string `json:"image,omitempty"`
}

// login links an account, passing each step for the person to show.
func (op *Operator) login(ctx context.Context, l Linking, show func(LoginStep)) (Linked, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	return op.relink(ctx, l, func(ctx context.Context, linker channel.Linker) (string, error) {
		self, err := linker.Login(ctx, l.Phone, func(step channel.LoginStep) {
			if step.QR == "" {
				show(LoginStep{LoginStep: step})
			} else if code, err := qr.Encode(step.QR, qr.L); err != nil {
				fail(fmt.Errorf("drawing the QR code: %w", err))
			} else {
				show(LoginStep{step, "data:image/png;base64," + base64.StdEncoding.EncodeToString(code.PNG())})
			}
		})
		if err != nil {
			return "", cmp.Or(context.Cause(ctx), err)
		}
		return self.ID, nil
	})
}

func (op *Operator) logout(ctx context.Context, l Linking) (Linked, error) {
	return op.relink(ctx, l, func(ctx context.Context, linker channel.Linker) (string, error) { return "", linker.Logout(ctx) })
}

func (op *Operator) relink(ctx context.Context, l Linking, change func(context.Context, channel.Linker) (string, error)) (Linked, error) {
	snap := op.Snapshot()
	name := strings.ToLower(strings.TrimSpace(l.Channel))
	account, err := snap.Router.Account(name, route.Destination{Account: l.Account})
	if platform := snap.Catalog.Find(name); snap.Channels[name] == nil && platform != nil && platform.Personal && platform.NewSettings != nil {
		// People link first and write the config after.
		account, err = &config.Account{Platform: platform, ID: config.AccountID(l.Account), Path: "channels." + name, Settings: platform.NewSettings()}, nil
		op.Log.Warn("to use this account once it is linked, add its channel to the config", "key", account.Path, "config", snap.Paths.Config)
	}
	if err != nil {
		return Linked{}, err
	}
	linked := Linked{Channel: name, Account: account.ID}
	err = op.Connections.Relink(ctx, snap.Paths, account, func(ctx context.Context, linker channel.Linker) (err error) {
		linked.Self, err = change(ctx, linker)
		return err
	})
	return linked, err
}
