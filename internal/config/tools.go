package config

// Tools is an agent's tool policy.
type Tools struct{}

// RoomTools is the tool policy of one chat.
type RoomTools struct{}

func (l *loader) tools(agentNodes, *Agent, *Config) Tools { return Tools{} }

func (l *loader) roomTools(*node) RoomTools { return RoomTools{} }
