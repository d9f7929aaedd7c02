package config

// Abilities are what one agent has besides a model.
type Abilities struct {
	Workspace Workspace
	Tools     Tools
	Heartbeat Heartbeat
	Limits    Limits
}

// Services are what all agents share.
type Services struct {
	Web    Web
	MCP    MCP
	Media  Media
	Cron   Cron
	Resets Resets

	// SessionStore, if set, is one more place to look for OpenClaw's sessions.
	SessionStore string
}

// agentNodes are the places where one agent's settings may stand.
type agentNodes struct {
	root     *node
	defaults *node // agents.defaults
	own      *node // its entry in the roster, if it has one
}

// abilities runs last, once bindings have named every agent.
func (l *loader) abilities(root *node, cfg *Config) {
	cfg.Services = Services{Web: l.web(root, cfg), MCP: l.mcp(root, cfg), Media: l.media(root, cfg), Cron: l.cron(root), Resets: l.resets(root.get("session"))}
	cfg.SessionStore = l.sessionStore(root)
	for _, agent := range cfg.Agents.All {
		nodes := agentNodes{root, root.at("agents", "defaults"), root.at("agents", "entries").peek(agent.ID)}
		agent.Abilities = Abilities{
			Workspace: l.workspace(nodes, agent, cfg),
			Tools:     l.tools(nodes, agent, cfg),
			Heartbeat: l.heartbeat(nodes, agent, cfg),
			Limits:    l.limits(nodes),
		}
	}
}
