package server

import (
	"cmp"
	"context"
	"slices"

	"pincer/internal/chat"
	"pincer/internal/gateway"
	"pincer/internal/store"
)

const maxNotes = 100

type bindingView struct {
	Path    string     `json:"path"`
	AgentID string     `json:"agentId,omitempty"`
	Channel string     `json:"channel"`
	Account string     `json:"accountId"`
	Peer    *chat.Peer `json:"peer,omitempty"`
	Guild   string     `json:"guild,omitempty"`
	Team    string     `json:"team,omitempty"`
	Roles   []string   `json:"roles,omitempty"`
	Closed  string     `json:"closed,omitempty"`
	Dead    string     `json:"dead,omitempty"`
}

func (s *Server) routing(context.Context, *conn, struct{}) (object, error) {
	cfg := s.Gateway.Config()
	channels, accounts, bindings := []string{}, []object{}, []bindingView{}
	for _, platform := range cfg.Catalog {
		channels = append(channels, platform.ID)
	}
	for _, a := range cfg.Accounts() {
		accounts = append(accounts, object{"channel": a.Platform.ID, "accountId": a.ID})
	}
	for _, b := range cfg.Bindings {
		shown := bindingView{
			Path: b.Path, Channel: b.Channel, Account: b.Account, Peer: b.Peer, Guild: b.Guild, Team: b.Team, Roles: b.Roles,
			Closed: b.Closed, Dead: b.Dead,
		}
		if b.Agent != nil {
			shown.AgentID = b.Agent.ID
		}
		bindings = append(bindings, shown)
	}
	routing := object{"channels": channels, "accounts": accounts, "bindings": bindings}
	if agent := cfg.Agents.Default; agent != nil {
		routing["defaultAgentId"] = agent.ID
	}
	return routing, nil
}

func (s *Server) explainRoute(_ context.Context, _ *conn, msg gateway.Imagined) (gateway.Explanation, error) {
	return msg.Explain(s.Gateway.Config())
}

// why returns the latest notes, newest first.
func (s *Server) why(ctx context.Context, _ *conn, p struct{ Limit uint }) ([]store.Note, error) {
	notes, err := s.Gateway.Why(ctx, struct{}{})
	slices.Reverse(notes)
	return append([]store.Note{}, notes[:min(uint(len(notes)), cmp.Or(p.Limit, maxNotes))]...), err
}
