package config

import "path/filepath"

// sessionStore reads the path at which OpenClaw keeps its sessions, which may hold "{agentId}".
func (l *loader) sessionStore(root *node) string {
	var keys struct {
		Store string `config:"store,path"`
	}
	l.decode(root.get("session"), &keys)
	return keys.Store
}

// OnDisk returns the agent with a normalised id. If the roster has none, it is
// the agent as it would be once listed, whose sessions can be kept until then.
func (a *Agents) OnDisk(id string) *Agent {
	if agent := a.Find(id); agent != nil {
		return agent
	}
	agent := new(a.base)
	agent.ID, agent.Dir = id, filepath.Join(a.state, "agents", id, "agent")
	return agent
}
