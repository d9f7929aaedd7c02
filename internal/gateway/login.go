package gateway

import (
	"context"
	"strings"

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

// Login links an account, passing each step for the person to show.
func (g *Gateway) Login(ctx context.Context, l Linking, show func(channel.LoginStep)) (Linked, error) {
	return g.relink(ctx, l, func(ctx context.Context, linker channel.Linker) (string, error) {
		self, err := linker.Login(ctx, l.Phone, show)
		return self.ID, err
	})
}

// Logout unlinks an account.
func (g *Gateway) Logout(ctx context.Context, l Linking) (Linked, error) {
	return g.relink(ctx, l, func(ctx context.Context, linker channel.Linker) (string, error) { return "", linker.Logout(ctx) })
}

func (g *Gateway) relink(ctx context.Context, l Linking, change func(context.Context, channel.Linker) (string, error)) (Linked, error) {
	snap := g.current.Load()
	name := strings.ToLower(strings.TrimSpace(l.Channel))
	account, err := snap.router.Account(name, route.Destination{Account: l.Account})
	if platform := snap.Catalog.Find(name); snap.Channels[name] == nil && platform != nil && platform.Personal && platform.NewSettings != nil {
		// People link first and write the config after.
		account, err = &config.Account{Platform: platform, ID: config.AccountID(l.Account), Path: "channels." + name, Settings: platform.NewSettings()}, nil
		g.log.Warn("to use this account once it is linked, add its channel to the config", "key", account.Path, "config", snap.Paths.Config)
	}
	if err != nil {
		return Linked{}, err
	}
	linked := Linked{Channel: name, Account: account.ID}
	err = g.links.Relink(ctx, snap.Paths, account, func(ctx context.Context, linker channel.Linker) (err error) {
		linked.Self, err = change(ctx, linker)
		return err
	})
	return linked, err
}
