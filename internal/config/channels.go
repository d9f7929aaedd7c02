package config

import (
	"fmt"
	"reflect"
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
			channels[platform.ID] = r.channel(block, l.pluginEnabled(plugins, platform.ID))
		}
	}
	return channels
}

// pluginKeys matter because OpenClaw's channels are plugins, and can be switched off as such.
type pluginKeys struct {
	Enabled *bool    `config:"enabled"`
	Deny    []string `config:"deny"`
	Entries *node    `config:"entries"`
}

func (l *loader) pluginEnabled(plugins pluginKeys, id string) bool {
	enabled := true
	l.decode(plugins.Entries.at(id, "enabled"), &enabled)
	return enabled && (plugins.Enabled == nil || *plugins.Enabled) && !containsFold(plugins.Deny, id)
}

func (r accountReader) channel(block *node, enabled bool) *Channel {
	c := &Channel{}
	r.decode(block.get("defaultAccount"), &c.Default)
	var places []*node
	for _, own := range r.object(block.get("accounts")).entries() {
		id := AccountID(own.key)
		if c.Find(id) != nil {
			r.fail(own, "another account already has the id %q; give each its own", id)
		}
		c.Accounts, places = append(c.Accounts, r.account(id, block, r.object(own))), append(places, own)
	}
	if c.Find(DefaultAccount) == nil {
		// Beside named accounts, the block is an account only if it has credentials of its own.
		top := r.account(DefaultAccount, block, nil)
		if len(c.Accounts) == 0 || top.identity() != "" && top.rival(c.Accounts) == nil {
			c.Accounts, places = append(c.Accounts, top), append(places, block)
		}
	}
	for i, account := range c.Accounts {
		if account.Enabled = account.Enabled && enabled; account.Enabled {
			r.check(account, c.Accounts[:i], places[i])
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
func (r accountReader) check(account *Account, earlier []*Account, place *node) {
	if account.Unusable == "" {
		account.Unusable = whyUnusable(account, earlier)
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

func whyUnusable(account *Account, earlier []*Account) string {
	if account.Settings == nil {
		return fmt.Sprintf("pincer has no %s adapter", account.Platform.Label)
	}
	if err := account.Settings.Validate(); err != nil {
		return err.Error()
	}
	running := slices.DeleteFunc(slices.Clone(earlier), func(a *Account) bool { return !a.Enabled })
	if rival := account.rival(running); rival != nil {
		return fmt.Sprintf("it has the same credentials as account %q; give it its own", rival.ID)
	}
	return ""
}

func (a *Account) identity() string {
	if a.Settings == nil {
		return ""
	}
	return a.Settings.Identity()
}

// rival returns the account among others that would use the same connection.
func (a *Account) rival(others []*Account) *Account {
	for _, other := range others {
		if a.identity() != "" && other.identity() == a.identity() {
			return other
		}
	}
	return nil
}

// settings reads the adapter's own keys from the channel's block and then the account's.
func (r accountReader) settings(id string, block, own *node) channel.Settings {
	if r.platform.NewSettings == nil {
		return nil
	}
	settings := r.platform.NewSettings()
	v := reflect.ValueOf(settings).Elem()
	if id == DefaultAccount {
		r.decodeEnv(v)
	}
	for field, value := range v.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("config"), ",")
		if key == "" {
			continue
		}
		inherited, given := block.get(key), own.get(key)
		switch {
		case given != nil && field.Type.Kind() != reflect.Struct:
			inherited.ignore() // a missing variable there must not spoil this account
		case option == "file" && given == nil && hasCredential(v, own):
			// The channel's credential file must not outrank the account's own credential.
		default:
			r.decodeValue(inherited, value, field.Tag)
		}
		r.decodeValue(given, value, field.Tag)
	}
	return settings
}

// hasCredential reports whether block sets a secret of the settings for which
// the environment could also stand in, which is how the main one is marked.
func hasCredential(settings reflect.Value, block *node) bool {
	for field := range settings.Fields() {
		if field.Type == secretType && field.Tag.Get("env") != "" && block.peek(field.Tag.Get("config")) != nil {
			return true
		}
	}
	return false
}
