package gateway

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pincer/internal/config"
	"pincer/internal/store"
)

// databases holds the agents' databases, which stay open until the gateway closes.
type databases struct {
	// opened is called for each database before anything else uses it.
	opened func(*store.DB) error

	mu     sync.Mutex
	byDir  map[string]*store.DB
	closed bool
}

// open returns the database in an agent's directory, creating it if need be.
func (d *databases) open(dir string) (*store.DB, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if db := d.byDir[dir]; db != nil {
		return db, nil
	} else if d.closed {
		return nil, store.ErrClosed
	}
	db, err := store.Open(store.AgentDB.In(dir), store.AgentDB)
	if err != nil {
		return nil, err
	}
	if err := d.opened(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if d.byDir == nil {
		d.byDir = map[string]*store.DB{}
	}
	d.byDir[dir] = db
	return db, nil
}

// openExisting opens the databases that are on disk. Those of agents that have
// left the config count too, since they may hold unsent replies.
func (d *databases) openExisting(cfg *config.Config) error {
	var dirs []string
	for _, agent := range cfg.Agents.All {
		dirs = append(dirs, agent.Dir)
	}
	root := filepath.Join(cfg.Paths.State, "agents")
	entries, _ := os.ReadDir(root) // absent until an agent has stored something
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(root, entry.Name(), "agent"))
		}
	}
	for _, dir := range dirs {
		if _, err := os.Stat(store.AgentDB.In(dir)); err != nil {
			continue
		}
		if _, err := d.open(dir); err != nil {
			return err
		}
	}
	return nil
}

// find returns an agent's database, or nil if it has stored nothing.
func (d *databases) find(agent *config.Agent) *store.DB {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.byDir[agent.Dir]
}

func (d *databases) all() []*store.DB {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.byDir))
}

func (d *databases) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	var errs []error
	for _, db := range d.byDir {
		errs = append(errs, db.Close())
	}
	return errors.Join(errs...)
}
