package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"pincer/internal/support/disk"
)

// settleDelay lets an editor finish a save that takes several steps.
const settleDelay = 100 * time.Millisecond

// Watch loads the config again whenever one of its files changes, or force
// receives, and passes the result to changed. It returns when ctx ends.
func (s Source) Watch(ctx context.Context, current *Config, force <-chan os.Signal, changed func(*Config, error)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watching the config: %w", err)
	}
	defer watcher.Close()

	files := current.files
	reload := func() {
		cfg, err := s.Load()
		if invalid, ok := errors.AsType[*InvalidError](err); ok {
			files = invalid.files
		} else {
			files, err = cfg.files, s.checkNoneGone(current.files, cfg.files)
		}
		if err == nil {
			current = cfg
		} else {
			cfg = nil
		}
		changed(cfg, err)
	}
	// The first check catches an edit made before the watch began.
	check := time.NewTimer(settleDelay)
	defer check.Stop()
	for checkDue := true; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-force:
			reload()
		case <-watcher.Events:
		case <-watcher.Errors: // events were lost, so look anyway
		case <-check.C:
			checkDue = false
			files.watch(watcher)
			if !current.Reload || !files.stale() {
				continue
			}
			reload()
		}
		if !checkDue {
			checkDue = true
			check.Reset(settleDelay)
		}
	}
}

// checkNoneGone refuses to take a vanished file for an empty one, which would lift its restrictions.
func (s Source) checkNoneGone(before, now fileStates) error {
	for _, path := range []string{s.Paths.Config, s.Paths.Overlay()} {
		if before.has(path) && !now.has(path) {
			return fmt.Errorf("%s has gone; restore it, or restart to run without it", path)
		}
	}
	return nil
}

// A fileState is how a file looked just before it was read.
type fileState struct {
	path string
	info fs.FileInfo // nil if it was absent
}

func statFile(path string) fileState {
	info, _ := os.Stat(path) // reading it will report any error
	return fileState{path, info}
}

type fileStates []fileState

func (files fileStates) has(path string) bool {
	return slices.ContainsFunc(files, func(f fileState) bool { return f.path == path && f.info != nil })
}

func (files fileStates) stale() bool {
	return slices.ContainsFunc(files, func(f fileState) bool {
		before, now := f.info, statFile(f.path).info
		if before == nil || now == nil {
			return before != now
		}
		return !os.SameFile(before, now) || before.Size() != now.Size() || before.Mode() != now.Mode() ||
			!before.ModTime().Equal(now.ModTime())
	})
}

// watch watches directories rather than files, because editors replace a file to save it.
func (files fileStates) watch(watcher *fsnotify.Watcher) {
	for _, f := range files {
		// For a missing directory its parent is watched. It may appear meanwhile, so look again.
		for watched, dir := "", nearestDir(f.path); dir != watched; watched, dir = dir, nearestDir(f.path) {
			_ = watcher.Add(dir) // one that cannot be watched must not stop the rest
		}
		if target, err := filepath.EvalSymlinks(f.path); err == nil {
			_ = watcher.Add(filepath.Dir(target))
		}
	}
}

// nearestDir returns the deepest directory above path that exists.
func nearestDir(path string) string {
	dir := filepath.Dir(path)
	for !disk.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}
