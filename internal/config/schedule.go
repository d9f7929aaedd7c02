package config

// Heartbeat says when an agent looks at its checklist.
type Heartbeat struct{}

// Cron holds the settings of scheduled jobs.
type Cron struct{}

func (l *loader) heartbeat(agentNodes, *Agent, *Config) Heartbeat { return Heartbeat{} }

func (l *loader) cron(*node) Cron { return Cron{} }
