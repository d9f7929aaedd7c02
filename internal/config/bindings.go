package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// Wildcard matches any account, peer, group or sender.
const Wildcard = "*"

// A Binding sends the traffic that matches all of its fields to an agent.
type Binding struct {
	// Path is the binding's place in the config, such as "bindings[2]".
	Path  string
	Agent *Agent

	Channel string
	Account string // normalised, or Wildcard
	Peer    *chat.Peer
	Guild   string
	Team    string
	Roles   []string

	Scopes Scopes
	// Closed, if set, is why pincer cannot honour the binding. What it matches
	// is refused, since another agent was not meant to have it, and Agent may be nil.
	Closed string
	// Dead, if set, is why the binding can never match.
	Dead string
}

type bindingKeys struct {
	Type    string `config:"type" oneof:"route acp"`
	Comment string `config:"comment"`
	Session Scopes `config:"session"`
	Match   struct {
		Channel string `config:"channel"`
		Account string `config:"accountId"`
		Peer    *struct {
			Kind string `config:"kind" oneof:"direct dm group channel"`
			ID   string `config:"id"`
		} `config:"peer"`
		Guild string   `config:"guildId"`
		Team  string   `config:"teamId"`
		Roles []string `config:"roles"`
	} `config:"match"`
}

func (l *loader) bindings(list *node, cfg *Config) []Binding {
	var bindings []Binding
	first := map[string]string{} // the earliest binding with each set of conditions
	for _, n := range asList(list) {
		b, ok := l.binding(l.object(n), cfg)
		if !ok {
			continue
		}
		conditions := b.conditions()
		if b.Dead = whyDead(&b, cfg); b.Dead == "" && b.Closed == "" && first[conditions] != "" {
			b.Dead = first[conditions] + " has the same conditions and comes first"
		}
		first[conditions] = cmp.Or(first[conditions], b.Path)
		if b.Dead != "" {
			l.warn(n, "this binding can never match: %s", b.Dead)
		} else if b.Closed != "" {
			l.warn(n, "messages that match this binding are refused: %s", b.Closed)
		}
		if b.Peer == nil || b.Peer.Kind == chat.Direct && b.Peer.ID == Wildcard {
			l.warnOfSharedDMs(n.at("session", "dmScope"), b.Scopes.DM, func() []*Account {
				return slices.DeleteFunc(cfg.Accounts(), func(a *Account) bool {
					return a.Platform.ID != b.Channel || b.Account != Wildcard && b.Account != a.ID
				})
			})
		}
		bindings = append(bindings, b)
	}
	return bindings
}

func (l *loader) binding(n *node, cfg *Config) (Binding, bool) {
	if n == nil {
		return Binding{}, false
	}
	var keys bindingKeys
	l.unresolved = ""
	l.decode(n, &keys)
	match := keys.Match
	b := Binding{
		Path: n.path, Scopes: keys.Session, Roles: match.Roles, Account: Wildcard,
		Channel: strings.ToLower(strings.TrimSpace(match.Channel)),
		Guild:   strings.TrimSpace(match.Guild), Team: strings.TrimSpace(match.Team),
	}
	if n.get("agentId") == nil || b.Channel == "" {
		l.fail(n, `a binding needs an agent and a channel, as in { agentId: "main", match: { channel: "telegram" } }`)
		return b, false
	}
	b.Agent = l.agentRef(n.get("agentId"), cfg)
	if strings.TrimSpace(match.Account) != Wildcard {
		b.Account = AccountID(match.Account)
	}
	if match.Peer != nil {
		kind, ok := chat.ParseKind(match.Peer.Kind)
		if !ok && n.at("match", "peer", "kind") == nil {
			l.fail(n.at("match", "peer"), "a peer needs a kind: direct, group or channel")
		}
		b.Peer = &chat.Peer{Kind: kind, ID: strings.TrimSpace(match.Peer.ID)}
	}
	if b.Closed = l.unresolved; keys.Type == "acp" {
		b.Closed = "pincer cannot hand a chat to an ACP harness; remove the type to bind the agent itself"
	} else if unread := n.firstUnread(); unread != nil {
		// Any key of a binding may narrow it, and without that key it would match more than was meant.
		b.Closed = fmt.Sprintf("pincer cannot honour %s; mend or remove it", unread.path)
	}
	return b, true
}

// conditions returns a text that is equal for bindings that match the same messages.
func (b *Binding) conditions() string {
	var peer string
	if b.Peer != nil {
		peer = fmt.Sprint(b.Peer.Kind == chat.Direct, b.Peer.ID)
	}
	return strings.Join(append([]string{b.Channel, b.Account, peer, b.Guild, b.Team}, slices.Sorted(slices.Values(b.Roles))...), "\x00")
}

func whyDead(b *Binding, cfg *Config) string {
	platform, configured := cfg.Catalog.Find(b.Channel), cfg.Channels[b.Channel]
	switch {
	case platform == nil:
		return unknownChannel(b.Channel, cfg.Catalog)
	case b.Peer != nil && b.Peer.ID == "":
		return "its peer has no id"
	case configured != nil && b.Account != Wildcard && configured.Find(b.Account) == nil:
		have := fmt.Sprintf(`set match.accountId to "*" or to one of: %s`, strings.Join(configured.IDs(), ", "))
		if b.Account == DefaultAccount {
			return fmt.Sprintf(`without an accountId it means the account "default", which %s does not have; %s`, b.Channel, have)
		}
		return fmt.Sprintf("%s has no account %q; %s", b.Channel, b.Account, have)
	case configured != nil && b.Peer != nil && !canReport(platform, *b.Peer):
		return fmt.Sprintf("its peer's id is not how %s spells a %s chat; the log gives the id of each chat", platform.Label, b.Peer.Kind)
	}
	return ""
}

// canReport is false only where a platform is sure never to report the peer, since bindings compare ids as written.
func canReport(platform *channel.Descriptor, peer chat.Peer) bool {
	if platform.NewSettings == nil || platform.LocalIDs || peer.ID == Wildcard {
		return true
	}
	written, parse := peer.ID, platform.SenderID
	if peer.Kind != chat.Direct {
		written, _, _ = strings.Cut(peer.ID, ":topic:")
		parse = platform.GroupID
	}
	id, ok := parse(written)
	return ok && (id == written || peer.Kind == chat.Direct && strings.EqualFold(id, written))
}
