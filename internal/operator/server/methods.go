package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"pincer/internal/config"
	"pincer/internal/operator/view"
	"pincer/internal/route"
	"pincer/internal/support/jsonsize"
)

const maxSessions = 1000

// A scope is what a client may do. Each includes those before it.
type scope string

const (
	scopeRead  scope = "operator.read"
	scopeWrite scope = "operator.write"
	scopeAdmin scope = "operator.admin"
)

func (c *conn) may(needed scope) bool {
	return slices.ContainsFunc(c.scopes, func(held scope) bool {
		return held == needed || held == scopeAdmin || held == scopeWrite && needed == scopeRead
	})
}

// A method is what a WebSocket client can ask for.
type method struct {
	needs scope
	// inOrder has the connection's next request wait for this one.
	inOrder bool
	run     func(ctx context.Context, c *conn, params json.RawMessage) (any, error)
}

// handle makes a method of a function. Its context ends with the connection.
func handle[Params, Result any](needs scope, run func(context.Context, *conn, Params) (Result, error)) method {
	return method{needs: needs, run: func(ctx context.Context, c *conn, raw json.RawMessage) (any, error) {
		var params Params
		if err := decode(raw, &params); err != nil {
			return nil, err
		}
		return run(ctx, c, params)
	}}
}

func (m method) ordered() method {
	m.inOrder = true
	return m
}

// decode reads a client's JSON, which may be absent, and words an error without Go's names.
func decode(raw []byte, target any) error {
	if len(raw) == 0 {
		return nil
	}
	err := jsonsize.Unmarshal(raw, target)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("invalid params: %s cannot be this %s", cmp.Or(wrong.Field, "the whole"), wrong.Value)
	} else if err != nil {
		return fmt.Errorf("invalid params: %w", err)
	}
	return nil
}

func (s *Server) newMethods() map[string]method {
	methods := map[string]method{
		"chat.send":     handle(scopeWrite, s.chatSend).ordered(),
		"chat.abort":    handle(scopeWrite, s.chatAbort).ordered(),
		"chat.history":  handle(scopeRead, s.chatHistory),
		"sessions.list": handle(scopeRead, s.sessionsList),
		"agents.list":   handle(scopeRead, s.agentsList),
		"health":        handle(scopeRead, s.health),
		"status":        handle(scopeRead, s.health),
	}
	maps.Copy(methods, s.dashboardMethods())
	return methods
}

func (s *Server) sessionsList(_ context.Context, _ *conn, q view.Query) (view.List, error) {
	q.Limit = min(cmp.Or(q.Limit, 100), maxSessions)
	return s.Gateway.View().Sessions(q)
}

func defaultAgent(cfg *config.Config) *config.Agent {
	return cmp.Or(cfg.Agents.Default, cmp.Or(cfg.Agents.All...), &config.Agent{ID: "main"})
}

func sessionDefaults(cfg *config.Config) object {
	agent := defaultAgent(cfg)
	return object{"defaultAgentId": agent.ID, "mainKey": cfg.Session.MainKey, "mainSessionKey": route.MainKey(cfg, agent)}
}

func (s *Server) agentsList(context.Context, *conn, struct{}) (object, error) {
	cfg := s.Gateway.Config()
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
