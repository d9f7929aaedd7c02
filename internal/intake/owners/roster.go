package owners

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A roster is the owners under one config.
type roster struct {
	snap      *route.Snapshot
	byAccount map[*config.Account]admit.Owners
	// overruled maps an account whose inferred owner does not count to the account that came first.
	overruled map[*config.Account]*config.Account
	// shared holds the agents that have two owners on one channel.
	shared map[*config.Agent]bool
}

func (r *Registry) rosterFor(snap *route.Snapshot) *roster {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.roster != nil && r.roster.snap == snap {
		return r.roster
	}
	owners := r.record
	if !r.complete {
		owners = infer(snap, owners)
	}
	r.roster = &roster{snap: snap, byAccount: map[*config.Account]admit.Owners{}, shared: map[*config.Agent]bool{}}
	owners, r.roster.overruled = withoutConflicts(snap, owners)
	for _, account := range allAccounts(snap) {
		var own admit.Owners
		for _, o := range owners {
			if covers(o, account) && o.Sender == "" {
				own.OwnNumber = true
			} else if covers(o, account) {
				own.IDs = append(own.IDs, o.Sender)
			}
		}
		r.roster.byAccount[account] = own
	}
	r.roster.findShared()
	return r.roster
}

func covers(o store.Owner, account *config.Account) bool {
	return o.Channel == account.Platform.ID && (o.Account == account.ID || o.Account == config.Wildcard)
}

// allAccounts includes those that are switched off, and puts each channel's default account first.
func allAccounts(snap *route.Snapshot) (accounts []*config.Account) {
	for _, name := range slices.Sorted(maps.Keys(snap.Channels)) {
		block, start := snap.Channels[name], len(accounts)
		for _, account := range block.Accounts {
			if account.ID == cmp.Or(block.Default, config.DefaultAccount) {
				accounts = slices.Insert(accounts, start, account)
			} else {
				accounts = append(accounts, account)
			}
		}
	}
	return accounts
}

// infer returns the owners that pairing has made, and those that a config implies on the other accounts.
func infer(snap *route.Snapshot, paired []store.Owner) []store.Owner {
	owners := slices.Clone(paired)
	for _, account := range allAccounts(snap) {
		implied := admit.Implied(account)
		if slices.ContainsFunc(paired, func(o store.Owner) bool { return covers(o, account) }) {
			implied.IDs = nil // whoever was listed after an owner had paired is their friend
		}
		if account.Owners == nil && (implied.OwnNumber || len(implied.IDs) > 0) {
			who := store.AccountSender{Channel: account.Platform.ID, Account: account.ID, Sender: cmp.Or(implied.IDs...)}
			owners = append(owners, store.Owner{AccountSender: who, InferredFor: agentOf(snap, account, who.Sender)})
		}
	}
	return owners
}

// agentOf returns the agent that an owner's direct messages go to, or config.Wildcard if they are refused.
func agentOf(snap *route.Snapshot, account *config.Account, id string) string {
	if targets := snap.Router.Route(DirectChat(account, id), true).Targets; len(targets) > 0 {
		return targets[0].Agent.ID
	}
	return config.Wildcard
}

// withoutConflicts leaves out an inferred owner whose agent already has a different one on the
// same channel. Those are two people, who would share its memory without anyone having said so.
func withoutConflicts(snap *route.Snapshot, owners []store.Owner) ([]store.Owner, map[*config.Account]*config.Account) {
	type claim struct {
		account *config.Account
		sender  string
	}
	claims, overruled := map[store.AgentChannel]claim{}, map[*config.Account]*config.Account{}
	owners = slices.Clone(owners)
	inferredOn := func(account *config.Account) int {
		return slices.IndexFunc(owners, func(o store.Owner) bool { return o.InferredFor != "" && o.Sender != "" && covers(o, account) })
	}
	// Whoever has had an agent all along keeps it, and an account that is switched off yields to one that is on.
	rank := func(account *config.Account) (rank int) {
		if i := inferredOn(account); i >= 0 && owners[i].InferredFor != agentOf(snap, account, owners[i].Sender) {
			rank = 2
		}
		if !account.Enabled {
			rank++
		}
		return rank
	}
	for _, account := range slices.SortedStableFunc(slices.Values(allAccounts(snap)), func(a, b *config.Account) int { return rank(a) - rank(b) }) {
		i := inferredOn(account)
		if i < 0 || account.Platform.LocalIDs {
			continue
		}
		for _, target := range snap.Router.Route(DirectChat(account, owners[i].Sender), true).Targets {
			key := store.AgentChannel{Agent: target.Agent.ID, Channel: account.Platform.ID}
			if earlier, taken := claims[key]; !taken {
				claims[key] = claim{account, owners[i].Sender}
			} else if earlier.sender != owners[i].Sender {
				overruled[account] = earlier.account
			}
		}
		if overruled[account] != nil {
			owners = slices.Delete(owners, i, i+1)
		}
	}
	return owners, overruled
}

