package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/json5"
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
	// is refused, since another agent was not meant to have it.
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
		if b.Dead = whyDead(&b, cfg); b.Dead == "" && first[conditions] != "" {
			b.Dead = first[conditions] + " has the same conditions and comes first"
		}
		first[conditions] = cmp.Or(first[conditions], b.Path)
		if b.Dead != "" {
			l.warn(n, "this binding can never match: %s", b.Dead)
		} else if b.Closed != "" {
			l.warn(n, "messages that match this binding are refused: %s", b.Closed)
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
	if keys.Type == "acp" {
		b.Closed = "pincer cannot hand a chat to an ACP harness; remove the type to bind the agent itself"
	}
	for _, m := range n.get("match").fields() {
		if !m.read {
			b.Closed = fmt.Sprintf("pincer cannot check the condition %q; mend or remove it", m.key)
		}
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
	}
	return ""
}

// Broadcast names the chats that several agents answer.
type Broadcast struct {
	Sequential bool
	agents     map[string][]*Agent // by "channel:peer"
}

// Agents returns those who answer a peer, or nil if it is routed as usual.
func (b *Broadcast) Agents(channel, peer string) []*Agent {
	if len(b.agents) == 0 {
		return nil
	}
	return b.agents[channel+":"+peer]
}

func (l *loader) broadcast(n *node, cfg *Config) Broadcast {
	var keys struct {
		Strategy string `config:"strategy" oneof:"parallel sequential"`
	}
	l.decode(n, &keys)
	b := Broadcast{Sequential: keys.Strategy == "sequential", agents: map[string][]*Agent{}}
	for _, entry := range n.entries() {
		if entry == n.peek("strategy") {
			continue
		}
		list := entry
		if entry.is(json5.Object) {
			list = entry.get("agents")
		}
		key := l.broadcastKey(entry.key)
		for _, item := range asList(list) {
			if agent := l.agentRef(item, cfg); agent != nil && !slices.Contains(b.agents[key], agent) {
				b.agents[key] = append(b.agents[key], agent)
			}
		}
	}
	return b
}

// broadcastKey spells a key as "channel:peer". A bare peer is on WhatsApp.
func (l *loader) broadcastKey(key string) string {
	name, peer := "whatsapp", strings.TrimSpace(key)
	if platform, rest := l.splitChannel(key); platform != nil {
		name, peer = platform.ID, rest
	}
	if platform := l.Catalog.Find(name); platform != nil {
		if id, ok := platform.GroupID(peer); ok {
			peer = id
		} else if id, ok := platform.SenderID(peer); ok && !platform.LocalIDs {
			peer = id
		}
	}
	return name + ":" + peer
}
