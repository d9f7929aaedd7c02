package intake

import (
	"cmp"
	"errors"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/owners"
	"pincer/internal/route"
	"pincer/internal/store"
)

// An Explanation says what would become of a sample message.
type Explanation struct {
	// Placement is the first of Broadcast, if that is set, and empty if no agent would get the message.
	Placement
	Channel   string      `json:"channel"`
	AccountID string      `json:"accountId"`
	MatchedBy route.Tier  `json:"matchedBy"`
	Broadcast []Placement `json:"broadcast,omitempty"`
	// Admitted and Owner are set if the message has a sender.
	Admitted     *bool         `json:"admitted,omitempty"`
	Owner        *bool         `json:"owner,omitempty"`
	Steps        []store.Step  `json:"steps"`
	DeadBindings []DeadBinding `json:"deadBindings,omitempty"`
}

// A Placement is one agent's session for a message.
type Placement struct {
	AgentID        string          `json:"agentId"`
	SessionKey     chat.SessionKey `json:"sessionKey"`
	MainSessionKey chat.SessionKey `json:"mainSessionKey"`
	RuntimeKey     chat.SessionKey `json:"runtimeKey"`
	// UpdatesLastRoute is whether the message would become the session's last route.
	UpdatesLastRoute bool `json:"updatesLastRoute"`
}

// A DeadBinding is one that can never match.
type DeadBinding struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// explain runs a message through the gateway's own decisions, reading the
// state and changing nothing. One without a sender is routed as an owner's.
func explain(cfg *config.Config, msg *chat.Inbound, mentioned bool) (Explanation, error) {
	e := Explanation{Channel: msg.Origin.Channel, AccountID: msg.Origin.Account}
	registry := &owners.Registry{}
	err := store.Peek(store.GatewayDB.In(cfg.Paths.Own()), store.GatewayDB, func(db *store.DB) error {
		moved, err := openMoves(db)
		moved.restore(msg)
		return errors.Join(err, registry.Load(db))
	})
	if err != nil {
		return e, err
	}

	snap, owner := route.NewSnapshot(cfg), true
	if msg.Sender.ID != "" {
		owner, err = e.admit(snap, registry, msg, mentioned)
		if err != nil {
			return e, err
		}
	}
	decision, _ := registry.Route(snap, msg, owner)
	e.MatchedBy = decision.MatchedBy
	if msg.Sender.ID == "" {
		e.Steps = routeSteps(nil, decision)
	}
	for _, t := range decision.Targets {
		e.Broadcast = append(e.Broadcast, Placement{t.Agent.ID, t.SessionKey, route.MainKey(cfg, t.Agent), t.RuntimeKey, !t.KeepsRoute || msg.Sender.ID == "" && !msg.InGroup()})
	}
	e.Placement = cmp.Or(e.Broadcast...)
	if decision.MatchedBy != route.Broadcast {
		e.Broadcast = nil
	}
	for _, b := range cfg.Bindings {
		if b.Dead != "" {
			e.DeadBindings = append(e.DeadBindings, DeadBinding{b.Path, b.Dead})
		}
	}
	return e, nil
}

// admit adds the steps of a message with a sender, and reports whether that is an owner.
func (e *Explanation) admit(snap *route.Snapshot, registry *owners.Registry, msg *chat.Inbound, mentioned bool) (bool, error) {
	account := snap.AccountAt(msg.Origin)
	if account == nil || !account.Enabled {
		e.Admitted, e.Owner = new(false), new(false)
		e.Steps = []store.Step{{Stage: "admission", Result: "refused: no such account is set up and enabled", Key: "channels." + msg.Origin.Channel}}
		return false, nil
	}
	checker := registry.Checker(snap, account, chat.Self{Person: chat.Person{ID: "(this account)"}})
	if mentioned {
		msg.Mentions = []string{checker.Self.ID}
	}
	a := assess(snap, registry, checker, msg)
	e.Steps, e.Admitted, e.Owner = a.Steps, new(a.Verdict.Outcome == admit.Admitted), &a.Verdict.Owner
	for _, r := range a.recipients {
		session := &store.Session{}
		err := store.PeekAgent(r.Agent, func(tx *store.Tx) (err error) {
			session, err = tx.Session(r.SessionKey)
			return err
		})
		if err != nil {
			return false, err
		}
		_, step := r.decide(snap, msg, &a.Verdict, session)
		e.Steps = append(e.Steps, step)
	}
	return a.Verdict.Owner, nil
}
