package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pincer/internal/config/foreign"
	"pincer/internal/support/disk"
)

// foldersFile maps each folder that an agent has had outside the usual places to that agent's id.
const foldersFile = "agent-folders.json"

func (c *Config) recordedFolders() (map[string]string, error) {
	folders := map[string]string{}
	err := foreign.ReadJSON(c.Paths.Own(foldersFile), &folders)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return folders, err
}

// RecordFolders notes where the agents keep their files, so that those stay
// closed after an agent has left the config. The caller must hold the state's lock.
func (c *Config) RecordFolders() error {
	folders := map[string]string{}
	maps.Copy(folders, c.folders)
	for _, agent := range c.Agents.All {
		for _, dir := range []string{agent.Workspace.Dir, agent.Dir} {
			if filepath.Dir(dir) != c.Paths.State && !disk.Contains(filepath.Join(c.Paths.State, "agents"), dir) {
				folders[dir] = agent.ID
			}
		}
	}
	if maps.Equal(folders, c.folders) {
		return nil
	}
	data, err := json.MarshalIndent(folders, "", "  ")
	if err != nil {
		return err
	}
	return disk.Replace(c.Paths.Own(foldersFile), data)
}

// departed finds the folders of the agents that have left the config.
func (l *loader) departed(cfg *Config) {
	var err error
	cfg.folders, err = cfg.recordedFolders()
	if err != nil {
		l.warn(fileNode(l.Paths.Own(foldersFile)), "this cannot be read, so the folders of former agents may be open: %v", err).advise("mend or delete it")
	}
	for dir, id := range cfg.folders {
		if cfg.Agents.Find(id) == nil {
			cfg.Departed = append(cfg.Departed, dir)
		}
	}
	// An agent that left before its folders were recorded is known by its state.
	if shared := read[workspaceDirKey](l, workspaceDirSection.nodes(l)[0]).Dir; shared != "" {
		entries, _ := os.ReadDir(filepath.Join(l.Paths.State, "agents")) // there may be none yet
		for _, entry := range entries {
			if cfg.Agents.Find(entry.Name()) == nil {
				cfg.Departed = append(cfg.Departed, filepath.Join(shared, entry.Name()))
			}
		}
	}
	cfg.Departed = slices.DeleteFunc(cfg.Departed, func(dir string) bool { return !disk.Exists(dir) })
}
