package config

// Abilities are what one agent has besides a model.
type Abilities struct {
	Workspace Workspace
	Tools     Tools
	Heartbeat Heartbeat
	Limits    Limits `config:"limits,own"`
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

// Limits bound what an agent may spend.
type Limits struct {
	// Steps is how many model calls one turn may make.
	Steps int `config:"maxSteps,positive" default:"30"`
	// DailyTokens and GuestDailyTokens are for the whole agent and for each guest. Zero is no limit.
	DailyTokens      int `config:"dailyTokens"`
	GuestDailyTokens int `config:"guestDailyTokens"`
}

// abilities runs last, once bindings have named every agent.
func (l *loader) abilities(cfg *Config) {
	cfg.Web, cfg.MCP, cfg.Media, cfg.Cron, cfg.Resets = l.web(), l.mcp(), l.media(cfg), cronSection.read(l), l.resets()
	for _, agent := range cfg.Agents.All {
		l.agentEntry = cfg.Agents.entries.peek(agent.ID)
		agent.Workspace, agent.Tools, agent.Heartbeat = l.workspace(agent, cfg), l.tools(cfg), l.heartbeat(agent, cfg)
	}
}
