// Package plugins keeps the installed plugin channels. It never runs one.
package plugins

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/plugin"
)

// reserved words mean something else in a target, an allowlist, a session key or the config.
const reserved = "webchat cli cron heartbeat api acp hook last none defaults agent subagent main " +
	"channel user room thread topic group direct dm role account accessgroup sms tel uuid"

// A Store is a directory with one plugin in each subdirectory, named for its id.
type Store struct {
	Dir     string
	Builtin channel.Catalog
}

// An Entry is an installed plugin, or why it cannot be used.
type Entry struct {
	ID, Dir string
	Plugin  *plugin.Plugin
	Err     error
}

// Stamp is a file that is replaced after each install or removal, for a gateway to watch.
func (s *Store) Stamp() string { return filepath.Join(s.Dir, ".changed") }

// List reads the manifests, in order of id.
func (s *Store) List() ([]Entry, error) {
	found, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for _, item := range found {
		if strings.HasPrefix(item.Name(), ".") {
			continue
		}
		e := Entry{ID: item.Name(), Dir: filepath.Join(s.Dir, item.Name())}
		p, err := plugin.Read(e.Dir, s.Builtin)
		switch {
		case err != nil:
			e.Err = err
		case p.ID != e.ID:
			e.Err = fmt.Errorf("its manifest has the id %q, so it must be installed again", p.ID)
		default:
			e.Err = s.checkNames(p, entries)
		}
		if e.Err == nil {
			e.Plugin = p
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Catalog returns the built-in platforms and the usable plugins, and what is wrong with the others.
func (s *Store) Catalog() (catalog channel.Catalog, problems []error) {
	entries, err := s.List()
	if err != nil {
		problems = append(problems, fmt.Errorf("no plugin is loaded: %w", err))
	}
	catalog = slices.Clone(s.Builtin)
	for _, e := range entries {
		if e.Err != nil {
			problems = append(problems, fmt.Errorf("the plugin %s is not loaded: %w; install it again or remove it", e.ID, e.Err))
			continue
		}
		catalog = append(slices.DeleteFunc(catalog, func(d *channel.Descriptor) bool { return d.ID == e.ID }), e.Plugin.Descriptor())
	}
	return catalog, problems
}

// checkNames refuses an id or prefix that would take another's messages. A
// plugin may supply a platform that pincer knows of and has no adapter for.
func (s *Store) checkNames(p *plugin.Plugin, installed []Entry) error {
	for _, name := range p.Names() {
		if slices.Contains(strings.Fields(reserved), name) {
			return fmt.Errorf("%q is reserved; give the plugin another id or prefix", name)
		}
		for _, d := range s.Builtin {
			if supplies := d.NewSettings == nil && d.ID == p.ID; !supplies && (d.ID == name || slices.Contains(d.Prefixes, name)) {
				return fmt.Errorf("%q belongs to the built-in %s channel; give the plugin another id or prefix", name, d.Label)
			}
		}
		for _, other := range installed {
			if other.Plugin != nil && other.ID != p.ID && slices.Contains(other.Plugin.Names(), name) {
				return fmt.Errorf("%q belongs to the plugin %s; remove that one, or give this one another id or prefix", name, other.ID)
			}
		}
	}
	return nil
}
