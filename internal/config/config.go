// Package config turns openclaw.json, and the files around it, into one
// validated snapshot. Older spellings are translated here and nowhere else.
package config

import (
	"runtime"

	"pincer/internal/channel"
	"pincer/internal/channel/plugins"
	"pincer/internal/support/json5"
	"pincer/internal/support/secret"
)

// A Config is an immutable snapshot of the settings.
type Config struct {
	Paths   Paths
	Catalog channel.Catalog

	Agents    Agents
	Models    Models
	Bindings  []Binding
	Broadcast Broadcast
	Session   Session
	Messages  Messages
	Channels  map[string]*Channel
	Logging   Logging
	Server    Server
	Services

	// MaxConcurrent bounds the model calls in flight.
	MaxConcurrent int
	// Reload is whether edits to the files take effect without a restart.
	Reload bool

	// Warnings are the problems that did not prevent loading.
	Warnings []Problem
	// Secrets are all the credentials that were read, for masking.
	Secrets []secret.Value

	files fileStates
}

// A Source says where a config comes from.
type Source struct {
	Paths   Paths
	Catalog channel.Catalog
	// Plugins, if set, is asked for the catalog afresh at each load.
	Plugins *plugins.Store
	// LookupEnv reads the process's environment.
	LookupEnv func(name string) (string, bool)
	// SkipCommands leaves secrets that come from a program unresolved, for
	// callers that connect to nothing.
	SkipCommands bool
}

// Load reads and checks the config. A missing file gives the defaults. The
// error is always an *InvalidError.
func (s Source) Load() (*Config, error) {
	l := s.newLoader()
	root := l.readAll()
	if l.failed() {
		return nil, l.invalid()
	}
	return l.finish(root)
}

// LoadParsed is Load for files that are not on disk yet. It takes the config
// and its overlay, in that order, with each $include already replaced.
func (s Source) LoadParsed(layers ...*json5.Node) (*Config, error) {
	l, root := s.newLoader(), newObject(fileNode(s.Paths.Config))
	for _, layer := range layers {
		l.addLayer(root, l.convert(layer, "", nil))
	}
	return l.finish(root)
}

// finish turns the merged files into a snapshot, unless they have an error.
func (l *loader) finish(root *node) (*Config, error) {
	cfg := l.build(root)
	l.reportUnused(root)
	if l.failed() {
		return nil, l.invalid()
	}
	cfg.Warnings, cfg.files, cfg.Secrets = l.findings(), l.files, l.secrets
	return cfg, nil
}

// A loader holds the state of one Load.
type loader struct {
	Source
	env             map[string]string // variables from files, below the process's own
	secretProviders *node
	secretDefaults  *node
	resolved        map[secretRef]resolution
	files           fileStates
	parsed          struct{ bytes, values int } // over all files
	secrets         []secret.Value
	storedKey       func(provider string) secret.Value
	problems        []Problem
	reported        map[Problem]bool
	// unresolved names the latest value that a missing variable or secret spoiled.
	unresolved string
}

func (s Source) newLoader() *loader {
	return &loader{Source: s, reported: map[Problem]bool{}, resolved: map[secretRef]resolution{}}
}

func (l *loader) build(root *node) *Config {
	root.get("$schema").ignore()
	l.loadEnv(root.get("env"))
	l.loadPlugins(root.peek("channels"))
	secrets := l.object(root.get("secrets"))
	l.secretProviders, l.secretDefaults = secrets.get("providers"), secrets.get("defaults")
	secrets.ignore() // a provider is read only when a reference names it

	cfg := &Config{Paths: l.Paths, Catalog: l.Catalog, MaxConcurrent: max(8, 4*runtime.NumCPU())}
	agents := l.object(root.get("agents"))
	defaults := l.object(agents.get("defaults"))
	l.decodePositive(defaults.get("maxConcurrent"), &cfg.MaxConcurrent)

	cfg.Messages = l.messages(root.get("messages"))
	l.storedKey = l.storedKeys(root)
	cfg.Models = l.models(root.get("models"), defaults)
	cfg.Agents = l.agents(agents, cfg)
	cfg.Session = l.session(root)
	bindings := root.get("bindings") // now, so that the accounts do not take it for a slip
	cfg.Channels = l.channels(root, cfg)
	cfg.Bindings = l.bindings(bindings, cfg)
	cfg.Broadcast = l.broadcast(root.get("broadcast"), cfg)
	l.abilities(root, cfg)
	cfg.Logging = l.logging(root.get("logging"))
	l.warnOfSharedDMs(root.at("session", "dmScope"), cfg.Session.DM, cfg.Accounts)
	cfg.Server, cfg.Reload = l.server(root.get("gateway"))
	return cfg
}
