package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/channel"
)

// A Channel is one platform's block, with its accounts in file order.
type Channel struct {
	Accounts []*Account
	// Default is the id under defaultAccount, if any.
	Default string
}

// Find returns the account with a normalised id, or nil.
func (c *Channel) Find(id string) *Account {
	if c != nil {
		for _, account := range c.Accounts {
			if account.ID == id {
				return account
			}
		}
	}
	return nil
}

// IDs lists the accounts' ids.
func (c *Channel) IDs() []string {
	ids := make([]string, len(c.Accounts))
	for i, account := range c.Accounts {
		ids[i] = account.ID
	}
	return ids
}

// Account returns an account, enabled or not, or nil.
func (c *Config) Account(channel, id string) *Account { return c.Channels[channel].Find(id) }

// Accounts lists the enabled accounts of all channels.
func (c *Config) Accounts() []*Account {
	var enabled []*Account
	for _, platform := range c.Catalog {
		if block := c.Channels[platform.ID]; block != nil {
			for _, account := range block.Accounts {
				if account.Enabled {
					enabled = append(enabled, account)
				}
			}
		}
	}
	return enabled
}

func unknownChannel(name string, catalog channel.Catalog) string {
	var ids []string
	for _, platform := range catalog {
		if ids = append(ids, platform.ID); containsFold(platform.Prefixes, name) {
			return fmt.Sprintf("there is no channel %q; write %q", name, platform.ID)
		}
	}
	if meant := nearest(name, ids); meant != "" {
		return fmt.Sprintf("there is no channel %q; did you mean %q?", name, meant)
	}
	return fmt.Sprintf("pincer has no channel %q", name)
}

func (l *loader) channels(root *node, cfg *Config) map[string]*Channel {
	blocks := l.object(root.get("channels"))
	l.object(root.get("accessGroups")).ignore() // a group is read where a list names it
	commands := l.object(root.get("commands"))
	l.object(commands.get("allowFrom")).ignore() // each channel reads its own entry
	for _, n := range asList(commands.get("ownerAllowFrom")) {
		if strings.HasSuffix(n.text, Wildcard) {
			l.warn(n, "a wildcard makes nobody an owner; list each owner, as in \"telegram:123\"")
		}
	}

	var plugins pluginKeys
	l.decode(root.get("plugins"), &plugins)
	channels := map[string]*Channel{}
	for _, platform := range l.Catalog {
		if block := l.object(blocks.get(platform.ID)); block != nil {
			r := accountReader{senderReader{l, platform, root.get("accessGroups")}, root, cfg}
			channels[platform.ID] = r.channel(block, l.pluginEnabled(plugins, platform.ID, block))
		}
	}
	return channels
}

// pluginKeys matter because OpenClaw's channels are plugins, and can be switched off as such.
type pluginKeys struct {
	Enabled *bool    `config:"enabled"`
	Allow   []string `config:"allow"`
	Deny    []string `config:"deny"`
	Entries *node    `config:"entries"`
}

func (l *loader) pluginEnabled(plugins pluginKeys, id string, block *node) bool {
	var enabled, insists *bool
	l.decode(plugins.Entries.at(id, "enabled"), &enabled)
	l.decode(block.get("enabled"), &insists)
	switch {
	case !*cmp.Or(plugins.Enabled, new(true)) || !*cmp.Or(enabled, new(true)) || containsFold(plugins.Deny, id):
		l.warn(block, "this channel is switched off under plugins")
	case len(plugins.Allow) > 0 && !containsFold(plugins.Allow, id) && insists == nil:
		l.warn(block, "this channel is off because plugins.allow leaves it out; list it there, or set enabled: true here")
	default:
		return true
	}
	return false
}

func (r accountReader) channel(block *node, enabled bool) *Channel {
	c := &Channel{}
	r.decode(block.get("defaultAccount"), &c.Default)
	var places []*node
	for _, own := range r.object(block.get("accounts")).entries() {
		c.Accounts, places = append(c.Accounts, r.account(own.key, block, r.object(own))), append(places, own)
	}
	if c.Find(DefaultAccount) == nil {
		if top := r.account(DefaultAccount, block, nil); len(c.Accounts) == 0 || top.standsApart(c.Accounts) {
			c.Accounts, places = append(c.Accounts, top), append(places, block)
		}
	}
	holders := map[string]*Account{} // by identity
	for i, account := range c.Accounts {
		if account.Enabled = account.Enabled && enabled; account.Enabled {
			r.check(account, holders, places[i])
		}
	}
	if r.platform.NewSettings == nil {
		block.ignore()
	}
	if c.Default != "" {
		if c.Default = AccountID(c.Default); c.Find(c.Default) == nil {
			r.warn(block.get("defaultAccount"), "there is no such account; the accounts are: %s", strings.Join(c.IDs(), ", "))
		}
	}
	return c
}

// check decides whether an enabled account can run, and warns of settings
// that will not do what they seem to.
func (r accountReader) check(account *Account, holders map[string]*Account, place *node) {
	if account.Unusable == "" {
		account.Unusable = whyUnusable(account, holders)
		if account.Unusable != "" {
			r.warn(place, "this account will not start: %s", account.Unusable)
		}
	}
	switch {
	case account.DMPolicy == Open && (account.AllowFrom == nil || !account.AllowFrom.anyone):
		r.warn(place, `dmPolicy "open" admits only those in allowFrom; add "*" there to admit everyone`)
	case account.DMPolicy == Allowlist && account.AllowFrom.Empty():
		r.warn(place, `dmPolicy "allowlist" refuses everyone until allowFrom lists someone`)
	}
}

// whyUnusable adds an account that can run to holders.
func whyUnusable(account *Account, holders map[string]*Account) string {
	if account.Settings == nil {
		return fmt.Sprintf("pincer has no %s adapter", account.Platform.Label)
	}
	if err := account.Settings.Validate(); err != nil {
		return err.Error()
	}
	identity := account.identity()
	if rival := holders[identity]; rival != nil && identity != "" {
		return fmt.Sprintf("it has the same credentials as account %q; give it its own", rival.ID)
	}
	holders[identity] = account
	return ""
}

func (a *Account) identity() string {
	if a.Settings == nil {
		return ""
	}
	return a.Settings.Identity()
}

// standsApart reports whether a channel's block is an account beside the named
// ones, having credentials of its own, even if they cannot be read just now.
func (a *Account) standsApart(named []*Account) bool {
	if identity := a.identity(); identity != "" {
		return !slices.ContainsFunc(named, func(other *Account) bool { return other.identity() == identity })
	}
	return a.Unusable != "" && !slices.ContainsFunc(named, func(other *Account) bool { return other.Unusable == a.Unusable })
}
