package config

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/support/disk"
)

// BackupManifest is the first file in a backup archive.
const BackupManifest = "pincer-backup.json"

// IsBackup reports whether a file is one of pincer's or OpenClaw's backup archives, whatever its name.
func IsBackup(file io.Reader) bool {
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return false
	}
	first, err := tar.NewReader(unpacked).Next()
	return err == nil && (first.Name == BackupManifest || strings.Contains(first.Name, "openclaw-backup/"))
}

// Owns reports whether a path leads to a file of the config or the state. The
// workspaces, skills and media that lie in the state directory do not count.
func (c *Config) Owns(path string) bool {
	path = disk.Resolve(path)
	holds := func(dir string) bool { return disk.Contains(disk.Resolve(dir), path) }
	if slices.ContainsFunc(c.Files(), holds) || slices.ContainsFunc(c.Agents.All, func(a *Agent) bool { return holds(a.Dir) }) {
		return true
	}
	state := disk.Resolve(c.Paths.State)
	open := []string{filepath.Join(state, "skills"), filepath.Join(state, "media"), c.Paths.Own("uploads")}
	for _, agent := range c.Agents.All {
		switch dir := disk.Resolve(agent.Workspace.Dir); {
		case dir == state && filepath.Dir(path) == state && filepath.Ext(path) == ".md":
			return false
		case dir == state:
			open = append(open, filepath.Join(state, "memory"))
		case disk.Contains(state, dir):
			open = append(open, dir)
		}
	}
	return holds(state) && !slices.ContainsFunc(open, holds)
}
