// Package route decides, from the config alone, which agent and session a
// message belongs to, and where an outbound message goes.
package route

import (
	"cmp"
	"slices"

	"pincer/internal/chat"
	"pincer/internal/config"
)

// A Tier names the rule that chose an agent.
type Tier string

// The tiers, strongest first.
const (
	Broadcast    Tier = "broadcast"
	Topic        Tier = "topic"
	Peer         Tier = "binding.peer"
	ParentPeer   Tier = "binding.peer.parent"
	PeerWildcard Tier = "binding.peer.wildcard"
	GuildRoles   Tier = "binding.guild+roles"
	Guild        Tier = "binding.guild"
	Team         Tier = "binding.team"
	Account      Tier = "binding.account"
	Channel      Tier = "binding.channel"
	Default      Tier = "default"
)

// A Decision says where one message goes.
type Decision struct {
	// Targets has one entry, or several for a broadcast, or none if Refusal is set.
	Targets   []Target
	MatchedBy Tier
	// Key is the place in the config that decided it.
	Key     string
	Refusal string
}

// A Router answers routing questions for one snapshot of the config.
type Router struct {
	cfg *config.Config
	// slots holds, in file order, the indexes of the bindings that compete for one value in one tier.
	slots     map[slot][]int
	links     map[string]int // an id to the first identity link that lists it
	linkNames map[string]bool
}

type slot struct {
	tier    Tier
	channel string
	value   string
	direct  bool
}

// New indexes the bindings, so that routing costs the same however many there are.
func New(cfg *config.Config) *Router {
	r := &Router{cfg: cfg, slots: map[slot][]int{}, links: map[string]int{}, linkNames: map[string]bool{}}
	for i := range cfg.Bindings {
		s := slotOf(&cfg.Bindings[i])
		r.slots[s] = append(r.slots[s], i)
	}
	for i, link := range slices.Backward(cfg.Session.Links) {
		r.linkNames[link.Name] = true
		for _, id := range link.IDs {
			r.links[id] = i
		}
	}
	return r
}

// slotOf files a binding under its most specific field. The others only filter.
func slotOf(b *config.Binding) slot {
	switch {
	case b.Peer != nil && b.Peer.ID == config.Wildcard:
		return slot{PeerWildcard, b.Channel, "", b.Peer.Kind == chat.Direct}
	case b.Peer != nil:
		return slot{Peer, b.Channel, b.Peer.ID, b.Peer.Kind == chat.Direct}
	case b.Guild != "" && len(b.Roles) > 0:
		return slot{tier: GuildRoles, channel: b.Channel, value: b.Guild}
	case b.Guild != "":
		return slot{tier: Guild, channel: b.Channel, value: b.Guild}
	case b.Team != "":
		return slot{tier: Team, channel: b.Channel, value: b.Team}
	case b.Account != config.Wildcard:
		return slot{tier: Account, channel: b.Channel, value: b.Account}
	}
	return slot{tier: Channel, channel: b.Channel}
}

// Route decides where a message goes. Whether the sender is an owner matters
// only to the session of a direct chat.
func (r *Router) Route(msg *chat.Inbound, owner bool) Decision {
	q := r.newQuery(msg, owner)
	binding, tier := r.match(&q)
	d := Decision{MatchedBy: tier, Key: "bindings"}
	agents := []*config.Agent{r.cfg.Agents.Default}
	scopes := r.cfg.Session.Scopes
	if binding != nil {
		d.Key, agents[0] = binding.Path, binding.Agent
		scopes = config.Scopes{DM: cmp.Or(binding.Scopes.DM, scopes.DM), Group: cmp.Or(binding.Scopes.Group, scopes.Group)}
		if d.Refusal = binding.Closed; d.Refusal != "" {
			return d
		}
	}
	if all := r.broadcast(&q); all != nil {
		d.MatchedBy, d.Key, agents = Broadcast, "broadcast", all
	} else if topic := r.topic(&q); topic != nil {
		d.MatchedBy, d.Key, agents[0] = Topic, topic.Path+".agentId", topic.Agent
	}
	if agents[0] == nil {
		d.Refusal = `no binding matches, and with agents.ownership "explicit" there is no default agent`
		return d
	}
	for _, agent := range agents {
		d.Targets = append(d.Targets, r.target(&q, agent, scopes))
	}
	return d
}

// match returns the first binding in the strongest tier that has one.
func (r *Router) match(q *query) (*config.Binding, Tier) {
	direct := q.Peer.Kind == chat.Direct
	var anyPeer []string
	if q.Peer.Kind != "" {
		anyPeer = []string{""}
	}
	for _, step := range []struct {
		tier, filedUnder Tier
		direct           bool
		values           []string
	}{
		{Peer, Peer, direct, q.peerIDs},
		{ParentPeer, Peer, q.Parent.Kind == chat.Direct, q.parentIDs},
		{PeerWildcard, PeerWildcard, direct, anyPeer},
		{GuildRoles, GuildRoles, false, []string{q.Guild}},
		{Guild, Guild, false, []string{q.Guild}},
		{Team, Team, false, []string{q.Team}},
		{Account, Account, false, []string{q.Origin.Account}},
		{Channel, Channel, false, []string{""}},
	} {
		best := len(r.cfg.Bindings)
		for _, value := range step.values {
			rivals := r.slots[slot{step.filedUnder, q.Origin.Channel, value, step.direct}]
			if i := slices.IndexFunc(rivals, func(i int) bool { return q.satisfies(&r.cfg.Bindings[i]) }); i >= 0 {
				best = min(best, rivals[i])
			}
		}
		if best < len(r.cfg.Bindings) {
			return &r.cfg.Bindings[best], step.tier
		}
	}
	return nil, Default
}

func (r *Router) broadcast(q *query) []*config.Agent {
	for _, ids := range [][]string{q.peerIDs, q.parentIDs} {
		for _, id := range ids {
			if agents := r.cfg.Broadcast.Agents(q.Origin.Channel, id); agents != nil {
				return agents
			}
		}
	}
	return nil
}

// topic returns the settings of the message's topic if they name an agent.
func (r *Router) topic(q *query) *config.Room {
	if q.account == nil || !q.inTopic {
		return nil
	}
	for _, room := range q.account.Rooms(q.Inbound) {
		if room.Agent != nil {
			return room
		}
	}
	return nil
}
