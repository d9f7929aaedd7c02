package plugins

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pincer/internal/channel/plugin"
	"pincer/internal/channel/wire"
)

const (
	maxFiles = 100_000
	maxBytes = 1 << 30
)

// Install copies the plugin in source. It appears whole or not at all.
func (s *Store) Install(source string, replace bool) (*plugin.Plugin, error) {
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory; plugins are installed from a directory with a %s, never from npm or an archive", source, plugin.ManifestName)
	}
	p, err := plugin.Read(source, s.Builtin)
	if err != nil {
		return nil, err
	}
	installed, err := s.List()
	if err != nil {
		return nil, err
	}
	if err := s.checkNames(p, installed); err != nil {
		return nil, err
	}
	exists := slices.ContainsFunc(installed, func(e Entry) bool { return e.ID == p.ID })
	if exists && !replace {
		return nil, fmt.Errorf("%s is already installed; add --force to replace it", p.ID)
	}
	target := filepath.Join(s.Dir, p.ID)
	err = s.change(func(scratch string) error {
		if err := s.checkTree(source); err != nil {
			return err
		}
		fresh, old := filepath.Join(scratch, "new"), filepath.Join(scratch, "old")
		if err := os.CopyFS(fresh, os.DirFS(source)); err != nil {
			return fmt.Errorf("copying %s: %w", source, err)
		}
		if !exists {
			return os.Rename(fresh, target)
		}
		if err := os.Rename(target, old); err != nil {
			return err
		}
		if err := os.Rename(fresh, target); err != nil {
			return errors.Join(err, os.Rename(old, target))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return plugin.Read(target, s.Builtin)
}

// Remove deletes a plugin's code, and leaves its settings and state.
func (s *Store) Remove(id string) error {
	installed, err := s.List()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(installed, func(e Entry) bool { return e.ID == id })
	if i < 0 {
		return fmt.Errorf("no plugin %q is installed; see: pincer plugins list", id)
	}
	return s.change(func(scratch string) error { return os.Rename(installed[i].Dir, filepath.Join(scratch, "old")) })
}

// change gives edit a scratch directory that List ignores. If edit succeeds, it replaces the stamp file.
func (s *Store) change(edit func(scratch string) error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(s.Dir, ".change-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := edit(scratch); err != nil {
		return err
	}
	return wire.SaveState(s.Stamp(), time.Now())
}

// checkTree refuses a directory whose copy would be huge, endless or incomplete.
func (s *Store) checkTree(source string) error {
	own, err := os.Stat(s.Dir)
	if err != nil {
		return err
	}
	var files, size int64
	return fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		path := filepath.Join(source, name)
		files, size = files+1, size+info.Size()
		switch {
		case os.SameFile(info, own):
			return fmt.Errorf("%s holds pincer's own state; put the plugin in a directory of its own", source)
		case files > maxFiles || size > maxBytes:
			return fmt.Errorf("%s is over the limit of %d files or %d GiB; leave out what the plugin does not need", source, maxFiles, maxBytes>>30)
		case info.Mode()&fs.ModeSymlink != 0:
			if to, err := os.Readlink(path); err != nil || filepath.IsAbs(to) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), to)) {
				return fmt.Errorf("%s is a link that leaves the plugin's directory; put the file itself there", path)
			}
		case !info.IsDir() && !info.Mode().IsRegular():
			return fmt.Errorf("%s is not an ordinary file; take it out", path)
		}
		return nil
	})
}
