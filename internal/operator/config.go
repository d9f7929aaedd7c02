package operator

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake"
	"pincer/internal/operator/setup"
	"pincer/internal/route"
)

func defaultAgent(cfg *config.Config) *config.Agent {
	return cmp.Or(cfg.Agents.Default, cmp.Or(cfg.Agents.All...), &config.Agent{ID: "main"})
}

// SessionDefaults says where a client's first message goes.
func SessionDefaults(cfg *config.Config) map[string]any {
	agent := defaultAgent(cfg)
	return object{"defaultAgentId": agent.ID, "mainKey": cfg.Session.MainKey, "mainSessionKey": route.MainKey(cfg, agent)}
}

func (op *Operator) agents(context.Context, None) (object, error) {
	cfg := op.Config()
	agents := []object{}
	for _, a := range cfg.Agents.All {
		agent := object{"id": a.ID, "name": cmp.Or(a.Name, a.ID), "identity": object{"name": a.Name, "emoji": a.Emoji}, "mainSessionKey": route.MainKey(cfg, a)}
		if len(a.Models) > 0 {
			agent["model"] = object{"primary": a.Models[0], "fallbacks": a.Models[1:]}
		}
		agents = append(agents, agent)
	}
	return object{"defaultId": defaultAgent(cfg).ID, "mainKey": cfg.Session.MainKey, "scope": "per-sender", "agents": agents}, nil
}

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

func (op *Operator) routing(context.Context, None) (object, error) {
	cfg := op.Config()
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

func (op *Operator) explain(_ context.Context, msg intake.Sample) (intake.Explanation, error) {
	return msg.Explain(op.Config())
}

func (op *Operator) providers(context.Context, None) ([]setup.Provider, error) {
	return setup.ProvidersIn(op.Source.Getenv()), nil
}

// setModel leaves putting the model in force to the config's watcher, so that reloads stay in one place.
func (op *Operator) setModel(ctx context.Context, choice setup.ModelChoice) (object, error) {
	if err := setup.CheckModel(ctx, op.Source, choice); err != nil {
		return nil, err
	}
	return object{"needsRestart": !op.Config().Reload}, setup.SaveModel(op.Source, choice)
}

func (op *Operator) channels(context.Context, None) (channels []object, _ error) {
	for _, d := range op.Config().Catalog {
		channels = append(channels, object{"id": d.ID, "label": d.Label, "color": d.Color})
	}
	return channels, nil
}

// A Port is how the operator reaches a running gateway's port.
type Port struct {
	URL string
	// Secret is not a secret.Value, since it has to reach the operator's own commands.
	Secret              string
	IsPassword, HasPage bool
}

// PortOf describes a port that is open.
func PortOf(s *config.Server) Port { return Port{s.URL, string(s.Secret()), s.UsePassword, s.Page} }

// PageURL returns the page's address with the token, which as a fragment is in no request.
func (p Port) PageURL() string {
	if p.IsPassword {
		return p.URL
	}
	return p.URL + "#token=" + strings.ReplaceAll(url.QueryEscape(p.Secret), "+", "%20")
}

// address asks the gateway itself, since its flags or its environment may have set the port and the secret.
func (op *Operator) address(context.Context, None) (Port, error) {
	return PortOf(&op.Config().Server), nil
}
