package config

// MCP lists the MCP servers.
type MCP struct{}

func (l *loader) mcp(*node, *Config) MCP { return MCP{} }
