package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pincer/internal/config"
	"pincer/internal/config/foreign"
)

const (
	placeholder = "{agentId}"
	indexName   = "sessions.json"
)

// A source is one store of sessions: a sessions.json or a database.
type source struct {
	path string
	// dir holds the store's transcripts and archives.
	dir string
	// shared is set if the store holds several agents' sessions.
	shared bool
}

func (s source) isDatabase() bool { return filepath.Ext(s.path) == ".sqlite" }

// An agentStores lists the stores in which one agent has sessions.
type agentStores struct {
	agent   *config.Agent
	sources []source
}

func (h agentStores) stamp() (sum string) {
	for _, s := range h.sources {
		sum += stamp(s.path, s.path+"-wal", s.dir)
	}
	return sum
}

// discover finds the stores under the state directory and under session.store.
func (r *run) discover(only Selection) ([]agentStores, error) {
	templates := []string{filepath.Join(r.cfg.Paths.State, "agents", placeholder, "sessions", indexName)}
	if only.Store != "" {
		templates = []string{only.Store}
	} else if custom := r.cfg.SessionStore; custom != "" && custom != templates[0] {
		templates = append(templates, custom)
	}
	found := map[string][]source{}
	for _, template := range templates {
		for id, index := range r.expand(template) {
			if only.Agent == "" || id == config.AgentID(only.Agent) {
				r.addSources(found, id, template, index)
			}
		}
	}
	if only.Store != "" && len(found) == 0 && len(r.Skipped) == 0 {
		return nil, fmt.Errorf("there is no session store at %s; name a %s or an %s", only.Store, indexName, foreign.AgentDatabase)
	} else if only.Agent != "" && len(found) == 0 {
		_, err := r.cfg.Agents.Choose(only.Agent)
		return nil, err
	}
	var stores []agentStores
	for _, id := range slices.Sorted(maps.Keys(found)) {
		stores = append(stores, agentStores{r.cfg.Agents.OnDisk(id), found[id]})
	}
	return stores, nil
}

// expand returns the path that a template gives to each agent, configured or only on disk.
func (r *run) expand(template string) map[string]string {
	paths := map[string]string{}
	before, after, templated := strings.Cut(template, placeholder)
	if owner := agentDirOf(template); !templated && owner != "" && template != r.cfg.SessionStore {
		return map[string]string{config.AgentID(filepath.Base(owner)): template}
	}
	for _, id := range r.cfg.Agents.IDs() {
		paths[id] = strings.ReplaceAll(template, placeholder, id)
	}
	if !templated {
		return paths
	}
	root, prefix := filepath.Split(before)
	suffix, _, _ := strings.Cut(after, string(filepath.Separator))
	entries, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.unreadable(root, err)
	}
	for _, entry := range entries {
		name, hasPrefix := strings.CutPrefix(entry.Name(), prefix)
		name, hasSuffix := strings.CutSuffix(name, suffix)
		if id := config.AgentID(name); hasPrefix && hasSuffix && strings.EqualFold(id, name) {
			paths[id] = strings.ReplaceAll(template, placeholder, name)
		}
	}
	return paths
}

// agentDirOf returns agents/<id> for a store in OpenClaw's usual layout, and "" for any other.
func agentDirOf(path string) string {
	dir := filepath.Dir(filepath.Dir(path))
	usual := path == filepath.Join(dir, "sessions", indexName) || path == filepath.Join(dir, "agent", foreign.AgentDatabase)
	if usual && filepath.Base(filepath.Dir(dir)) == "agents" {
		return dir
	}
	return ""
}

// addSources adds an index, and the database that later releases keep in its place.
func (r *run) addSources(found map[string][]source, id, template, index string) {
	before, _, templated := strings.Cut(template, placeholder)
	root, _ := filepath.Split(before)
	dir := filepath.Dir(index)
	database := strings.TrimSuffix(index, filepath.Ext(index)) + ".sqlite"
	if agentDir := agentDirOf(index); agentDir != "" {
		dir, database = filepath.Join(agentDir, "sessions"), filepath.Join(agentDir, "agent", foreign.AgentDatabase)
		if len(root) > len(agentDir) {
			root = agentDir
		}
	} else if filepath.Base(index) == indexName {
		database = filepath.Join(dir, foreign.AgentDatabase)
	}
	for _, path := range []string{database, index} {
		known := slices.ContainsFunc(found[id], func(s source) bool { return s.path == path })
		if !known && r.regular(root, path) {
			found[id] = append(found[id], source{path, dir, !templated})
		}
	}
}

// regular reports whether path is a regular file that is reached from root by no link.
// Anything else at that path is reported.
func (r *run) regular(root, path string) bool {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return false
	} else if err != nil {
		r.unreadable(path, err)
		return false
	}
	realRoot, rootErr := filepath.EvalSymlinks(root)
	realPath, pathErr := filepath.EvalSymlinks(path)
	inside, relErr := filepath.Rel(root, path)
	if cmp.Or(rootErr, pathErr, relErr) == nil && info.Mode().IsRegular() && filepath.IsLocal(inside) && realPath == filepath.Join(realRoot, inside) {
		return true
	}
	note := Note{path, "it is behind a symbolic link or is not a regular file, so it is ignored", "put the file itself there, or point session.store at it"}
	if !slices.Contains(r.Skipped, note) {
		r.Skipped = append(r.Skipped, note)
	}
	return false
}
