package config

import (
	"cmp"
	"strings"
	"time"

	"pincer/internal/chat"
)

// DMScope says which direct chats share a session.
type DMScope string

// The scopes. Unset, owners get ScopeMain and guests ScopePerChannelPeer.
const (
	ScopeMain                  DMScope = "main"
	ScopePerPeer               DMScope = "per-peer"
	ScopePerChannelPeer        DMScope = "per-channel-peer"
	ScopePerAccountChannelPeer DMScope = "per-account-channel-peer"
)

// Scopes are the session settings that a binding may override.
type Scopes struct {
	DM DMScope `config:"dmScope" oneof:"main per-peer per-channel-peer per-account-channel-peer"`
	// Group is "main" where rooms share the main session.
	Group string `config:"groupScope" oneof:"per-group main"`
}

// Session holds the settings under "session".
type Session struct {
	Scopes
	MainKey string
	// Links name the people who are known under several ids, in file order.
	Links []Link

	sendPolicy sendPolicy
}

// A Link gives one name to a person's ids, each "peer" or "channel:peer" in lower case.
type Link struct {
	Name string
	IDs  []string
}

type sendPolicy struct {
	Default string `config:"default" oneof:"allow deny"`
	Rules   []struct {
		Action string `config:"action" oneof:"allow deny"`
		Match  struct {
			Channel      string `config:"channel"`
			ChatType     string `config:"chatType" oneof:"direct dm group channel"`
			KeyPrefix    string `config:"keyPrefix"`
			RawKeyPrefix string `config:"rawKeyPrefix"`
		} `config:"match"`
	} `config:"rules"`
}

