package operator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configedit"
	"pincer/internal/intake/owners"
	"pincer/internal/operator/setup"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A Person is a sender as the operator types them. An empty Account is every
// account of the channel, and the ID "self" is an account's own number.
type Person struct{ Channel, Account, ID string }

// OwnersChanged says how a change of the owners was made.
type OwnersChanged struct {
	Channel string `json:"channel"`
	ID      string `json:"id"`
	// InConfig is set if commands.ownerAllowFrom names the owners, and so was edited.
	InConfig bool `json:"inConfig"`
	// NeedsRestart is set if a running gateway does not follow edits of the config.
	NeedsRestart bool `json:"needsRestart"`
}

func (op *Operator) owners(context.Context, None) ([]owners.Listed, error) {
	return op.Owners.List(op.Snapshot()), nil
}

// An ownerChange is a Person as the config on disk knows them. That may be newer than the one in force.
type ownerChange struct {
	OwnersChanged
	snap     *route.Snapshot
	accounts []*config.Account
	who      store.AccountSender
}

func (op *Operator) readPerson(p Person) (c ownerChange, err error) {
	source := op.Source
	source.SkipCommands = true
	cfg, err := source.Load()
	if err != nil {
		return c, err
	}
	c.snap, c.Channel = route.NewSnapshot(cfg), strings.ToLower(strings.TrimSpace(p.Channel))
	c.who = store.AccountSender{Channel: c.Channel, Account: config.Wildcard}
	if p.Account != "" {
		c.who.Account = config.AccountID(p.Account)
	}
	if block := cfg.Channels[c.Channel]; block != nil {
		c.accounts = slices.DeleteFunc(slices.Clone(block.Accounts), func(a *config.Account) bool { return p.Account != "" && a.ID != c.who.Account })
	}
	if len(c.accounts) == 0 {
		return c, fmt.Errorf(`no such account is set up on %.40q; "pincer channels list" names those that are`, p.Channel)
	}
	platform := c.accounts[0].Platform
	c.InConfig = c.accounts[0].Owners != nil
	c.NeedsRestart = c.InConfig && op.Serving() && !op.Config().Reload
	if strings.EqualFold(strings.TrimSpace(p.ID), owners.OwnNumber) && platform.Personal && !c.InConfig {
		c.ID = owners.OwnNumber
		return c, nil
	}
	c.ID, err = setup.OwnerID(platform, p.ID)
	c.who.Sender = c.ID
	return c, err
}

// AddOwner makes someone an owner, and lets them write.
func (op *Operator) AddOwner(_ context.Context, p Person) (OwnersChanged, error) {
	return op.addOwner(p, false)
}

// addOwner is AddOwner. first is as in owners.Registry.Add.
func (op *Operator) addOwner(p Person, first bool) (OwnersChanged, error) {
	c, err := op.readPerson(p)
	if err == nil && c.InConfig && len(c.accounts) < len(c.snap.Channels[c.Channel].Accounts) && !c.accounts[0].Owners.Names(chat.Person{ID: c.ID}) {
		return c.OwnersChanged, fmt.Errorf("commands.ownerAllowFrom names the owners, and holds for every account of a channel; if you mean that, run: pincer owners add %s %s", c.Channel, c.ID)
	}
	if err == nil && !c.InConfig {
		err = op.Owners.Add(c.snap, c.who, first) // first, while allowFrom still implies those who are owners now
	}
	var edits []configedit.Change
	for _, account := range c.accounts {
		if c.InConfig {
			edits = append(edits, setup.NameOwner(account.Platform, account.ID, c.ID))
		}
		switch {
		case err != nil || c.who.Sender == "" || account.AllowFrom.Admits(chat.Person{ID: c.ID}):
		case account.DMPolicy == config.Pairing:
			err = op.Owners.Pairing.Add(store.AccountSender{Channel: c.Channel, Account: account.ID, Sender: c.ID})
		default:
			edits = append(edits, setup.Admit(account.Platform, account.ID, c.ID))
		}
	}
	if err == nil && len(edits) > 0 {
		_, err = configedit.Apply(op.Source, edits...)
	}
	return c.OwnersChanged, err
}

// RemoveOwner makes an owner a guest.
func (op *Operator) RemoveOwner(_ context.Context, p Person) (OwnersChanged, error) {
	c, err := op.readPerson(p)
	switch {
	case err != nil:
	case !c.InConfig:
		err = op.Owners.Remove(c.snap, c.who)
	case !c.accounts[0].Owners.Names(chat.Person{ID: c.ID}):
		err = fmt.Errorf("%s is not listed as an owner there; see: pincer owners list", c.ID)
	default:
		// The record comes first. If they were the last one named, it would be what counts.
		err = op.Owners.Forget(c.Channel, c.ID)
		if err == nil {
			_, err = configedit.Apply(op.Source, setup.UnnameOwner(c.accounts[0].Platform, c.accounts[0].ID, c.ID))
		}
	}
	return c.OwnersChanged, err
}
