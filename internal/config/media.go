package config

// Media says how attachments are read.
type Media struct{}

func (l *loader) media(*node, *Config) Media { return Media{} }