// MaySend applies session.sendPolicy to a session. A denying rule beats an allowing one.
func (s *Session) MaySend(channel string, kind chat.Kind, key chat.SessionKey) bool {
	allowed := s.sendPolicy.Default != "deny"
	for _, rule := range s.sendPolicy.Rules {
		match := rule.Match
		ruleKind, _ := chat.ParseKind(match.ChatType)
		if !strings.EqualFold(cmp.Or(match.Channel, channel), channel) || cmp.Or(ruleKind, kind) != kind ||
			!hasPrefixFold(string(key), match.RawKeyPrefix) ||
			!hasPrefixFold(string(key), match.KeyPrefix) && !hasPrefixFold(key.Name(), match.KeyPrefix) {
			continue
		}
		if rule.Action != "allow" {
			return false
		}
		allowed = true
	}
	return allowed
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

type sessionKeys struct {
	Session
	MainKey    raw[string]              `config:"mainKey,trim"`
	Links      raw[map[string][]string] `config:"identityLinks"`
	SendPolicy raw[sendPolicy]          `config:"sendPolicy" guards:"sending"`
	// Store is where OpenClaw keeps its sessions. It may hold "{agentId}".
	Store string `config:"store,path"`
}

var sessionSection = declare[sessionKeys]("session")

func (l *loader) session() (session Session, store string) {
	keys := sessionSection.read(l)
	session = keys.Session
	session.sendPolicy = l.sendPolicy(keys.SendPolicy)
	session.MainKey = cmp.Or(strings.ToLower(keys.MainKey.value(l)), "main")
	if strings.Contains(session.MainKey, ":") {
		l.fail(keys.MainKey.node, `must not hold ":", which could make it the key of some chat`)
	}
	for _, entry := range l.object(keys.Links.node).entries() {
		link := Link{Name: strings.ToLower(strings.TrimSpace(entry.key)), IDs: read[[]string](l, entry)}
		for i, id := range link.IDs {
			link.IDs[i] = strings.ToLower(strings.TrimSpace(id))
		}
		if link.Name != "" {
			session.Links = append(session.Links, link)
		}
	}
	return session, keys.Store
}

// sendPolicy denies everything if any part of it cannot be understood.
func (l *loader) sendPolicy(written raw[sendPolicy]) sendPolicy {
	l.unresolved = nil
	policy := written.value(l)
	miss := cmp.Or(written.firstUnread(), sessionSection.nearMiss(l, "sending"))
	if l.unresolved != nil {
		miss = written.node
	}
	if l.closes(miss, "nothing is sent to any chat") {
		return sendPolicy{Default: "deny"}
	}
	return policy
}

// warnOfSharedDMs points out an explicit main scope that several people can reach.
func (l *loader) warnOfSharedDMs(session *node, scope DMScope, accounts func() []*Account) {
	if scope != ScopeMain {
		return
	}
	for _, account := range accounts() {
		if account.DMPolicy != Disabled && (account.DMPolicy == Pairing || account.AllowFrom.several()) {
			l.warn(session.get("dmScope"), `several people can write to %s, and "main" lets each see what the others said`, account).
				advise("remove this key to keep them apart")
			return
		}
	}
}

// Resets say when a session starts afresh without being told to.
type Resets struct {
	// Triggers are further words that mean "/new".
	Triggers []string

	base      resetKeys
	byType    map[string]resetKeys
	byChannel map[string]resetKeys
}

type resetKeys struct {
	Mode        string `config:"mode" oneof:"none daily idle"`
	AtHour      *int   `config:"atHour"`
	IdleMinutes int    `config:"idleMinutes"`
}

// Expired reports whether a session last used at active is over by the time
// that msg comes. The daily hour is in the zone of now.
func (r *Resets) Expired(msg *chat.Inbound, active, now time.Time) bool {
	kind := "direct"
	if msg.Origin.Thread != "" {
		kind = "thread"
	} else if msg.InGroup() {
		kind = "group"
	}
	policy := r.base
	if own, ok := r.byChannel[msg.Origin.Channel]; ok {
		policy = own
	} else if own, ok := r.byType[kind]; ok {
		policy = resetKeys{cmp.Or(own.Mode, policy.Mode), cmp.Or(own.AtHour, policy.AtHour), cmp.Or(own.IdleMinutes, policy.IdleMinutes)}
	}
	if policy.Mode == "none" || policy == (resetKeys{}) || active.IsZero() {
		return false
	}
	if policy.Mode == "idle" {
		policy.IdleMinutes = cmp.Or(policy.IdleMinutes, 60)
	}
	if policy.IdleMinutes > 0 && now.Sub(active).Minutes() > float64(policy.IdleMinutes) {
		return true
	}
	if policy.Mode == "idle" || policy.Mode == "" && policy.AtHour == nil {
		return false
	}
	year, month, day := now.Date()
	hour := *cmp.Or(policy.AtHour, new(4))
	if now.Hour() < hour {
		day--
	}
	return active.Before(time.Date(year, month, day, hour, 0, 0, 0, now.Location()))
}

type sessionResetKeys struct {
	Base      raw[resetKeys]            `config:"reset"`
	ByType    raw[map[string]resetKeys] `config:"resetByType"`
	ByChannel raw[map[string]resetKeys] `config:"resetByChannel"`
	Triggers  []string                  `config:"resetTriggers"`
}

var resetSection = declare[sessionResetKeys]("session")

func (l *loader) resets() Resets {
	one := func(n *node) resetKeys {
		keys := read[resetKeys](l, n)
		if keys.AtHour != nil && *keys.AtHour > 23 {
			l.fail(n.get("atHour"), "must be an hour from 0 to 23")
		}
		return keys
	}
	each := func(block *node) map[string]resetKeys {
		all := map[string]resetKeys{}
		for _, n := range l.object(block).entries() {
			all[strings.ToLower(n.key)] = one(n)
		}
		return all
	}
	keys := resetSection.read(l)
	return Resets{Triggers: keys.Triggers, base: one(keys.Base.node), byType: each(keys.ByType.node), byChannel: each(keys.ByChannel.node)}
}