// findShared finds the agents that two owners can write to on one channel, unless identityLinks says that they are one person.
func (ro *roster) findShared() {
	first := map[store.AgentChannel]string{}
	for _, account := range ro.snap.Accounts() {
		for _, id := range ro.idsOn(account) {
			if !ro.belongsOn(account, id) {
				continue
			}
			msg := DirectChat(account, id)
			person := ro.snap.Router.Person(msg)
			for _, target := range ro.snap.Router.Route(msg, true).Targets {
				key := store.AgentChannel{Agent: target.Agent.ID, Channel: account.Platform.ID}
				first[key] = cmp.Or(first[key], person)
				ro.shared[target.Agent] = ro.shared[target.Agent] || first[key] != person
			}
		}
	}
}

// belongsOn reports whether an owner writes to an account, or may have. One who is
// shut out for now counts, or the other would be given the session with their chat.
func (ro *roster) belongsOn(account *config.Account, id string) bool {
	admits := func(a *config.Account) bool {
		// Counting the owner as paired errs on the side of keeping two people apart.
		return a.Platform == account.Platform && (admit.Checker{Account: a}).Check(DirectChat(a, id), true).Outcome == admit.Admitted
	}
	return id == OwnNumber || admits(account) || slices.Contains(ro.byAccount[account].IDs, id) && !slices.ContainsFunc(ro.snap.Accounts(), admits)
}

// OwnNumber stands for the id of an account's own number, which is known only once it has connected.
const OwnNumber = "self"

func (ro *roster) idsOn(account *config.Account) []string {
	own := ro.byAccount[account]
	if account.Owners != nil {
		return account.Owners.IDs()
	} else if own.OwnNumber {
		return append(slices.Clip(own.IDs), OwnNumber)
	}
	return own.IDs
}

// DirectChat returns an empty message from a person to an account, on platforms where a person and their chat share an id.
func DirectChat(account *config.Account, id string) *chat.Inbound {
	return &chat.Inbound{
		Origin: chat.Address{Channel: account.Platform.ID, Account: account.ID, Chat: id},
		Peer:   chat.Peer{Kind: chat.Direct, ID: id}, Sender: chat.Person{ID: id},
	}
}

// A Listed owner is one owner of one account.
type Listed struct {
	Channel string `json:"channel"`
	Account string `json:"accountId"`
	// ID is "self" for the account's own number.
	ID     string `json:"id"`
	Source Source `json:"source"`
}

// Source says what makes someone an owner.
type Source string

// The sources.
const (
	Configured Source = "config" // commands.ownerAllowFrom
	Recorded   Source = "recorded"
	Implied    Source = "implied" // by allowFrom, until the record is made
)

// IsOn reports whether it is an owner of the account.
func (l Listed) IsOn(account *config.Account) bool {
	return l.Channel == account.Platform.ID && l.Account == account.ID
}

func (l Listed) String() string { return l.ID + " on " + l.Channel + "/" + l.Account }

// List returns the owners of every enabled account.
func (r *Registry) List(snap *route.Snapshot) []Listed {
	ro, list := r.rosterFor(snap), []Listed{}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, account := range snap.Accounts() {
		source := Implied
		if account.Owners != nil {
			source = Configured
		} else if r.complete {
			source = Recorded
		}
		for _, id := range ro.idsOn(account) {
			list = append(list, Listed{account.Platform.ID, account.ID, id, source})
		}
	}
	return list
}

// On returns the ids of an account's owners.
func (r *Registry) On(snap *route.Snapshot, account *config.Account) []string {
	return r.rosterFor(snap).idsOn(account)
}

// Lacking says why an account has no owner and how to give it one, or returns "" if it has one.
func (r *Registry) Lacking(snap *route.Snapshot, account *config.Account) (problem, remedy string) {
	ro := r.rosterFor(snap)
	if len(ro.idsOn(account)) > 0 {
		return "", ""
	}
	problem = "it has no owner, so everyone on it is a guest, without files or memory"
	if other := ro.overruled[account]; other != nil {
		problem = fmt.Sprintf("its only sender is a guest, because %s gives its agent a different owner", other)
	}
	return problem, fmt.Sprintf(`run "pincer owners add %s <your id>", or add "%[1]s:<your id>" to commands.ownerAllowFrom`, account.Platform.ID)
}
