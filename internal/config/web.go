package config

// Web holds the settings of the web tools.
type Web struct{}

func (l *loader) web(*node, *Config) Web { return Web{} }
