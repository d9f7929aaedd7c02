package importer

import (
	"cmp"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
)

// assignKeys gives an agent's sessions their keys. Where stores hold the same
// session the newest counts, and no two sessions are ever joined.
func (r *run) assignKeys(agent *config.Agent, all []*candidate) (sessions []*candidate) {
	slices.SortStableFunc(all, newestFirst)
	taken := map[chat.SessionKey]bool{}
	for _, c := range all {
		if !strings.HasPrefix(strings.ToLower(c.name), "agent:") {
			if c.source.shared && agent != r.cfg.Agents.Default && agentDirOf(c.source.path) == "" {
				continue
			}
			c.name = "agent:" + agent.ID + ":" + c.name
		}
		_, c.key, _ = route.FullKey(r.cfg, "", c.name) // an agent that is not listed has its keys too
		switch owner, _ := route.AgentOf(string(c.key)); {
		case taken[c.key] || owner != agent.ID && c.source.shared && r.cfg.Agents.Find(owner) != nil:
		case owner != agent.ID:
			r.skip(c.name, "it is not a session of agent "+agent.ID+", in whose store it is", "move it to its own agent's store, and list that agent")
		case c.SessionID == "":
			r.skip(c.name, "its entry in "+c.source.path+" has no sessionId", retryFix)
		default:
			taken[c.key], sessions = true, append(sessions, c)
		}
	}
	for _, c := range sessions {
		if key := r.respell(agent, c); key != c.key && taken[key] {
			r.skip(string(c.key), "this chat now continues in "+string(key)+", which has a history of its own", "the earlier history is kept; see: pincer sessions show "+string(c.key))
		} else {
			c.key, taken[key] = key, true
		}
	}
	return sessions
}

// keyParts splits what follows the agent in a key.
func keyParts(key chat.SessionKey) []string { return strings.Split(key.Name(), ":") }

// respell returns the key under which pincer's router will look for a session.
func (r *run) respell(agent *config.Agent, c *candidate) chat.SessionKey {
	switch parts := keyParts(c.key); {
	case len(parts) == 1 && parts[0] == "main":
		return route.MainKey(r.cfg, agent)
	case len(parts) == 5 && parts[0] == "whatsapp" && parts[3] == "thread" && strings.HasPrefix(parts[4], "whatsapp-account-"):
		return chat.NewSessionKey(agent.ID, strings.Join(parts[:3], ":"))
	case len(parts) == 3 && parts[0] == "discord" && parts[1] == "channel":
		room := strings.TrimSuffix(string(c.key), parts[2])
		if parent, ok := strings.CutPrefix(c.ParentSessionKey, room); ok && parent != parts[2] && !strings.Contains(parent, ":") {
			return chat.SessionKey(room + parent + ":thread:" + parts[2])
		}
	case len(parts) == 4 && parts[0] == "telegram" && parts[2] == "direct":
		msg := directChat(chat.Address{Channel: parts[0], Account: parts[1], Chat: parts[3]})
		asGuest, target := r.target(agent, msg, false), r.target(agent, msg, r.isOwner(msg))
		if target.SessionKey != "" && asGuest.SessionKey != route.MainKey(r.cfg, agent) { // where guests share main, others would read it
			return target.SessionKey
		}
	}
	return c.key
}

func (r *run) snapshot() *route.Snapshot {
	if r.snap == nil {
		r.snap = route.NewSnapshot(r.cfg)
	}
	return r.snap
}

// target returns where the router puts a message for an agent, if it does.
func (r *run) target(agent *config.Agent, msg *chat.Inbound, owner bool) route.Target {
	decision, _ := r.owners.Route(r.snapshot(), msg, owner)
	for _, target := range decision.Targets {
		if target.Agent == agent {
			return target
		}
	}
	return route.Target{}
}

// directChat returns a message from the person whom an address reaches, on platforms where the two share an id.
func directChat(at chat.Address) *chat.Inbound {
	return &chat.Inbound{Origin: at, Peer: chat.Peer{Kind: chat.Direct, ID: at.Chat}, Sender: chat.Person{ID: at.Chat}}
}

func (r *run) isOwner(msg *chat.Inbound) bool {
	account := r.cfg.Account(msg.Origin.Channel, msg.Origin.Account)
	if account == nil {
		return false
	}
	return r.owners.Checker(r.snapshot(), account, chat.Self{}).Check(msg, r.owners.Pairing.Has(msg)).Owner
}

// address reads a last route. It returns nil if there is none that can be sent to.
func (r *run) address(d delivery) *chat.Address {
	name := strings.ToLower(d.Channel)
	platform := cmp.Or(r.cfg.Catalog.Find(name), &channel.Descriptor{Prefixes: []string{name}})
	target, _ := platform.TrimPrefix(d.To)
	if name == "" || name == "webchat" || target == "" {
		return nil
	}
	at := chat.Address{Chat: target}
	if platform.ParseTarget != nil {
		var err error
		if at, err = platform.ParseTarget(target); err != nil {
			return nil
		}
	}
	at.Channel, at.Account, at.Thread = name, config.AccountID(d.AccountID), cmp.Or(at.Thread, string(d.ThreadID))
	return &at
}
