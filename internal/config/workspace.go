package config

// Workspace says where an agent's files are.
type Workspace struct {
	// Dir is absolute.
	Dir string
}

func (l *loader) workspace(agentNodes, *Agent, *Config) Workspace {
	return Workspace{Dir: l.Paths.State + "/workspace"}
}
