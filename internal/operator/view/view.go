// Package view reads sessions and transcripts into the JSON shapes that OpenClaw's clients expect.
package view

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
	"pincer/internal/support/secret"
)

// A Reader reads the state of one config. It works whether or not a gateway is running.
type Reader struct {
	Config *config.Config
	// Open, if set, holds the databases that are already open.
	Open *store.AgentDBs
	// Redactor masks the credentials in every text that is read.
	Redactor *secret.Redactor
}

// NewReader returns a reader for a process that has no gateway.
func NewReader(cfg *config.Config) Reader {
	r := Reader{Config: cfg, Redactor: &secret.Redactor{}}
	r.Redactor.Add(cfg.Secrets...)
	return r
}

// Read runs read on an agent's database, unless it has none.
func (r Reader) Read(agent *config.Agent, read func(*store.Tx) error) error {
	if r.Open != nil {
		return r.Open.Read(agent, read)
	}
	return store.PeekAgent(agent, read)
}

// ReadEach runs read on each agent's database. It passes over a damaged one, which the status and the commands name, so that the others can still be seen.
func (r Reader) ReadEach(read func(*config.Agent, *store.Tx) error) error {
	for _, agent := range r.Agents() {
		err := r.Read(agent, func(tx *store.Tx) error { return read(agent, tx) })
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
	}
	return nil
}

// Agents returns the config's agents, and then those that have only a database.
func (r Reader) Agents() []*config.Agent {
	agents := slices.Clone(r.Config.Agents.All)
	entries, _ := os.ReadDir(filepath.Join(r.Config.Paths.State, "agents")) // absent until an agent has stored something
	for _, entry := range entries {
		if found := r.discover(entry.Name()); found != nil {
			agents = append(agents, found)
		}
	}
	return agents
}

// discover returns the agent that is on disk but not in the config, or nil. A link could lead anywhere, so none is followed.
func (r Reader) discover(id string) *config.Agent {
	dir := filepath.Join(r.Config.Paths.State, "agents", id, "agent")
	if id != config.AgentID(id) || slices.ContainsFunc(r.Config.Agents.All, func(a *config.Agent) bool { return a.ID == id || a.Dir == dir }) {
		return nil
	}
	for path, kind := range map[string]os.FileMode{filepath.Dir(dir): os.ModeDir, dir: os.ModeDir, store.AgentDB.In(dir): 0} {
		if info, err := os.Lstat(path); err != nil || info.Mode().Type() != kind {
			return nil
		}
	}
	return &config.Agent{ID: id, Dir: dir, Zone: r.Config.Agents.OnDisk(id).Zone}
}

// Agent returns the agent that a person named, or the default for no name.
func (r Reader) Agent(name string) (*config.Agent, error) {
	if found := r.discover(name); found != nil {
		return found, nil
	}
	return r.Config.Agents.Choose(name)
}

// FullKey is route.FullKey, which also knows the whole keys of agents that have only a database.
func (r Reader) FullKey(agentName, key string) (*config.Agent, chat.SessionKey, error) {
	if id, whole := route.AgentOf(key); whole && (agentName == "" || agentName == id) {
		if found := r.discover(id); found != nil {
			return found, chat.SessionKey(key), nil
		}
	}
	return route.FullKey(r.Config, agentName, key)
}
