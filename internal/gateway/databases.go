package gateway

import (
	"errors"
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
	list   []*store.DB   // each once, whatever its number of names
	places []os.FileInfo // the directory of each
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
	// Opened again through a link, a database would have its replies sent twice.
	if place, err := os.Stat(dir); err == nil {
		if i := slices.IndexFunc(d.places, func(other os.FileInfo) bool { return os.SameFile(place, other) }); i >= 0 {
			d.byDir[dir] = d.list[i]
			return d.list[i], nil
		}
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
	place, _ := os.Stat(dir) // nil is the same file as none
	d.list, d.places = append(d.list, db), append(d.places, place)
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
	return slices.Clone(d.list)
}

func (d *databases) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	var errs []error
	for _, db := range d.list {
		errs = append(errs, db.Close())
	}
	return errors.Join(errs...)
}
